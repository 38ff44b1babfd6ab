package inspect

import (
	"context"
	"slices"

	"github.com/tfshard/tfshard/inspect/internal/input"
	"github.com/tfshard/tfshard/inspect/internal/summary"
	"github.com/tfshard/tfshard/internal/dataset/mix"
	"github.com/tfshard/tfshard/internal/dataset/order"
	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/internal/jobs/progress"
	"github.com/tfshard/tfshard/internal/records/frame"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
)

// Options adjust Describe. The zero value is a good default.
type Options struct {
	// All examines every record. Otherwise a large set is sampled.
	All bool
	// Schema names the image and the label where no convention does.
	Schema schema.Options
	// Workers defaults to the number of cores.
	Workers int
	// Progress, if set, is told how many of the shards' bytes are done.
	Progress func(done, total int64)
}

// Describe counts the records, and examines them or a sample, which is the same
// on every run. With a manifest it reads only that sample. A bad shard is no
// error: the Summary describes what could be read, and lists the shard in its Problems.
func Describe(ctx context.Context, in *Input, options Options) (*Summary, error) {
	d := describer{Options: options, in: in, counted: true}
	for _, file := range in.Files {
		d.counted = d.counted && file.Shard != nil && file.Shard.Entry != nil
		if d.counted {
			d.records += file.Shard.Entry.Records
		}
		if file.Shard != nil {
			d.bytes += file.Shard.Size
		}
	}
	tallies, files := make([]*summary.Tally, pool.Workers(options.Workers)), make([]summary.File, len(in.Files))
	for i := range tallies {
		tallies[i] = summary.NewTally(options.Schema)
	}
	done, shares := progress.Counter{Report: options.Progress, Total: d.bytes}, d.shares()
	err := pool.Each(ctx, len(tallies), len(files), func(ctx context.Context, worker, i int) error {
		file, seen, visit := in.Files[i], &files[i], tallies[worker].Add
		seen.Split = file.Split
		switch {
		case file.Shard != nil && !file.Shard.Readable():
		case shares != nil:
			seen.Records, seen.Err = file.Shard.Entry.Records, file.Pick(ctx, spread(file.Shard.Entry, shares[i], uint64(i)), visit)
		default:
			seen.Records, seen.Err = d.walk(ctx, i, visit)
		}
		seen.Bytes, seen.Compression = file.Storage(ctx)
		done.Add(seen.Bytes)
		if problem.KindOf(seen.Err) == problem.Usage {
			return seen.Err
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	s, manifest := summary.Of(files, tallies), in.Files[0].Manifest()
	s.Transform, s.Problems = manifest.Transform, slices.Concat(problem.Of(in.Err), s.Problems)
	if d.counted && manifest.TFDS {
		s.Manifest = "tfds"
	} else if d.counted {
		s.Manifest = "tfshard"
	}
	return s, nil
}

// describer chooses the records to examine.
type describer struct {
	Options
	in             *Input
	counted        bool // Manifests give every file's number of records.
	records, bytes int64
}

// sampleSize returns how many records of a given size to examine: 32 MiB of small ones, 1,000 photos, or 256 MiB of larger ones.
func sampleSize(recordBytes int64) int64 {
	const least, most = 8, 50_000
	recordBytes = max(recordBytes, 1)
	return min(max(32<<20/recordBytes, min(1000, 256<<20/recordBytes), least), most)
}

// shares returns how many records to examine in each file, or nil if they must all be walked.
func (d *describer) shares() []int64 {
	// Draws lie evenly over the records, so that a file's share follows its size.
	size := sampleSize(d.bytes / max(d.records, 1))
	draws := min(size, 64)
	if d.All || !d.counted || d.records <= 2*size {
		return nil
	}
	shares, passed, drawn := make([]int64, len(d.in.Files)), int64(0), int64(0)
	for i, file := range d.in.Files {
		passed += file.Shard.Entry.Records
		due := int64(float64(passed)/float64(d.records)*float64(draws) + 0.5)
		shares[i], drawn = min((due-drawn)*size/draws, file.Shard.Entry.Records), due
	}
	return shares
}

// spread chooses about count of a file's records, in short runs from all over it.
// It takes the first ones where reaching others would be slow.
func spread(entry *shard.Entry, count int64, seed uint64) (numbers []int64) {
	const hugeIndex = 250_000
	run := int64(1)
	switch {
	case entry.Records > hugeIndex || entry.Compression == record.Zlib || entry.Adopted && entry.Compression != record.None:
		for n := range count {
			numbers = append(numbers, n)
		}
		return numbers
	case entry.Compression != record.None || entry.Bytes < entry.Records<<10:
		run = max(count/32, 1)
	}
	runs := order.Permutation{N: (entry.Records + run - 1) / run, Seed: seed}
	for i := range count / run {
		for n := runs.At(i) * run; n < min((runs.At(i)+1)*run, entry.Records); n++ {
			numbers = append(numbers, n)
		}
	}
	slices.Sort(numbers)
	return numbers
}

// walk counts a file's records, and visits a random sample of them. It sets the rate from their mean size so far.
func (d *describer) walk(ctx context.Context, i int, visit func(input.Record) error) (records int64, err error) {
	oneIn, due := uint64(0), int64(0)
	want := func(n int64) bool {
		records = n
		return oneIn <= 1 || mix.Pair(uint64(i), uint64(n))%oneIn == 0
	}
	err = d.in.Files[i].Walk(ctx, want, func(r input.Record) error {
		if n := r.Place.Record; n >= due && !d.All && !d.counted {
			size := (r.Place.Offset + int64(len(r.Payload)) + frame.Overhead) / (n + 1)
			oneIn, due = uint64(d.bytes/size/sampleSize(size)), 2*n+1
		}
		return visit(r)
	})
	return records, err
}
