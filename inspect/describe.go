package inspect

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tfshard/tfshard/internal/mix"
	"github.com/tfshard/tfshard/internal/order"
	"github.com/tfshard/tfshard/internal/pool"
	"github.com/tfshard/tfshard/internal/progress"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/schema"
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
// on every run. With a manifest it reads that sample alone. Bad shards are no
// error: it describes what it could read, and lists them in the Summary's Problems.
func Describe(ctx context.Context, in *Input, options Options) (*Summary, error) {
	d := describer{Options: options, in: in, counted: true, ends: make([]record.Position, len(in.Files))}
	for _, file := range in.Files {
		if d.counted = d.counted && file.Shard != nil && file.Shard.Entry != nil; d.counted {
			d.records += file.Shard.Entry.Records
		}
		if file.Shard != nil {
			d.bytes += file.Shard.Size
		}
	}
	tallies, faults := make([]tally, pool.Workers(options.Workers)), make([]error, len(in.Files))
	done, shares := progress.Counter{Report: options.Progress, Total: d.bytes}, d.shares()
	err := pool.Each(ctx, len(tallies), len(in.Files), func(ctx context.Context, worker, i int) error {
		file, t := in.Files[i], &tallies[worker]
		switch t.start(options.Schema); {
		case file.Shard != nil && !file.Shard.Readable():
		case shares != nil:
			d.ends[i].Record, faults[i] = file.Shard.Entry.Records, file.Pick(ctx, spread(file, shares[i], uint64(i)), t.add)
		default:
			faults[i] = d.walk(ctx, i, t)
		}
		if file.Shard != nil {
			done.Add(file.Shard.Size)
		}
		if _, wrongCall := errors.AsType[*problem.OptionError](faults[i]); wrongCall {
			return faults[i]
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	summary := d.count()
	summarize(summary, tallies, in.Files[0].Manifest())
	summary.Problems = problem.Of(in.Err())
	for _, fault := range faults {
		summary.Problems = append(summary.Problems, problem.Of(fault)...)
	}
	return summary, nil
}

type describer struct {
	Options
	in             *Input
	counted        bool // By manifests, and then records is the total.
	records, bytes int64
	ends           []record.Position
}

// sampleSize is 32 MiB of small records, 1,000 of photos, and 256 MiB of larger ones.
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
func spread(file *File, count int64, seed uint64) (numbers []int64) {
	const hugeIndex = 250_000
	entry, run := file.Shard.Entry, int64(1)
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

// walk counts a file's records. It examines each with a chance that follows from their mean size so far.
func (d *describer) walk(ctx context.Context, i int, t *tally) (err error) {
	oneIn, due := uint64(0), int64(0)
	want := func(n int64) bool { return oneIn <= 1 || mix.Pair(uint64(i), uint64(n))%oneIn == 0 }
	d.ends[i], err = d.in.Files[i].Walk(ctx, want, func(r Record) error {
		if n := r.Place.Record; n >= due && !d.All && !d.counted {
			size := (r.Place.Offset + int64(len(r.Payload)) + record.Overhead) / (n + 1)
			oneIn, due = uint64(d.bytes/size/sampleSize(size)), 2*n+1
		}
		return t.add(r)
	})
	return err
}

func (d *describer) count() *Summary {
	s := &Summary{Shards: len(d.in.Files), Transform: d.in.Files[0].Manifest().Transform}
	if d.counted {
		s.Manifest = map[bool]string{false: "tfshard", true: "tfds"}[d.in.Files[0].Manifest().TFDS]
	}
	for i, file := range d.in.Files {
		if i == 0 || file.Split != d.in.Files[i-1].Split {
			s.Splits = append(s.Splits, Split{Name: file.Split})
		}
		split, size := &s.Splits[len(s.Splits)-1], d.ends[i].Offset // A stream has only its uncompressed size.
		if file.Shard != nil {
			size = file.Shard.Size
		}
		split.Shards, split.Records, split.Bytes = split.Shards+1, split.Records+d.ends[i].Record, split.Bytes+size
		s.Records, s.Bytes = s.Records+d.ends[i].Record, s.Bytes+size
		split.Compression = append(split.Compression, file.Compression)
	}
	for i := range s.Splits {
		slices.SortFunc(s.Splits[i].Compression, cmp.Compare)
		s.Splits[i].Compression = slices.Compact(s.Splits[i].Compression)
	}
	return s
}
