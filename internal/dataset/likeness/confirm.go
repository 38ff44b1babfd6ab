package likeness

import (
	"cmp"
	"context"
	"io"
	"maps"
	"slices"

	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/internal/records/spill"
)

// confirm compares the thumbnails of candidates. It joins groups only between batches, so timing changes nothing.
func (f *Finder) confirm(ctx context.Context, workers int, candidates *spill.Sorter) ([][]int64, error) {
	const batchSize = 256
	joined, judges := forest{}, make([]judge, workers)
	var batch [][]candidate // Each is the candidates of one print.
	flush := func() error {
		err := pool.Each(ctx, workers, len(batch), func(_ context.Context, worker, i int) (err error) {
			batch[i], err = judges[worker].copies(f.thumbs, joined, batch[i])
			return err
		})
		for _, c := range slices.Concat(batch...) {
			joined.join(c.of, c.other)
		}
		batch = batch[:0]
		return err
	}
	err := candidates.Drain(ctx, func(_ uint64, payload []byte) (err error) {
		c := readCandidate(payload)
		if len(batch) == 0 || batch[len(batch)-1][0].of != c.of {
			if len(batch) == batchSize {
				err = flush()
			}
			batch = append(batch, nil)
		}
		batch[len(batch)-1] = append(batch[len(batch)-1], c)
		return err
	})
	if err != nil {
		return nil, err
	} else if err := flush(); err != nil {
		return nil, err
	}
	return joined.groups(), nil
}

// judge reads and compares thumbnails on one goroutine.
type judge struct {
	comparer
	this, other thumbnail
	stored      [thumbSize]byte
}

// copies returns those of one print's candidates that are its copies, with one for each group.
func (j *judge) copies(thumbs io.ReaderAt, joined forest, candidates []candidate) (copies []candidate, _ error) {
	slices.SortFunc(candidates, func(a, b candidate) int { return cmp.Or(a.distance-b.distance, cmp.Compare(a.other, b.other)) })
	if err := j.load(thumbs, candidates[0].of, &j.this); err != nil {
		return nil, err
	}
	misses := 0
	for _, c := range slices.Compact(candidates) {
		if slices.ContainsFunc(copies, func(known candidate) bool { return joined.root(known.other) == joined.root(c.other) }) {
			continue
		} else if err := j.load(thumbs, c.other, &j.other); err != nil {
			return nil, err
		}
		if j.same(&j.this, &j.other, c.mirrored) {
			copies = append(copies, c)
		} else if misses++; misses == maxMisses {
			break
		}
	}
	return copies, nil
}

func (j *judge) load(thumbs io.ReaderAt, n int64, into *thumbnail) error {
	_, err := thumbs.ReadAt(j.stored[:], n*thumbSize)
	into.read(j.stored[:])
	return err
}

// forest leads from each print that has a copy towards the first of its group. That one has no entry.
type forest map[int64]int64

func (f forest) root(n int64) int64 {
	for parent, ok := f[n]; ok; parent, ok = f[n] {
		n = parent
	}
	return n
}

func (f forest) join(a, b int64) {
	root := min(f.root(a), f.root(b))
	for _, n := range [...]int64{a, b} { // Both paths now lead straight to the root.
		for more := true; more && n != root; {
			parent, ok := f[n]
			f[n], n, more = root, parent, ok
		}
	}
}

func (f forest) groups() (groups [][]int64) {
	byRoot := map[int64][]int64{}
	for n := range f {
		byRoot[f.root(n)] = append(byRoot[f.root(n)], n)
	}
	for _, root := range slices.Sorted(maps.Keys(byRoot)) {
		groups = append(groups, slices.Sorted(slices.Values(append(byRoot[root], root))))
	}
	return groups
}
