package decode

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/source"
)

// NewSampleLoader returns a Loader of count samples of your own, which are numbered from 0.
//
// Load fills a sample that already has a value for each field, and may hold what an earlier call left there.
// It is called from several goroutines. The loader changes boxes and other annotations in place, so they must be copies.
// A class that has a name gets its id from the field's Classes.
// An error makes the sample bad, except that a failure of the disk or the network ([problem.IO]) ends the run.
// A saved State recognises such data only by its count and fields.
func NewSampleLoader(ctx context.Context, spec sample.Spec, count int, load func(ctx context.Context, n int, into *sample.Sample) error, options Options) (*Loader, error) {
	if err := spec.Validate(); err != nil {
		return nil, err
	}
	in := &sampleInput{spec: spec.Clone(), count: max(count, 0), blame: blameNumber}
	classes := newClassNumbers(in.spec)
	in.load = func(ctx context.Context, n int, into *sample.Sample) error {
		if err := load(ctx, n, into); err != nil {
			return err
		}
		return classes.number(into)
	}
	in.hash = xxh3.HashString(fmt.Sprint(count, fieldNames(spec)))
	return newLoader(ctx, dataset{input: in, spec: in.spec, everyField: true}, options)
}

func fieldNames(spec sample.Spec) (names []string) {
	for field := range spec.All() {
		names = append(names, fmt.Sprintf("%s (%s)", field.Name, field.Kind))
	}
	return names
}

func blameNumber(n int, cause error) *problem.Error {
	return problem.InFile("sample "+strconv.Itoa(n), cause)
}

// NewSourceLoader returns a Loader that reads one split straight from its files.
// The split may be left empty if there is only one. The listing's Problems are an
// error unless options.SkipBad is set. The listing must stay open while the Loader is used.
func NewSourceLoader(ctx context.Context, listing *source.Listing, split string, options Options) (*Loader, error) {
	data, err := sourceData(listing, split, &options)
	if err != nil {
		return nil, err
	}
	return newLoader(ctx, data, options)
}

func sourceData(listing *source.Listing, split string, options *Options) (dataset, error) {
	names := listing.Splits()
	switch {
	case len(listing.Problems) > 0 && (!options.SkipBad || len(names) == 0):
		return dataset{}, listing.Problems
	case split == "" && len(names) > 1:
		return dataset{}, splits.Ambiguous(listing.Path(), names)
	case split == "" && len(names) == 1:
		split = names[0]
	case !slices.Contains(names, split):
		return dataset{}, splits.NotFound(listing.Path(), split, names)
	}
	items := listing.Split(split)
	in := &sampleInput{spec: listing.Spec(), count: len(items), hash: listing.Fingerprint(items)}
	in.load = func(ctx context.Context, n int, into *sample.Sample) error { return listing.Load(ctx, items[n], into) }
	in.loadLabel = func(n int, into *sample.Sample) bool { return listing.LoadLabel(items[n], into) }
	in.blame = func(n int, cause error) *problem.Error { return listing.Problem(items[n], cause) }
	data := dataset{input: in, spec: in.spec}
	data.description.Transform = listing.StoredTransform
	if isRemote := listing.Readers(1) > 1; isRemote {
		for i := range items {
			data.remoteBytes += items[i].Size
		}
	}
	return data, nil
}

// sampleInput gives samples by number, as if they were one shard. It is its own reader.
type sampleInput struct {
	spec  sample.Spec
	count int
	hash  uint64
	// load is nil for a Batcher, whose items come loaded with the caller's images.
	load func(ctx context.Context, n int, into *sample.Sample) error
	// loadLabel, if set, fills in only the key and the label, or reports that it cannot.
	loadLabel func(n int, into *sample.Sample) bool
	blame     func(n int, cause error) *problem.Error
	spare     pool.FreeList[sample.Sample]
}

func (in *sampleInput) starts(context.Context) ([]int64, error) {
	return []int64{0, int64(in.count)}, nil
}

func (in *sampleInput) fingerprint(context.Context) (uint64, error) { return in.hash, nil }

func (*sampleInput) shardAt(int) *shard.Shard { return nil }

func (in *sampleInput) newReader() reader { return in }

func (in *sampleInput) appendName(dst []byte, it *item) []byte {
	return strconv.AppendInt(dst, it.Place.Record, 10)
}

func (in *sampleInput) problem(it *item, cause error) *problem.Error {
	return in.blame(int(it.Place.Record), cause)
}

func (in *sampleInput) fetch(ctx context.Context, it *item) error {
	it.sample, it.loaded = in.spare.Get(), true
	it.sample.Key = it.sample.Key[:0]
	in.spec.Fit(it.sample)
	if it.labelOnly && in.loadLabel != nil && in.loadLabel(int(it.Place.Record), it.sample) {
		return nil
	}
	if it.Damage = in.load(ctx, int(it.Place.Record), it.sample); it.Damage == nil {
		return nil
	} else if ctx.Err() == nil && isFailedRead(it.Damage) {
		return in.problem(it, it.Damage)
	}
	return ctx.Err()
}

// isFailedRead tells trouble with the disk or the network from a fault of one sample, such as a missing file.
func isFailedRead(err error) bool {
	return problem.KindOf(err) == problem.IO && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission)
}

func (*sampleInput) parse(it *item) (*sample.Sample, *proto.View, error) {
	return it.sample, nil, it.Damage
}

func (in *sampleInput) release(it *item) {
	if in.load != nil {
		in.spare.Put(it.sample)
	}
	it.sample, it.loaded = nil, false
}

func (*sampleInput) close() {}
