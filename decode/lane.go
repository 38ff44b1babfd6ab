package decode

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/tfshard/tfshard/internal/order"
	"github.com/tfshard/tfshard/shard"
)

// lane streams one span of a shard. Until it is started it gives only record
// numbers, which is how a resume replays the order without I/O.
type lane struct {
	order.Span // From moves on as records are taken.
	reader     *laneReader
	chunk      *chunk
	taken      int // Of the chunk's items.
}

// laneReader fills one chunk while the other is being used.
type laneReader struct {
	loader      *Loader
	cursor      shard.Cursor
	chunks      [2]chunk
	empty, full chan *chunk
	stopped     chan struct{}
	cancel      context.CancelFunc
	ctx         context.Context
}

type chunk struct {
	items []item
	end   error // What follows the items, if anything: io.EOF or a failure.
}

// Next implements order.Stream.
func (l *lane) Next(into *item) (bool, error) {
	if l.From == l.To && l.reader == nil {
		return false, nil
	}
	if l.reader == nil {
		into.number(l.Shard, l.From)
		l.From++
		return true, nil
	}
	for l.chunk == nil || l.taken == len(l.chunk.items) {
		if err := l.nextChunk(); errors.Is(err, io.EOF) {
			l.stop()
			return false, nil
		} else if err != nil {
			return false, err
		}
	}
	*into, l.chunk.items[l.taken] = l.chunk.items[l.taken], *into
	l.taken++
	l.From++
	return true, nil
}

func (l *lane) nextChunk() error {
	if l.chunk != nil {
		if l.chunk.end != nil {
			return l.chunk.end
		}
		l.reader.empty <- l.chunk
	}
	select {
	case l.chunk = <-l.reader.full:
		l.taken = 0
		return nil
	case <-l.reader.ctx.Done():
		return l.reader.ctx.Err()
	}
}

// start begins reading from where the lane stands, unless it has begun or ended.
func (l *lane) start(ctx context.Context, loader *Loader) {
	if l.reader != nil || l.From == l.To {
		return
	}
	r := loader.readers.Get()
	r.loader, r.empty, r.full, r.stopped = loader, make(chan *chunk, len(r.chunks)), make(chan *chunk, len(r.chunks)), make(chan struct{})
	r.ctx, r.cancel = context.WithCancel(ctx)
	for i := range r.chunks {
		r.empty <- &r.chunks[i]
	}
	l.reader = r
	go r.run(l.Span)
}

// stop ends the lane, and returns once its goroutine has.
func (l *lane) stop() {
	if r := l.reader; r != nil {
		r.cancel()
		<-r.stopped
		r.loader.readers.Put(r)
	}
	l.reader, l.chunk, l.To = nil, nil, l.From
}

func (r *laneReader) run(span order.Span) {
	defer close(r.stopped)
	defer r.cursor.Close()
	err := r.cursor.Range(r.ctx, r.loader.set.Shards[span.Shard], span.From, span.To)
	for {
		select {
		case <-r.ctx.Done():
			return
		case next := <-r.empty:
			if next.items = next.items[:0]; err == nil {
				err = r.fill(next, span.Shard)
			}
			next.end = err
			if r.full <- next; err != nil {
				return
			}
		}
	}
}

func (r *laneReader) fill(c *chunk, shard int) error {
	const maxItems, maxBytes = 1024, 256 << 10
	defer r.loader.stats.reading.since(time.Now())
	c.items = slices.Grow(c.items, maxItems)
	for size := 0; size < maxBytes && len(c.items) < maxItems; {
		it := &c.items[:len(c.items)+1][len(c.items)]
		if err := r.loader.readItem(&r.cursor, shard, it); err != nil {
			return err
		}
		c.items, size = c.items[:len(c.items)+1], size+len(it.payload)
	}
	return nil
}

// readItem loads a cursor's next record. A damaged payload is that item's fault alone.
func (l *Loader) readItem(cursor *shard.Cursor, shard int, it *item) error {
	place := cursor.Position()
	payload, err := cursor.Next()
	if err != nil && (errors.Is(err, io.EOF) || !cursor.Recover()) {
		return err
	}
	it.shard, it.record, it.offset = int32(shard), place.Record, place.Offset
	it.loaded, it.payload, it.damage = true, l.buffers.Copy(it.payload, payload), err
	return nil
}
