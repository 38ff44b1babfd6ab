package likeness

import (
	"cmp"
	"context"
	"io"
	"math"
	"math/bits"
	"sync"

	"github.com/tfshard/tfshard/internal/dataset/mix"
	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/internal/records/spill"
)

const (
	window    = 64 // How many of the hashes before it each one is compared with, in each ordering.
	maxMisses = 3  // A picture's candidates are given up after so many that prove different.

	maxSorters = 4
	sortMemory = 16 << 20 // For each sorter.
)

// Finder groups prints. They are numbered from 0 as they are added, and kept in temporary files.
type Finder struct {
	hashes, thumbs *spill.Scratch
	count          int64
	skipped        int64 // The bytes of the blank thumbnails since the last other one.
}

// NewFinder creates the files.
func NewFinder() (f *Finder, err error) {
	f = new(Finder)
	if f.hashes, err = spill.NewScratch(); err != nil {
		return nil, err
	} else if f.thumbs, err = spill.NewScratch(); err != nil {
		f.hashes.Close()
		return nil, err
	}
	return f, nil
}

// Close removes the files.
func (f *Finder) Close() {
	f.hashes.Close()
	f.thumbs.Close()
}

// Add copies a print. The zero Print matches nothing.
func (f *Finder) Add(p *Print) error {
	f.count++
	_, _ = f.hashes.Write(p.appendHashes(f.hashes.AvailableBuffer())) // An error sticks, and Groups reports it.
	if p.hash == (hash{}) {                                           // It is never compared, so its thumbnail is left as a hole in the file.
		f.skipped += thumbSize
		return nil
	} else if err := f.thumbs.Skip(f.skipped); err != nil {
		return err
	}
	f.skipped = 0
	_, err := f.thumbs.Write(p.appendTo(f.thumbs.AvailableBuffer()))
	return err
}

// Groups returns the numbers of the prints that are near copies, in rising order. A chain of copies is one group.
// The result does not depend on the number of workers.
func (f *Finder) Groups(ctx context.Context, workers int) ([][]int64, error) {
	if err := cmp.Or(f.hashes.Flush(), f.thumbs.Flush()); err != nil {
		return nil, err
	}
	candidates := &spill.Sorter{Limit: sortMemory}
	defer candidates.Close()
	if err := f.propose(ctx, workers, candidates); err != nil {
		return nil, err
	}
	return f.confirm(ctx, workers, candidates)
}

// candidate is a print that may be a copy of another.
type candidate struct {
	of, other int64
	distance  int // Between their hashes, or -1 if their thumbnails are equal.
	mirrored  bool
}

// orderings returns how many times the hashes are sorted. Each is another chance for
// two near copies to meet, and the more hashes lie between them, the more they need.
func (f *Finder) orderings() int { return min(max(2*bits.Len64(uint64(f.count/window)), 12), 32) }

// maxDistance bounds that between the hashes of candidates. It falls as hashes get more, since chance then brings closer ones together.
func (f *Finder) maxDistance() int { return min(48, 59-bits.Len64(uint64(f.count))) }

// propose adds each print's nearest neighbour in each ordering to the candidates, which bring those of one print together.
func (f *Finder) propose(ctx context.Context, workers int, candidates *spill.Sorter) error {
	var mutex sync.Mutex
	return pool.Each(ctx, min(workers, maxSorters), f.orderings()+1, func(ctx context.Context, _, seed int) error {
		var payload []byte
		found := func(c candidate) error {
			mutex.Lock()
			defer mutex.Unlock()
			payload = c.appendTo(payload[:0])
			return candidates.Add(ctx, uint64(c.of)*(math.MaxUint64/uint64(f.count)), payload)
		}
		if seed == f.orderings() {
			return f.twins(ctx, found)
		}
		return f.neighbours(ctx, seed, found)
	})
}

// sorted visits the prints that are not blank, in the order of their keys.
func (f *Finder) sorted(ctx context.Context, keyOf func(h hash, digest, n uint64) uint64, visit func(key uint64, h hash, n int64) error) error {
	sorter, hashes := spill.Sorter{Limit: sortMemory}, f.hashes.Reader()
	defer sorter.Close()
	var entry [hashSize + 8]byte
	for n := range uint64(f.count) {
		if _, err := io.ReadFull(hashes, entry[:]); err != nil {
			return err
		}
		if h, digest := readHash(entry[:]), le.Uint64(entry[hashSize:]); h != (hash{}) {
			le.PutUint64(entry[hashSize:], n)
			if err := sorter.Add(ctx, keyOf(h, digest, n), entry[:]); err != nil {
				return err
			}
		}
	}
	return sorter.Drain(ctx, func(key uint64, entry []byte) error {
		return visit(key, readHash(entry), int64(le.Uint64(entry[hashSize:])))
	})
}

// twins reports the prints whose thumbnail an earlier one has, so that no crowd of similar pictures hides an exact copy.
func (f *Finder) twins(ctx context.Context, found func(candidate) error) error {
	lastKey, first := uint64(0), int64(-1)
	return f.sorted(ctx, func(_ hash, digest, _ uint64) uint64 { return digest }, func(key uint64, _ hash, n int64) error {
		if first >= 0 && key == lastKey {
			return found(candidate{of: n, other: first, distance: -1})
		}
		lastKey, first = key, n
		return nil
	})
}

// neighbours sorts the hashes by one ordering, and reports for each the nearest in the window before it.
// Since it looks only back, the first of a crowd of equal hashes finds what lies outside the crowd.
func (f *Finder) neighbours(ctx context.Context, seed int, found func(candidate) error) error {
	order, seen, maxDistance := newOrdering(seed), 0, f.maxDistance()
	var recent [window]hash
	var numbers [window]int64
	// Equal keys come in a random order, so that many alike meet other neighbours each time.
	keyOf := func(h hash, _, n uint64) uint64 {
		return order.key(h)<<(64-keyBits) | mix.Pair(uint64(seed), n)>>keyBits
	}
	return f.sorted(ctx, keyOf, func(_ uint64, h hash, n int64) error {
		distance, at := h.nearest(recent[:min(seen, window)])
		c := candidate{of: max(n, numbers[at]), other: min(n, numbers[at]), distance: distance, mirrored: h.mirrors(recent[at])}
		recent[seen%window], numbers[seen%window] = h, n
		// Equal hashes meet in every ordering, and a few times is enough.
		if seen++; distance > maxDistance || distance == 0 && seed >= maxMisses {
			return nil
		}
		return found(c)
	})
}
