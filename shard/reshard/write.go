package reshard

import (
	"cmp"
	"context"

	"github.com/tfshard/tfshard/internal/fetch"
	"github.com/tfshard/tfshard/internal/frame"
	"github.com/tfshard/tfshard/internal/mix"
	"github.com/tfshard/tfshard/internal/order"
	"github.com/tfshard/tfshard/internal/pool"
	"github.com/tfshard/tfshard/internal/publishing"
	"github.com/tfshard/tfshard/internal/setfile"
	"github.com/tfshard/tfshard/internal/spill"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/store"
)

// records passes payloads to add, in order.
type records func(add func(payload []byte) error) error

func recordsOf(ctx context.Context, spans ...fetch.Span) records {
	return func(add func([]byte) error) (err error) {
		for i := 0; i < len(spans) && err == nil; i++ {
			err = spans[i].Walk(ctx, func(r fetch.Record) error { return add(r.Payload) })
		}
		return err
	}
}

// splitWriter stages the shards of one split.
type splitWriter struct {
	*job
	input       *shard.Set
	compression record.Compression
	entries     []shard.Entry
}

func (j *job) writeSplit(ctx context.Context, input *shard.Set) (_ []shard.Entry, err error) {
	w := &splitWriter{job: j, input: input}
	if j.Compression != nil {
		w.compression = *j.Compression
	} else if w.compression, err = input.Shards[0].Compression(ctx); err != nil {
		return nil, err
	}
	switch whole := fetch.Whole(input.Shards...); {
	case j.Shuffle:
		err = w.shuffle(ctx, recordsOf(ctx, whole...))
	case j.ShardSize > 0:
		stream, current := new(fetch.Fetcher).Stream(ctx, 1, fetch.Of(whole...)), new(fetch.Record)
		defer stream.Close()
		err = w.cutBySize(ctx, func() ([]byte, error) {
			err := stream.Next(current)
			return current.Payload, err
		})
	case j.Shards > 0:
		err = w.explain(ctx, w.cutByCount(ctx))
	default: // One new shard for each old one, which needs no counts.
		w.entries = make([]shard.Entry, len(whole))
		err = pool.Each(ctx, w.Workers, len(whole), func(ctx context.Context, _, i int) (err error) {
			w.entries[i], err = w.draft.Write(ctx, w.name(i), w.compression, w.counted(recordsOf(ctx, whole[i])))
			return err
		})
	}
	return w.entries, err
}

func (w *splitWriter) name(i int) string { return setfile.ShardName(w.input.Split, i, len(w.entries)) }

// cutByCount gives each worker several neighbouring new shards, so that it looks for its place in the input only once.
func (w *splitWriter) cutByCount(ctx context.Context) error {
	starts, err := w.input.Starts(ctx)
	if err != nil {
		return err
	}
	total := starts[len(starts)-1]
	shards := min(int64(w.Shards), total)
	w.entries = make([]shard.Entry, shards)
	workers := min(int64(w.Workers), shards)
	return pool.Each(ctx, w.Workers, int(workers), func(ctx context.Context, _, worker int) error {
		firstShard, endShard := order.Divide(shards, workers, int64(worker))
		from, _ := order.Divide(total, shards, firstShard)
		_, to := order.Divide(total, shards, endShard-1)
		return w.cutEvenly(ctx, w.between(ctx, starts, from, to), total, firstShard, endShard)
	})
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
	return func(add func([]byte) error) error {
		return recordsOf(ctx, spans...)(func(payload []byte) error {
			if unwanted--; unwanted >= 0 {
				return nil
			}
			return add(payload)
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

// cutEvenly writes some of the shards that share a total of records evenly.
func (w *splitWriter) cutEvenly(ctx context.Context, all records, total, firstShard, endShard int64) error {
	var out *publishing.ShardWriter
	i, lacking := firstShard, int64(0)
	err := w.counted(all)(func(payload []byte) (err error) {
		if i == endShard {
			return store.ErrChanged
		} else if out == nil {
			from, to := order.Divide(total, int64(len(w.entries)), i)
			if out, err = w.draft.Create(ctx, w.name(int(i)), w.compression); err != nil {
				return err
			}
			lacking = to - from
		}
		if err, lacking = out.Add(payload), lacking-1; lacking == 0 {
			w.entries[i], err = out.Finish(err)
			out, i = nil, i+1
		}
		return err
	})
	if err == nil && i < endShard {
		err = store.ErrChanged
	}
	if out != nil {
		_, err = out.Finish(err)
	}
	return err
}

func (w *splitWriter) cutBySize(ctx context.Context, next func() ([]byte, error)) (err error) {
	series := spill.Series{Draft: w.draft, Name: w.input.Split, Compression: w.compression, Size: w.ShardSize}
	done := w.done.Batch()
	defer done.Flush()
	w.entries, err = series.Write(ctx, func() ([]byte, error) {
		payload, err := next()
		if err == nil {
			done.AddOne()
		}
		return payload, err
	})
	return err
}

func (w *splitWriter) shuffle(ctx context.Context, all records) error {
	sorter := spill.Sorter{Store: w.Store, Prefix: w.draft.Scratch("pile"), Limit: w.Memory}
	defer sorter.Close()
	var total int64
	err := all(func(payload []byte) error {
		total++
		return sorter.Add(ctx, mix.Pair(w.Seed, uint64(total)), payload)
	})
	if err != nil {
		return err
	}
	next := func() ([]byte, error) {
		_, payload, err := sorter.Next(ctx)
		return payload, err
	}
	if w.ShardSize > 0 {
		return w.cutBySize(ctx, next)
	}
	w.entries = make([]shard.Entry, min(int64(cmp.Or(w.Shards, len(w.input.Shards))), total))
	return w.cutEvenly(ctx, func(add func([]byte) error) error {
		for range total {
			if payload, err := next(); err != nil {
				return err
			} else if err := add(payload); err != nil {
				return err
			}
		}
		return nil
	}, total, 0, int64(len(w.entries)))
}

// counted reports progress as the records pass.
func (j *job) counted(all records) records {
	return func(add func([]byte) error) error {
		done := j.done.Batch()
		defer done.Flush()
		return all(func(payload []byte) error {
			done.AddOne()
			return add(payload)
		})
	}
}
