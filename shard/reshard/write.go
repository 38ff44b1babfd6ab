package reshard

import (
	"cmp"
	"context"
	"slices"

	"github.com/tfshard/tfshard/internal/dataset/mix"
	"github.com/tfshard/tfshard/internal/dataset/order"
	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/internal/records/entrypoints"
	"github.com/tfshard/tfshard/internal/records/fetch"
	"github.com/tfshard/tfshard/internal/records/frame"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/internal/records/spill"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/store"
)

// records passes payloads to add, in order, each with any entry points that were stored for it.
type records func(add func(payload, entryPoints []byte) error) error

func (j *job) recordsOf(ctx context.Context, spans ...fetch.Span) records {
	return func(add func(_, _ []byte) error) (err error) {
		var cursor entrypoints.Cursor
		for i := 0; i < len(spans) && err == nil; i++ {
			stored := entrypoints.Load(ctx, spans[i].Shard)
			excluded := j.excluded(spans[i].Shard)
			err = spans[i].Walk(ctx, func(r fetch.Record) error {
				if skip, err := excluded(r); skip || err != nil {
					return err
				}
				return add(r.Payload, cursor.In(stored, r.Place.Record))
			})
		}
		return err
	}
}

// splitWriter stages the shards of one split.
type splitWriter struct {
	*job
	input  *shard.Set
	series spill.Series
}

func (j *job) writeSplit(ctx context.Context, input *shard.Set) (_ []shard.Entry, err error) {
	w := &splitWriter{j, input, spill.Series{Draft: j.draft, Name: input.Split, Size: j.ShardSize}}
	if j.Compression != nil {
		w.series.Compression = *j.Compression
	} else if w.series.Compression, err = input.Shards[0].Compression(ctx); err != nil {
		return nil, err
	}
	switch all := j.recordsOf(ctx, fetch.Whole(input.Shards...)...); {
	case j.Shuffle:
		return w.shuffle(ctx, all)
	case j.ShardSize > 0:
		return w.series.Write(ctx, w.counted(all))
	case j.Shards == 1: // That needs no counts.
		w.series.Count = 1
		return w.series.Write(ctx, w.counted(all))
	case j.Exclude.Len() > 0:
		return w.countAndCut(ctx, all)
	case j.Shards > 0:
		entries, err := w.cutByCount(ctx)
		return entries, w.explain(ctx, err)
	default:
		return w.copyEach(ctx)
	}
}

// copyEach makes one new shard of each old one, so it needs no counts.
func (w *splitWriter) copyEach(ctx context.Context) ([]shard.Entry, error) {
	whole := fetch.Whole(w.input.Shards...)
	entries := make([]shard.Entry, len(whole))
	return entries, pool.Each(ctx, w.Workers, len(whole), func(ctx context.Context, _, i int) error {
		name := setfile.ShardName(w.input.Split, i, len(whole))
		out, err := w.draft.Create(ctx, name, w.series.Compression)
		if err == nil {
			entries[i], err = out.Finish(w.counted(w.recordsOf(ctx, whole[i]))(out.Add))
		}
		return err
	})
}

func (w *splitWriter) shuffle(ctx context.Context, all records) ([]shard.Entry, error) {
	sorter := spill.Sorter{Store: w.Store, Prefix: w.draft.Scratch("pile"), Limit: w.Memory}
	defer sorter.Close()
	var total int64
	var both []byte
	err := all(func(payload, points []byte) error {
		total, both = total+1, entrypoints.Attach(append(both[:0], payload...), points)
		return sorter.Add(ctx, mix.Pair(w.Seed, uint64(total)), both)
	})
	if err != nil {
		return nil, err
	} else if w.ShardSize == 0 {
		w.shareEvenly(total, cmp.Or(w.Shards, len(w.input.Shards)))
	}
	return w.series.Write(ctx, w.counted(func(add func(_, _ []byte) error) error {
		return sorter.Drain(ctx, func(_ uint64, both []byte) error { return add(entrypoints.Detach(both)) })
	}))
}

// shareEvenly sets the series to share a total of records among some shards, or fewer if any would be empty.
func (w *splitWriter) shareEvenly(total int64, shards int) {
	count := min(int64(shards), total)
	w.series.Count, w.series.Records = int(count), func(i int) int64 {
		from, to := order.Divide(total, count, int64(i))
		return to - from
	}
}

// cutByCount gives each worker several neighbouring new shards, so that it looks for its place in the input only once.
func (w *splitWriter) cutByCount(ctx context.Context) ([]shard.Entry, error) {
	starts, err := w.input.Starts(ctx)
	if err != nil {
		return nil, err
	}
	total := starts[len(starts)-1]
	w.shareEvenly(total, w.Shards)
	shards, parts := int64(w.series.Count), make([][]shard.Entry, min(w.Workers, w.series.Count))
	err = pool.Each(ctx, w.Workers, len(parts), func(ctx context.Context, _, i int) (err error) {
		first, end := order.Divide(shards, int64(len(parts)), int64(i))
		from, _ := order.Divide(total, shards, first)
		_, to := order.Divide(total, shards, end-1)
		part := w.series
		part.First = int(first)
		parts[i], err = part.Write(ctx, w.counted(w.between(ctx, starts, from, to)))
		if err == nil && (shard.Split{Shards: parts[i]}).Records() != to-from {
			return store.ErrChanged
		}
		return err
	})
	return slices.Concat(parts...), err
}

// counted reports progress as the records pass.
func (j *job) counted(all records) records {
	return func(add func(_, _ []byte) error) error {
		var unreported int64
		defer func() { j.done.Add(unreported) }()
		return all(func(payload, points []byte) error {
			if unreported++; unreported == 1024 {
				j.done.Add(unreported)
				unreported = 0
			}
			return add(payload, points)
		})
	}
}

// between returns the split's records from number from up to number to.
// Whoever reads a shard's end reads it from its start, since only then can its checksum be compared.
func (w *splitWriter) between(ctx context.Context, starts []int64, from, to int64) records {
	first, _ := order.Locate(starts, from)
	last, _ := order.Locate(starts, to-1)
	spans, unwanted := fetch.Whole(w.input.Shards[first:last+1]...), from-starts[first]
	if to < starts[last+1] {
		spans[last-first].To = to - starts[last]
	}
	if to < starts[first+1] {
		spans[0].From, unwanted = unwanted, 0
	}
	return func(add func(_, _ []byte) error) error {
		return w.recordsOf(ctx, spans...)(func(payload, points []byte) error {
			if unwanted--; unwanted >= 0 {
				return nil
			}
			return add(payload, points)
		})
	}
}

// explain reads a shard that seems damaged from its start. If it was swapped, it was only read with the wrong index.
func (w *splitWriter) explain(ctx context.Context, err error) error {
	for _, span := range fetch.Whole(w.input.Shards...) {
		if frame.IsDamage(err) && problem.Of(err)[0].File == span.Shard.Path {
			return cmp.Or(span.Walk(ctx, func(fetch.Record) error { return nil }), err)
		}
	}
	return err
}
