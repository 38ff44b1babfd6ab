package check

import (
	"cmp"
	"context"
	"slices"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/pool"
	"github.com/tfshard/tfshard/internal/progress"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
)

// chunk is a run of one shard's records, on its way to a worker.
type chunk struct {
	shard    int
	payloads []byte
	ends     []int
	places   []record.Position
	problems problem.List
}

func (c *chunk) full() bool { return len(c.ends) >= 256 || len(c.payloads) >= 2<<20 }

func checkContent(ctx context.Context, shards []*shard.Shard, results []result, options Options, done *progress.Counter) error {
	var chunks pool.FreeList[chunk]
	workers, faults := make([]contentChecker, options.Workers), make([]problem.List, len(shards))
	err := pool.Ordered[*chunk]{
		Workers: options.Workers,
		Produce: func(ctx context.Context, submit func(*chunk) error) (err error) {
			var cursor shard.Cursor
			for i := 0; i < len(shards) && err == nil; i++ {
				next := chunks.Get()
				next.shard = i
				results[i].walk(ctx, &cursor, shards[i], func() error {
					place := cursor.Position()
					payload, err := cursor.Next()
					if err != nil {
						return err
					}
					next.payloads = append(next.payloads, payload...)
					next.ends, next.places = append(next.ends, len(next.payloads)), append(next.places, place)
					if next.full() {
						err, next = submit(next), chunks.Get()
						next.shard = i
					}
					return err
				})
				err = submit(next)
				done.Add(shards[i].Size)
			}
			return err
		},
		Work: func(_ context.Context, worker int, c *chunk) {
			workers[worker].decoder.MaxPixels = options.MaxPixels
			workers[worker].check(shards[c.shard], c)
		},
		Consume: func(c *chunk) error {
			faults[c.shard] = append(faults[c.shard], c.problems...)
			*c = chunk{payloads: c.payloads[:0], ends: c.ends[:0], places: c.places[:0]}
			chunks.Put(c)
			return nil
		},
	}.Run(ctx)
	for i := range results {
		results[i].problems = append(results[i].problems, faults[i]...)
		slices.SortStableFunc(results[i].problems, func(a, b *problem.Error) int { return cmp.Compare(a.Record, b.Record) })
	}
	return err
}

type contentChecker struct {
	view    proto.View
	sample  schema.Sample
	decoder codec.Decoder
	images  [][]byte
	owners  []problem.Error // The place of each image.

	manifest *shard.Manifest
	charset  *label.Charset
	ids      []int32
}

func (c *contentChecker) check(s *shard.Shard, records *chunk) {
	c.images, c.owners = c.images[:0], c.owners[:0]
	start := 0
	for i, end := range records.ends {
		c.sample.Key, c.sample.Images = nil, c.sample.Images[:0]
		err := c.parse(s.Manifest, records.payloads[start:end])
		place := problem.Error{File: s.Path, Record: records.places[i].Record, Offset: records.places[i].Offset, Key: string(c.sample.Key), Err: err}
		if err != nil {
			records.problems = append(records.problems, new(place))
		}
		for _, image := range c.sample.Images {
			c.images, c.owners = append(c.images, image), append(c.owners, place)
		}
		start = end
	}
	errs := make([]error, len(c.images))
	c.decoder.Check(c.images, errs)
	for i, place := range c.owners {
		if place.Err = errs[i]; place.Err != nil {
			records.problems = append(records.problems, new(place))
		}
	}
}

func (c *contentChecker) parse(manifest *shard.Manifest, payload []byte) error {
	if err := c.view.Parse(payload); err != nil {
		return err
	}
	names, err := schema.Detect(&c.view)
	if err != nil && manifest == nil {
		return nil // Another writer's records need not hold images.
	} else if err != nil {
		return err
	}
	if err := names.Read(&c.view, &c.sample); err != nil || manifest == nil {
		return err
	}
	return c.checkLabel(manifest)
}

func (c *contentChecker) checkLabel(manifest *shard.Manifest) (err error) {
	switch {
	case c.sample.LabelKind == schema.Class:
		return c.sample.CheckClass(manifest.Classes)
	case c.sample.LabelKind == schema.Text && len(c.sample.Text) > 0:
		if c.manifest != manifest {
			if c.charset, err = label.NewCharsetOf(manifest.Charset, label.Options{}); err != nil {
				return err
			}
			c.manifest = manifest
		}
		c.ids, err = c.charset.Append(c.ids[:0], c.sample.Text)
	}
	return err
}
