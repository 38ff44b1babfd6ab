package encode

import (
	"context"
	"errors"

	"github.com/tfshard/tfshard/internal/pool"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/source"
	"github.com/tfshard/tfshard/store"
)

// Written is the outcome of one shard. Its bad samples only shorten it.
type Written struct {
	Entry    shard.Entry
	Problems problem.List
	// Digests has a hash of each planned sample's images, or 0 for a bad one, where splits are to be compared.
	Digests []uint64
	// Reused is set where a killed run had finished the shard.
	Reused bool

	inputs []uint64 // Like Digests, of all that was loaded, where shards are kept.
}

// chunk is a run of a shard's samples, on its way through a packer.
type chunk struct {
	items    []*source.Item
	payloads []byte // The good samples' Examples, end to end.
	ends     []int
	digests  []uint64
	inputs   []uint64
	problems problem.List
}

// WriteShard stages shard number i. It is safe for concurrent use, and all calls together use at most
// Options.Workers cores, unless the source is in a bucket.
func (p *Plan) WriteShard(ctx context.Context, stage shard.Stage, i int) (written Written, err error) {
	if kept, ok := p.reuse(ctx, stage, p.shards[i]); ok {
		return kept, nil
	}
	written.Entry, err = stage.Write(ctx, p.shards[i].name, p.options.Compression, func(add func([]byte) error) error {
		return p.fill(ctx, i, &written, add)
	})
	if err == nil {
		err = p.keep(ctx, stage, &written)
	}
	return written, err
}

// rehearse is WriteShard without the writing. The size is that before compression.
func (p *Plan) rehearse(ctx context.Context, i int) (written Written, err error) {
	written.Entry.Name = p.shards[i].name
	err = p.fill(ctx, i, &written, func(payload []byte) error {
		written.Entry.Records, written.Entry.Bytes = written.Entry.Records+1, written.Entry.Bytes+int64(len(payload))+record.Overhead
		return nil
	})
	return written, err
}

func (p *Plan) fill(ctx context.Context, i int, written *Written, add func([]byte) error) error {
	return pool.Ordered[*chunk]{
		Workers: min(cap(p.packers), 2*cap(p.packers)/p.shardsAtOnce()),
		Produce: func(_ context.Context, submit func(*chunk) error) (err error) {
			for items := p.shards[i].items; len(items) > 0 && err == nil; {
				next := p.chunks.Get()
				n := chunkLength(items)
				next.items, items = items[:n], items[n:]
				err = submit(next)
			}
			return err
		},
		Work: func(ctx context.Context, _ int, c *chunk) {
			packer := <-p.packers
			packer.pack(ctx, c)
			p.packers <- packer
		},
		Consume: func(c *chunk) error {
			defer p.chunks.Put(c)
			if last := len(c.problems) - 1; last >= 0 && errors.Is(c.problems[last], store.ErrUnavailable) {
				return c.problems[last]
			}
			written.Problems, written.Digests = append(written.Problems, c.problems...), append(written.Digests, c.digests...)
			written.inputs = append(written.inputs, c.inputs...)
			p.done.Add(int64(len(c.items)))
			return p.addChunk(c, add)
		},
	}.Run(ctx)
}

// chunkLength takes enough samples to be worth handing over, and few enough to bound the memory.
func chunkLength(items []*source.Item) int {
	const maxItems, enoughBytes = 64, 512 << 10
	var size int64
	for n, item := range items {
		if n == maxItems || size >= enoughBytes {
			return n
		}
		size += item.Size
	}
	return len(items)
}

func (p *Plan) addChunk(c *chunk, add func([]byte) error) (err error) {
	if len(c.problems) > 0 && !p.options.SkipBad {
		p.doomed.Store(true)
	}
	for i, start := 0, 0; i < len(c.ends) && err == nil && (p.options.DryRun || !p.doomed.Load()); i++ {
		err, start = add(c.payloads[start:c.ends[i]]), c.ends[i]
	}
	return err
}
