package audit

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/internal/records/fetch"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/source"
	"github.com/tfshard/tfshard/store"
)

// input is shards or a listing, as samples.
type input struct {
	path     string
	samples  int64 // Or -1.
	bytes    int64
	problems problem.List // Those that are known before reading.
	each     walk
}

// walk has each sample looked at on some goroutine, and then passes the sightings to use, in order.
// If only is not nil, it has the rising numbers of the wanted samples of each part.
type walk func(ctx context.Context, options Options, only map[int][]int64, look looker, use func(*sighting) error) error

// looker fills in a sighting from the examiner's checked sample.
type looker func(*examiner, *sighting) error

// place locates a sample: a shard and a record in it, or part 0 and an item of a listing.
type place struct {
	Part   int
	Number int64
}

// batch is the sightings of some neighbouring samples.
type batch struct{ sightings []sighting }

// workshop recycles the examiners and batches of one walk.
type workshop struct {
	examiners pool.FreeList[examiner]
	batches   pool.FreeList[batch]
}

// fill makes a batch of count sightings.
func (w *workshop) fill(count int, options Options, see func(e *examiner, i int, into *sighting)) *batch {
	e, b := w.examiners.Get(), w.batches.Get()
	defer w.examiners.Put(e)
	e.checker.SkipPixels, e.checker.DropOutlines = true, true
	e.checker.MaxPixels, e.viewer.Decoder.MaxPixels = options.MaxPixels, options.MaxPixels
	b.sightings = slices.Grow(b.sightings[:0], count)[:count]
	for i := range b.sightings {
		b.sightings[i].fault = nil
		see(e, i, &b.sightings[i])
	}
	return b
}

func (w *workshop) empty(b *batch, use func(*sighting) error) (err error) {
	defer w.batches.Put(b)
	for i := 0; i < len(b.sightings) && err == nil; i++ {
		err = use(&b.sightings[i])
	}
	return err
}

// see checks the sample that the examiner has loaded, and has it looked at.
func (e *examiner) see(spec sample.Spec, split string, at place, look looker, into *sighting) error {
	e.spec, into.spec, into.note = spec, spec, note{Key: string(e.sample.Key), Split: split, Place: at}
	if err := e.checker.Check(spec, &e.sample); err != nil {
		return err
	}
	return look(e, into)
}

// shardSet is shards, and how the records of each are read.
type shardSet struct {
	shards   []*shard.Shard
	mappings []*schema.Mapping
}

func openShards(ctx context.Context, paths []string, options Options) (*input, error) {
	catalog, err := shard.Find(ctx, options.From, paths...)
	if err != nil {
		return nil, err
	} else if err := catalog.Err(); err != nil {
		return nil, err
	}
	set := &shardSet{shards: catalog.Shards}
	in := &input{path: address.Public(paths[0]), each: set.each}
	var mapping *schema.Mapping
	for i, s := range set.shards {
		if in.bytes += s.Size; s.Entry == nil || in.samples < 0 {
			in.samples = -1
		} else {
			in.samples += s.Entry.Records
		}
		if mapping == nil || s.Split != set.shards[i-1].Split || s.Manifest != set.shards[i-1].Manifest {
			if mapping, err = mappingOf(ctx, s, options.Schema); err != nil {
				return nil, err
			}
		}
		set.mappings = append(set.mappings, mapping)
	}
	return in, nil
}

// mappingOf returns the mapping that a shard's first record calls for, or nil if it has none.
func mappingOf(ctx context.Context, s *shard.Shard, names schema.Options) (mapping *schema.Mapping, fault error) {
	err := fetch.Until(ctx, s, func(r fetch.Record) bool {
		var first proto.View
		if r.Damage != nil {
			fault = r.Damage
		} else if err := first.Parse(r.Payload); err != nil {
			fault = &problem.Error{File: s.Path, Record: r.Place.Record, Offset: r.Place.Offset, Err: err}
		} else if mapping, fault = names.OpenWithAnyLabel(&cmp.Or(s.Manifest, new(shard.Manifest)).Description, &first); fault == nil {
			fault = mapping.NeedImage()
		}
		return true
	})
	if fault != nil {
		return nil, problem.InFile(s.Path, fault)
	}
	return mapping, err
}

