package reshard

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"

	"github.com/tfshard/tfshard/internal/order"
	"github.com/tfshard/tfshard/internal/pool"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
)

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
	} else if w.compression, err = compressionOf(ctx, input.Shards[0]); err != nil {
		return nil, err
	}
	switch {
	case j.Shuffle:
		err = w.shuffle(ctx)
	case j.ShardSize > 0:
		all := reader{ctx: ctx, waiting: input.Shards}
		defer all.Close()
		err = w.cutBySize(ctx, all.next)
	case j.Shards > 0:
		err = w.cutByCount(ctx)
	default:
		err = w.copyEach(ctx)
	}
	return w.entries, err
}

// copyEach makes one shard of each, so it needs no counts.
func (w *splitWriter) copyEach(ctx context.Context) error {
	w.entries = make([]shard.Entry, len(w.input.Shards))
	return pool.Each(ctx, w.Workers, len(w.entries), func(ctx context.Context, _, i int) error {
		one := reader{ctx: ctx, waiting: w.input.Shards[i : i+1]}
		defer one.Close()
		return w.write(ctx, i, one.next, math.MaxInt64)
	})
}

// cutByCount gives each worker a run of the new shards, so that it finds its place in the input only once.
func (w *splitWriter) cutByCount(ctx context.Context) error {
	starts, err := w.input.Starts(ctx)
	if err != nil {
		return err
	}
	total := starts[len(starts)-1]
	shards := min(int64(w.Shards), total)
	w.entries = make([]shard.Entry, shards)
	runs := min(int64(w.Workers), shards)
	return pool.Each(ctx, w.Workers, int(runs), func(ctx context.Context, _, run int) error {
		firstShard, endShard := order.Divide(shards, runs, int64(run))
		from, _ := order.Divide(total, shards, firstShard)
		_, to := order.Divide(total, shards, endShard-1)
		first, _ := shard.Locate(starts, from)
		last, _ := shard.Locate(starts, to-1)

		part := reader{ctx: ctx, waiting: w.input.Shards[first : last+1]}
		defer part.Close()
		err := part.pass(from-starts[first], to >= starts[first+1])
		if err == nil {
			err = w.writeEven(ctx, part.next, total, firstShard, endShard)
		}
		if err == nil && to == starts[last+1] {
			err = part.end()
		}
		return err
	})
}

// writeEven writes some of the shards that share a total of records evenly.
func (w *splitWriter) writeEven(ctx context.Context, next stream, total, firstShard, endShard int64) error {
	for i := firstShard; i < endShard; i++ {
		from, to := order.Divide(total, int64(len(w.entries)), i)
		if err := w.write(ctx, int(i), next, to-from); err != nil {
			return err
		}
		if w.entries[i].Records != to-from {
			return shard.ErrChanged
		}
	}
	return nil
}

// cutBySize fills one shard after another, and names them when it knows how many there are.
func (w *splitWriter) cutBySize(ctx context.Context, next stream) error {
	ahead, err := next()
	for err == nil {
		if len(w.entries) == shard.MaxShards {
			return problem.Optionf("split %s would have over %d shards: choose a larger shard size", w.input.Split, shard.MaxShards)
		}
		size := int64(0)
		whileItFits := func() ([]byte, error) {
			if size > 0 {
				ahead, err = next()
			}
			grown := size + int64(len(ahead)) + record.Overhead
			if err == nil && size > 0 && grown > w.ShardSize {
				return nil, io.EOF
			}
			size = grown
			return ahead, err
		}
		w.entries = append(w.entries, shard.Entry{})
		if err := w.write(ctx, len(w.entries)-1, whileItFits, math.MaxInt64); err != nil {
			return err
		}
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	for i := 0; i < len(w.entries)-1; i++ { // The last has its name already.
		if err := w.draft.Rename(ctx, &w.entries[i], shard.Name(w.input.Split, i, len(w.entries))); err != nil {
			return err
		}
	}
	return nil
}

func (w *splitWriter) shuffle(ctx context.Context) error {
	all := reader{ctx: ctx, waiting: w.input.Shards}
	defer all.Close()
	shuffled := shuffler{ctx: ctx, files: w.Store, stage: w.draft.Stage, limit: w.Memory}
	total, err := shuffled.fill(all.next, w.Seed)
	if err != nil {
		return err
	}
	if w.ShardSize > 0 {
		return w.cutBySize(ctx, shuffled.next)
	}
	shards := min(int64(cmp.Or(w.Shards, len(w.input.Shards))), total)
	w.entries = make([]shard.Entry, shards)
	return w.writeEven(ctx, shuffled.next, total, 0, shards)
}

// write stages shard number i, with the stream's records up to a limit.
func (w *splitWriter) write(ctx context.Context, i int, next stream, limit int64) (err error) {
	const reportEvery = 1024
	name := shard.Name(w.input.Split, i, len(w.entries))
	w.entries[i], err = w.draft.Write(ctx, name, w.compression, func(add func([]byte) error) error {
		for n := int64(1); n <= limit; n++ {
			payload, err := next()
			if err == nil {
				err = add(payload)
			} else if errors.Is(err, io.EOF) {
				return nil
			}
			if err != nil {
				return err
			}
			if n%reportEvery == 0 {
				w.done.Add(reportEvery)
			}
		}
		return nil
	})
	w.done.Add(w.entries[i].Records % reportEvery)
	return err
}
