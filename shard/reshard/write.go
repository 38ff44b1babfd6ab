package reshard

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/tfshard/tfshard/internal/fetch"
	"github.com/tfshard/tfshard/internal/mix"
	"github.com/tfshard/tfshard/internal/order"
	"github.com/tfshard/tfshard/internal/pool"
	"github.com/tfshard/tfshard/internal/setfile"
	"github.com/tfshard/tfshard/internal/spill"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/store"
)

// payloads returns the next payload, which is valid until its next call, or io.EOF.
type payloads = func() ([]byte, error)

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
	switch {
	case j.Shuffle:
		err = w.shuffle(ctx)
	case j.ShardSize > 0:
		next, stop := w.read(ctx, fetch.Whole(input.Shards...))
		defer stop()
		err = w.cutBySize(ctx, next)
	case j.Shards > 0:
		err = w.cutByCount(ctx)
	default:
		err = w.copyEach(ctx)
	}
	return w.entries, err
}

// read starts reading spans, ahead of the calls to next.
func (j *job) read(ctx context.Context, spans []fetch.Span) (next payloads, stop func()) {
	stream, current := j.fetcher.Stream(ctx, 1, fetch.Of(spans...)), new(fetch.Record)
	return func() ([]byte, error) {
		err := stream.Next(current)
		return current.Payload, err
	}, stream.Close
}

// copyEach makes one new shard of each old one, so it needs no counts.
func (w *splitWriter) copyEach(ctx context.Context) error {
	spans := fetch.Whole(w.input.Shards...)
	w.entries = make([]shard.Entry, len(spans))
	return pool.Each(ctx, w.Workers, len(spans), func(ctx context.Context, _, i int) error {
		return w.write(ctx, i, func(add func([]byte) error) error {
			return spans[i].Walk(ctx, func(r fetch.Record) error { return add(r.Payload) })
		})
	})
}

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
		spans, surplus := w.spansOf(starts, from, to)
		next, stop := w.read(ctx, spans)
		defer stop()
		for range surplus {
			if _, err := next(); err != nil {
				return unexpectedEnd(err)
			}
		}
		if err := w.writeEven(ctx, next, total, firstShard, endShard); err != nil {
			return err
		}
		if _, err := next(); !errors.Is(err, io.EOF) { // A shard's count and checksum are compared at its end.
			return cmp.Or(err, store.ErrChanged)
		}
		return nil
	})
}

// spansOf returns spans that hold the split's records from up to to, after a surplus of others.
// Whoever reads a shard's end reads it from its start, since only then can its checksum be compared.
func (w *splitWriter) spansOf(starts []int64, from, to int64) (spans []fetch.Span, surplus int64) {
	first, _ := order.Locate(starts, from)
	last, _ := order.Locate(starts, to-1)
	spans, surplus = fetch.Whole(w.input.Shards[first:last+1]...), from-starts[first]
	if to < starts[last+1] {
		spans[last-first].To = to - starts[last]
	}
	if to < starts[first+1] {
		spans[0].From, surplus = surplus, 0
	}
	return spans, surplus
}

// writeEven writes some of the shards that share a total of records evenly.
func (w *splitWriter) writeEven(ctx context.Context, next payloads, total, firstShard, endShard int64) (err error) {
	for i := firstShard; i < endShard && err == nil; i++ {
		from, to := order.Divide(total, int64(len(w.entries)), i)
		err = w.write(ctx, int(i), func(add func([]byte) error) error {
			for range to - from {
				if payload, err := next(); err != nil {
					return unexpectedEnd(err)
				} else if err := add(payload); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return err
}

// unexpectedEnd explains an io.EOF before a record that was counted.
func unexpectedEnd(err error) error {
	if errors.Is(err, io.EOF) {
		return store.ErrChanged
	}
	return err
}

func (w *splitWriter) cutBySize(ctx context.Context, next payloads) (err error) {
	done := w.done.Batched()
	defer done.Flush()
	series := spill.Series{Draft: w.draft, Name: w.input.Split, Compression: w.compression, Size: w.ShardSize}
	w.entries, err = series.Write(ctx, func() ([]byte, error) {
		payload, err := next()
		if err == nil {
			done.Add()
		}
		return payload, err
	})
	return err
}

func (w *splitWriter) shuffle(ctx context.Context) error {
	sorter := spill.Sorter{Store: w.Store, Prefix: w.draft.Scratch("pile"), Limit: w.Memory}
	defer sorter.Close()
	var total int64
	for _, span := range fetch.Whole(w.input.Shards...) {
		err := span.Walk(ctx, func(r fetch.Record) error {
			total++
			return sorter.Add(ctx, mix.Pair(w.Seed, uint64(total)), r.Payload)
		})
		if err != nil {
			return err
		}
	}
	next := func() ([]byte, error) {
		_, payload, err := sorter.Next(ctx)
		return payload, err
	}
	if w.ShardSize > 0 {
		return w.cutBySize(ctx, next)
	}
	shards := min(int64(cmp.Or(w.Shards, len(w.input.Shards))), total)
	w.entries = make([]shard.Entry, shards)
	return w.writeEven(ctx, next, total, 0, shards)
}

// write stages shard number i, with the records that fill passes to add.
func (w *splitWriter) write(ctx context.Context, i int, fill func(add func([]byte) error) error) (err error) {
	done := w.done.Batched()
	defer done.Flush()
	name := setfile.ShardName(w.input.Split, i, len(w.entries))
	w.entries[i], err = w.draft.Write(ctx, name, w.compression, func(add func([]byte) error) error {
		return fill(func(payload []byte) error {
			done.Add()
			return add(payload)
		})
	})
	return err
}
