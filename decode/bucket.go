package decode

import (
	"cmp"
	"context"
	"slices"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/mix"
	"github.com/tfshard/tfshard/internal/order"
)

type measured struct {
	item
	aspect float64
}

// regroupByWidth deals a bucket's records out again, so that each job gets ones
// of like shape. Jobs keep their sizes, and which gets the widest is random.
func (p *producer) regroupByWidth(ctx context.Context) error {
	w := p.workers[len(p.workers)-1] // The one that the pool does not use.
	p.bucket = p.bucket[:0]
	for _, job := range p.jobs {
		for i := range job.items {
			it, s := &job.items[i], &w.slot
			if err := w.read(ctx, it, s); err != nil {
				return err
			}
			if !it.loaded {
				it.payload, it.loaded = p.buffers.Copy(it.payload, s.payload), true
			}
			p.bucket = append(p.bucket, measured{*it, s.aspect()})
		}
	}
	slices.SortStableFunc(p.bucket, func(a, b measured) int { return cmp.Compare(a.aspect, b.aspect) })

	turns := order.Permutation{N: int64(len(p.jobs)), Seed: mix.Pair(p.seed(p.at.epoch, bucketSeed), uint64(p.at.position))}
	rest := p.bucket
	for turn := range turns.N {
		items := p.jobs[turns.At(turn)].items
		for i := range items {
			items[i], rest = rest[0].item, rest[1:]
		}
	}
	return nil
}

// aspect returns an image's width over its height, which orders lines by the
// width they have at one height. A bad record gives 0, and fails when it is decoded.
func (s *slot) aspect() float64 {
	if s.err != nil {
		return 0
	}
	header, err := codec.ReadHeader(s.sample.Images[0])
	if err != nil {
		return 0
	}
	return float64(header.Width) / float64(max(header.Height, 1))
}
