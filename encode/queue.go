package encode

import (
	"cmp"
	"context"
	"slices"

	"github.com/tfshard/tfshard/internal/dataset/order"
	"github.com/tfshard/tfshard/internal/dataset/overlap"
	"github.com/tfshard/tfshard/internal/records/entrypoints"
	"github.com/tfshard/tfshard/internal/records/frame"
	"github.com/tfshard/tfshard/internal/records/spill"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/store"
)

// queueMemory bounds the bytes that one split holds in memory. The rest waits on the stage.
var queueMemory int64 = 32 << 20

// queue holds a Writer's entries for one split. It sorts them by a hash of their keys,
// which shuffles them whatever their order of arrival, and brings repeated keys together.
type queue struct {
	target                  *target
	split                   string
	sorter                  spill.Sorter
	records, bytes, largest int64
}

func newQueue(to *target, split string) *queue {
	return &queue{target: to, split: split, sorter: spill.Sorter{Store: store.OrDefault(to.Store), Prefix: to.draft.Scratch(split), Limit: queueMemory}}
}

func (q *queue) add(ctx context.Context, position uint64, entry []byte) error {
	example, _ := entrypoints.Detach(entry[pictureSize:])
	size := int64(len(example)) + frame.Overhead
	q.records, q.bytes, q.largest = q.records+1, q.bytes+size, max(q.largest, size)
	return q.sorter.Add(ctx, position, entry)
}

// series cuts the queue into shards of like size.
func (q *queue) series() spill.Series {
	to := q.target
	series := spill.Series{Draft: to.draft, Name: to.base.nextSeries(q.split), Compression: to.Compression}
	if shards := min(int64(to.Shards), q.records); shards > 0 {
		series.Records = func(i int) int64 {
			start, end := order.Divide(q.records, shards, int64(i))
			return end - start
		}
	} else {
		series.Size = min(to.ShardSize, q.bytes/((q.bytes-1)/to.ShardSize+1)+q.largest)
	}
	return series
}

// drain turns a queue into staged shards, once the classes have their final ids.
type drain struct {
	*queue
	encoder    *encoder
	vocabulary *vocabulary

	view     proto.View
	sample   sample.Sample
	record   []byte
	position uint64
	keys     []string // Those seen so far at this position, to find repeats.
	copies   problem.List
	table    keyTable // Of the shard that is being written.
}

func (d *drain) stage(ctx context.Context) error {
	d.encoder.checker.SkipPixels = true // Add has decoded them.
	series := d.series()
	defer d.table.clear()
	series.Finished = func(entry *shard.Entry) error {
		defer d.table.clear()
		return d.table.save(ctx, &d.target.draft.Stage, entry)
	}
	entries, err := series.Write(ctx, func(add func(_, _ []byte) error) error {
		return d.sorter.Drain(ctx, func(position uint64, entry []byte) error {
			entry, points := entrypoints.Detach(entry)
			if ctx.Err() != nil || !d.admit(position, entry) {
				return ctx.Err()
			}
			err := add(d.record, points) // It may finish the previous shard, so the row comes after it.
			r := newRow(d.encoder.spec, &d.sample, string(d.sample.Key), pictureIn(entry), d.record)
			d.table.add(&r)
			d.target.guard.addPicture(r.picture, overlap.Place{Split: d.split, Key: r.key})
			return err
		})
	})
	if err != nil {
		return err
	}
	return d.target.addSplit(shard.Split{Name: d.split, Shards: entries}, d.copies)
}

// admit makes the record of an entry. If the sample is left out, it reports why and returns false.
func (d *drain) admit(position uint64, entry []byte) bool {
	to := d.target
	if err := d.rewrite(position, entry[pictureSize:]); err != nil {
		to.report.Problems = append(to.report.Problems, to.faultIn(d.sample.Key, err))
		return false
	}
	if err := to.guard.checkPicture(pictureIn(entry), d.split); err != nil {
		d.copies = append(d.copies, to.faultIn(d.sample.Key, err))
		return false
	}
	return true
}

// rewrite gives an Example its final class ids, and checks it against the final spec.
func (d *drain) rewrite(position uint64, example []byte) (err error) {
	if err := cmp.Or(d.view.Parse(example), d.encoder.mapping.Read(&d.view, &d.sample)); err != nil {
		return err
	}
	if position != d.position {
		d.position, d.keys = position, d.keys[:0]
	} else if slices.Contains(d.keys, string(d.sample.Key)) {
		return errRepeatedKey
	}
	d.keys = append(d.keys, string(d.sample.Key))
	d.vocabulary.renumber(&d.sample)
	if err = d.encoder.checker.Check(d.encoder.spec, &d.sample); err == nil {
		d.record, err = d.encoder.appendRecord(d.record[:0], &d.sample)
	}
	return err
}
