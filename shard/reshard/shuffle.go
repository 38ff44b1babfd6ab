package reshard

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/tfshard/tfshard/internal/mix"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/store"
)

const (
	keySize  = 8
	pileBits = 6 // A key's bits that choose among the piles of one deal.
	// heldOverhead is the memory that a held record needs beside its payload.
	heldOverhead = 32
	slabSize     = 1 << 20
)

// shuffler gives each record a random key, no two alike, and sorts by it. What
// does not fit in memory is dealt into files by its keys' leading bits, and each of
// these piles is then sorted in the same way. So the order does not depend on the limit.
type shuffler struct {
	ctx   context.Context
	files store.Store
	stage shard.Stage
	limit int64

	held   []keyed // Sorted, once a pile is loaded.
	given  int     // Of those held.
	slabs  [][]byte
	slab   int // The one that is being filled.
	weight int64

	piles []pile // The last comes first.
	made  int
}

type keyed struct {
	key     uint64
	payload []byte
}

// pile is a file of records, each with its key ahead of its payload. Their keys agree in so many leading bits.
type pile struct {
	path string
	bits int
}

// fill takes in all the records, and counts them.
func (s *shuffler) fill(next stream, seed uint64) (count int64, err error) {
	err = s.sort(0, func() (keyed, error) {
		payload, err := next()
		if err == nil {
			count++
		}
		return keyed{mix.Pair(seed, uint64(count)), payload}, err
	})
	return count, err
}

// next is the stream of the shuffled records.
func (s *shuffler) next() ([]byte, error) {
	for s.given == len(s.held) {
		if len(s.piles) == 0 {
			return nil, io.EOF
		}
		first := s.piles[len(s.piles)-1]
		s.piles = s.piles[:len(s.piles)-1]
		if err := s.load(first); err != nil {
			return nil, err
		}
	}
	s.given++
	return s.held[s.given-1].payload, nil
}

func (s *shuffler) load(p pile) error {
	file, err := s.files.Open(s.ctx, p.path)
	if err != nil {
		return err
	}
	records := record.NewReader(io.NewSectionReader(file, 0, math.MaxInt64), record.ReaderOptions{MaxSize: math.MaxInt64})
	err = s.sort(p.bits, func() (keyed, error) {
		content, err := records.Next()
		if err != nil {
			return keyed{}, err
		}
		return keyed{binary.BigEndian.Uint64(content), content[keySize:]}, nil
	})
	if err = cmp.Or(err, file.Close(), s.ctx.Err()); err != nil {
		return err
	}
	return s.files.Remove(s.ctx, p.path)
}

// sort either holds all the records in order, or none, and leaves them in piles.
func (s *shuffler) sort(bits int, next func() (keyed, error)) error {
	s.release()
	for s.weight <= s.limit || len(s.held) < 2 || bits+pileBits > 64 {
		item, err := next()
		if errors.Is(err, io.EOF) {
			slices.SortFunc(s.held, func(a, b keyed) int { return cmp.Compare(a.key, b.key) })
			return nil
		} else if err != nil {
			return err
		}
		s.hold(item)
	}
	defer s.release()
	return s.deal(bits, next)
}

// hold copies a record to memory that never moves, since a growing slice would need its size twice over.
func (s *shuffler) hold(item keyed) {
	size := len(item.payload)
	s.weight += int64(size) + heldOverhead
	if size > slabSize/4 {
		s.held = append(s.held, keyed{item.key, slices.Clone(item.payload)})
		return
	}
	if s.slab < len(s.slabs) && len(s.slabs[s.slab])+size > slabSize {
		s.slab++
	}
	if s.slab == len(s.slabs) {
		s.slabs = append(s.slabs, make([]byte, 0, slabSize))
	}
	slab := &s.slabs[s.slab]
	*slab = append(*slab, item.payload...)
	s.held = append(s.held, keyed{item.key, (*slab)[len(*slab)-size:]})
}

func (s *shuffler) release() {
	clear(s.held)
	for i := range s.slabs {
		s.slabs[i] = s.slabs[i][:0]
	}
	s.held, s.given, s.slab, s.weight = s.held[:0], 0, 0, 0
}

// deal puts the held records, and all that follow, on new piles.
func (s *shuffler) deal(bits int, next func() (keyed, error)) (err error) {
	var spools [1 << pileBits]*spool
	var content []byte
	put := func(item keyed) (err error) {
		to := &spools[item.key<<bits>>(64-pileBits)]
		if *to == nil {
			s.made++
			if *to, err = newSpool(s.ctx, s.files, s.stage.Scratch(fmt.Sprint("pile-", s.made))); err != nil {
				return err
			}
		}
		content = append(binary.BigEndian.AppendUint64(content[:0], item.key), item.payload...)
		return (*to).Write(content)
	}
	for i := 0; i < len(s.held) && err == nil; i++ {
		err = put(s.held[i])
	}
	for err == nil {
		var item keyed
		if item, err = next(); err == nil {
			err = put(item)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	for _, spool := range slices.Backward(spools[:]) {
		if spool != nil {
			err, s.piles = cmp.Or(err, spool.close()), append(s.piles, pile{spool.path, bits + pileBits})
		}
	}
	return err
}
