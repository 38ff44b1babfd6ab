package decode

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/tfshard/tfshard/internal/dataset/order"
	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/internal/records/fetch"
	"github.com/tfshard/tfshard/shard"
)

// interleaved is how many shards feed the shuffle buffer at once. Changing it changes every order.
const interleaved = 16

// streamer makes feeds that read shards from end to end, which suits any compression and any disk.
type streamer struct {
	options  *Options
	input    *shardInput
	cache    *pixelCache // Nil if there is none.
	selected *selection  // Nil where all records are read.
	tooLarge bool        // The records would not fit in memory, so feeds give only their numbers.
	looked   sync.Once
	expands  bool // Expanding the shards is most of the work. It is set by looked.
	slots    pool.FreeList[[]item]
}

// streamFeed interleaves a rank's spans of shards, and shuffles them through a buffer.
type streamFeed struct {
	input  *shardInput
	lanes  []lane
	opened int // How many lanes the interleave has opened.
	pace       // While it is zero, all lanes give only record numbers.
	stream order.Stream[item]
	finish func()
}

// newFeed returns the feed of an epoch, less the first records, of which used are already delivered.
// The caller must close it, after an error too.
func (s *streamer) newFeed(ctx context.Context, starts []int64, epoch int, used int64) (feed, error) {
	numbersOnly := s.tooLarge || s.prefersNumbers(ctx, starts != nil)
	if numbersOnly && starts == nil {
		starts, _ = s.input.starts(ctx) // It has succeeded before, and is remembered.
	}
	f := &streamFeed{input: s.input, lanes: s.lanes(starts, epoch), finish: func() {}}
	interleave := &order.Interleave[item]{Width: 1, Count: len(f.lanes), Open: func(i int) order.Stream[item] {
		f.opened = i + 1
		f.startLanes(ctx, i)
		return &f.lanes[i]
	}}
	var buffer *order.Buffer[item]
	f.stream = interleave
	if s.options.Shuffle == ShuffleBuffer {
		interleave.Width = interleaved
		buffer = order.NewBuffer(f.stream, s.options.bufferCapacity(), s.options.seedFor(epoch, bufferSeed), *s.slots.Get())
		f.stream, f.finish = buffer, func() { s.slots.Put(new(buffer.Spare())) }
	}
	for passed := new(item); used > 0; used-- {
		_, _ = f.stream.Next(passed) // No lane is reading yet, so this cannot fail.
	}
	if numbersOnly {
		return f, nil
	}
	f.pace = s.pace(ctx, min(interleave.Width, len(f.lanes)))
	f.startLanes(ctx, 0)
	if buffer == nil || len(buffer.Held()) == 0 {
		return f, nil
	}
	return f, s.refill(ctx, buffer.Held(), starts[len(starts)-1])
}

// lanes plans the rank's spans. With one rank and no resume, that needs no counts.
func (s *streamer) lanes(starts []int64, epoch int) (lanes []lane) {
	o := s.options
	seed, shuffle := o.seedFor(epoch, orderSeed), o.Shuffle == ShuffleBuffer
	if starts == nil {
		for _, i := range order.Shards(len(s.input.set.Shards), shuffle, seed) {
			lanes = append(lanes, lane{Span: order.Span{Shard: i, To: shard.End}})
		}
		return lanes
	}
	for _, span := range order.RankSpans(starts, shuffle, seed, int64(o.Rank), int64(o.World)) {
		lanes = append(lanes, lane{Span: span, selected: s.selected})
	}
	return lanes
}

// refill fetches the records that a resume left in the buffer as numbers, except those that are quick to fetch one by one.
func (s *streamer) refill(ctx context.Context, held []item, total int64) error {
	byShard := make([][]*item, len(s.input.set.Shards))
	for i := range held {
		byShard[held[i].shard] = append(byShard[held[i].shard], &held[i])
	}
	var wanted []*item
	var sources []fetch.Source
	for i, items := range byShard {
		if len(items) == 0 {
			continue
		}
		picks := fetch.Picks{Shard: s.input.set.Shards[i], Tolerant: true}
		seekable, err := picks.Shard.Seekable(ctx)
		if err != nil {
			return err
		} else if seekable && s.input.remoteBytes == 0 {
			continue
		}
		slices.SortFunc(items, func(a, b *item) int { return cmp.Compare(a.Place.Record, b.Place.Record) })
		for _, it := range items {
			if n := it.Place.Record; seekable {
				sources = append(sources, fetch.Span{Shard: picks.Shard, From: n, To: n + 1, Tolerant: true})
			} else {
				picks.Numbers = append(picks.Numbers, n)
			}
		}
		wanted, sources = append(wanted, items...), append(sources, picks)
	}
	readers := interleaved
	if s.input.remoteBytes > 0 {
		readers = s.options.lookAhead(s.input.remoteBytes, total).requests()
	}
	records := s.input.fetcher.Stream(ctx, readers, readers, fetch.Of(sources...))
	defer records.Close()
	for _, it := range wanted {
		if err := records.Next(&it.Record); err != nil {
			return err
		}
		it.loaded = true
	}
	return nil
}

// startLanes starts the open lanes from number first on, and those that will open next.
func (f *streamFeed) startLanes(ctx context.Context, first int) {
	for i := first; f.early > 0 && i < min(f.opened+f.early, len(f.lanes)); i++ {
		if l := &f.lanes[i]; l.records == nil && l.From != l.To {
			l.pieces = fetch.Cut(l.rest(f.input.set.Shards[l.Shard]), f.readers > 1)
			l.records = f.input.fetcher.Stream(ctx, f.readers, f.runs, l.pieces.All(ctx))
		}
	}
}

func (f *streamFeed) next(_ int64, into *item) (bool, error) { return f.stream.Next(into) }

func (f *streamFeed) close() {
	for i := range f.lanes {
		f.lanes[i].stop()
	}
	f.finish()
}

// lane gives the records of one span. Until it is started it gives only their numbers,
// which is how a resume replays the order without reading.
type lane struct {
	order.Span            // From moves on as numbers are taken.
	selected   *selection // If it is set, the span counts only its records.
	pieces     *fetch.Pieces
	records    *fetch.Stream
}

// rest returns the records that the lane has yet to give, of which there must be some.
func (l *lane) rest(from *shard.Shard) fetch.Span {
	span := fetch.Span{Shard: from, From: l.From, To: l.To, Tolerant: true}
	if selected, left := l.selected, l.Span; selected != nil {
		span.From, span.To = selected.record(l.Shard, l.From), selected.record(l.Shard, l.To-1)+1
		span.Want = func(n int64) bool {
			wanted := left.From < left.To && selected.record(left.Shard, left.From) == n
			if wanted {
				left.From++
			}
			return wanted
		}
	}
	return span
}

// Next implements order.Stream.
func (l *lane) Next(into *item) (bool, error) {
	if l.records == nil {
		if l.From == l.To {
			return false, nil
		}
		into.setNumber(l.Shard, l.selected.record(l.Shard, l.From))
		l.From++
		return true, nil
	}
	err := l.records.Next(&into.Record)
	into.shard, into.loaded = int32(l.Shard), true
	if err != nil && errors.Is(err, io.EOF) {
		l.stop()
		return false, l.pieces.Compare()
	}
	return err == nil, err
}

func (l *lane) stop() {
	if l.records != nil {
		l.records.Close()
	}
	l.records, l.To = nil, l.From
}
