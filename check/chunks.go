package check

import (
	"cmp"
	"context"
	"iter"

	"github.com/tfshard/tfshard/internal/pool"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
)

// chunk is a run of one shard's sound records, on its way through a worker.
type chunk struct {
	shard    int
	schema   *schema.Schema
	payloads []byte
	ends     []int
	places   []record.Position
	stretch  *stretch // On a shard's last chunk: what its framing showed.

	problems  problem.List
	indexErr  error
	features  featureCounts
	sightings []sighting
}

func (c *chunk) full() bool { return len(c.ends) >= 1024 || len(c.payloads) >= 512<<10 }

func (c *chunk) all() iter.Seq2[record.Position, []byte] {
	return func(yield func(record.Position, []byte) bool) {
		for i, start := 0, 0; i < len(c.ends) && yield(c.places[i], c.payloads[start:c.ends[i]]); i++ {
			start = c.ends[i]
		}
	}
}

// chunker reads the shards in order, so that one of any compression can keep all cores at work.
type chunker struct {
	*verifier
	free   pool.FreeList[chunk]
	reader record.Reader
	view   proto.View
}

// eachChunk calls work for the chunks in parallel, and then consume in their order.
func (k *chunker) eachChunk(ctx context.Context, work func(ctx context.Context, worker int, c *chunk), consume func(*chunk)) error {
	return pool.Ordered[*chunk]{
		Workers: k.Workers,
		Produce: func(ctx context.Context, submit func(*chunk) error) (err error) {
			for i := 0; i < len(k.shards) && err == nil; i++ {
				err = k.read(ctx, i, submit)
			}
			return err
		},
		Work: work,
		Consume: func(c *chunk) error {
			consume(c)
			*c = chunk{payloads: c.payloads[:0], ends: c.ends[:0], places: c.places[:0], sightings: c.sightings[:0]}
			k.free.Put(c)
			return nil
		},
	}.Run(ctx)
}

func (k *chunker) read(ctx context.Context, i int, submit func(*chunk) error) error {
	whole, next := k.newStretch(k.shards[i].Shard, 0, toEnd), k.free.Get()
	var names *schema.Schema
	send := func() error {
		if names == nil || names.Image == "" {
			names = k.detect(next, whole.shard.Manifest)
		}
		next.shard, next.schema = i, names
		err := submit(next)
		next = k.free.Get()
		return err
	}
	whole.walk(ctx, &k.reader, func() error {
		place := k.reader.Position()
		payload, err := k.reader.Next()
		if err != nil {
			return err
		}
		if whole.breaks > 0 {
			place.Record = problem.Unknown
		}
		next.payloads = append(next.payloads, payload...)
		if next.ends, next.places = append(next.ends, len(next.payloads)), append(next.places, place); next.full() {
			return send()
		}
		return nil
	})
	next.stretch = whole
	return send()
}

// detect finds the features' names from a chunk's first records. They need hold no image.
func (k *chunker) detect(c *chunk, manifest *shard.Manifest) *schema.Schema {
	tries := 8
	for _, payload := range c.all() {
		if tries--; tries < 0 || !k.Deep {
			break
		} else if k.view.Parse(payload) != nil {
			continue
		}
		names, err := k.Schema.Detect(&k.view)
		if err != nil {
			continue
		}
		// Another writer's label may be anything, such as a number to regress on or a row of ids.
		if label := k.view.Get(names.Label); k.Schema.Label == "" && !wroteFeatures(manifest) && (label.Kind() == proto.Float || label.Len() > 1) {
			names.Label = ""
		}
		return &names
	}
	return &schema.Schema{Key: cmp.Or(k.Schema.Key, schema.Default().Key)}
}

// wroteFeatures reports whether tfshard chose a set's features, and did not merely take over its records.
func wroteFeatures(manifest *shard.Manifest) bool {
	return manifest != nil && len(manifest.Features) > 0
}