func (set *shardSet) each(ctx context.Context, options Options, only map[int][]int64, look looker, use func(*sighting) error) error {
	sources := make([]fetch.Source, len(set.shards))
	for i, s := range set.shards {
		if sources[i] = fetch.Whole(s)[0]; only != nil {
			sources[i] = fetch.Picks{Shard: s, Numbers: only[i]}
		}
	}
	var w workshop
	work := func(run *fetch.Run) *batch {
		s, mapping := set.shards[run.Source], set.mappings[run.Source]
		return w.fill(len(run.Records), options, func(e *examiner, i int, into *sighting) {
			at := run.Records[i].Place
			e.sample.Key = nil
			err := e.view.Parse(run.Records[i].Payload)
			if err == nil {
				err = mapping.Read(&e.view, &e.sample)
			}
			if len(e.sample.Key) == 0 {
				e.sample.Key = []byte(address.Record(s.Path, at.Record))
			}
			if err == nil {
				err = e.see(mapping.Spec, s.Split, place{run.Source, at.Record}, look, into)
			}
			if err != nil {
				into.fault = &problem.Error{File: s.Path, Record: at.Record, Offset: at.Offset, Key: string(e.sample.Key), Err: err}
			}
		})
	}
	consume := func(b *batch) error { return w.empty(b, use) }
	return fetch.Parallel[*batch]{Workers: options.Workers, Ahead: 8 * options.Workers, Work: work, Consume: consume}.Run(ctx, fetch.Of(sources...))
}

// listedSet is the wanted items of a listing.
type listedSet struct {
	listing *source.Listing
	items   []source.Item
}

func openListing(listing *source.Listing, options Options) (*input, error) {
	set, split := listedSet{listing, listing.Items}, options.From.Split
	if !slices.ContainsFunc(listing.Spec(), func(f sample.Field) bool { return f.Kind == "image" }) {
		return nil, problem.Optionf("an audit needs images, and the samples of %s have none", listing.Path())
	} else if options.Schema != (schema.Options{}) {
		return nil, problem.Optionf("the names of features and a class offset are for shards, and %s is a source", listing.Path())
	} else if names := listing.Splits(); split != "" && !slices.Contains(names, split) {
		return nil, splits.NotFound(listing.Path(), split, names)
	} else if split != "" {
		set.items = slices.DeleteFunc(set.items, func(item source.Item) bool { return item.Split != split })
	}
	listing.MaxSize = options.From.MaxRecordSize
	in := &input{path: listing.Path(), samples: int64(len(set.items)), problems: slices.Clone(listing.Problems), each: set.each}
	for i := range set.items {
		in.bytes += set.items[i].Size
	}
	return in, nil
}

func (set listedSet) each(ctx context.Context, options Options, only map[int][]int64, look looker, use func(*sighting) error) error {
	const run = 32
	type task struct {
		first int
		done  *batch
	}
	count, number := len(set.items), func(i int) int64 { return int64(i) }
	if only != nil {
		count, number = len(only[0]), func(i int) int64 { return only[0][i] }
	}
	var w workshop
	spec := set.listing.Spec()
	return pool.Ordered[*task]{
		Workers: set.listing.Readers(options.Workers),
		Produce: func(_ context.Context, submit func(*task) error) (err error) {
			for first := 0; first < count && err == nil; first += run {
				err = submit(&task{first: first})
			}
			return err
		},
		Work: func(ctx context.Context, _ int, t *task) {
			t.done = w.fill(min(run, count-t.first), options, func(e *examiner, i int, into *sighting) {
				at := place{Number: number(t.first + i)}
				item := &set.items[at.Number]
				err := set.listing.Load(ctx, item, &e.sample)
				if err == nil {
					err = e.see(spec, item.Split, at, look, into)
				}
				if err != nil {
					into.fault = set.listing.Problem(item, err)
				}
			})
		},
		Consume: func(t *task) error {
			return w.empty(t.done, func(seen *sighting) error {
				if seen.fault != nil && errors.Is(seen.fault, store.ErrUnavailable) { // That is no fault of the sample.
					return seen.fault
				}
				return use(seen)
			})
		},
	}.Run(ctx)
}
