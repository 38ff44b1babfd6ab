package decode

import (
	"cmp"
	"context"
	"slices"

	"github.com/tfshard/tfshard/internal/mix"
	"github.com/tfshard/tfshard/internal/order"
	"github.com/tfshard/tfshard/shard"
)

// feed gives one rank its records of one epoch.
type feed interface {
	// next gives the record at a position of the epoch, or false at the end.
	// It is asked for this rank's positions, in order.
	next(position int64, into *item) (bool, error)
	// close returns once all goroutines have stopped and all files are closed.
	close()
}

// The epoch's seed is split into one for each of these uses.
const (
	orderSeed = iota
	bufferSeed
	bucketSeed
	sampleSeed
)

func (l *Loader) seed(epoch int, use uint64) uint64 {
	return mix.Pair(mix.Pair(l.options.Seed, uint64(epoch)), use)
}

// numberFeed picks record numbers, and leaves the reading to the workers.
type numberFeed struct {
	starts   []int64
	numberAt func(position int64) int64
}

func (l *Loader) newNumberFeed(epoch int) feed {
	if l.options.Shuffle == ShuffleNone {
		return numberFeed{l.starts, func(position int64) int64 { return position }}
	}
	return numberFeed{l.starts, order.Permutation{N: l.starts[len(l.starts)-1], Seed: l.seed(epoch, orderSeed)}.At}
}

func (f numberFeed) next(position int64, into *item) (bool, error) {
	if position >= f.starts[len(f.starts)-1] {
		return false, nil
	}
	n := f.numberAt(position)
	i, _ := shard.Locate(f.starts, n)
	into.number(i, n-f.starts[i])
	return true, nil
}

func (numberFeed) close() {}

// interleaved is how many shards feed the buffer at once. Changing it changes every order.
const interleaved = 16

// streamFeed reads shards from end to end, which any compression and any disk does well.
type streamFeed struct {
	loader *Loader
	lanes  []lane
	opened int  // The lanes that the interleave has reached.
	live   bool // Lanes read. Until then they give numbers.
	buffer *order.Buffer[item]
	stream order.Stream[item]
}

// newStreamFeed returns a feed that has already given its first used records.
func (l *Loader) newStreamFeed(ctx context.Context, epoch int, used int64) (feed, error) {
	shuffle := l.options.Shuffle == ShuffleBuffer
	starts := l.startsIfByNumber(ctx)
	numbersOnly := starts != nil
	if !numbersOnly {
		starts = l.starts
	}
	f := &streamFeed{loader: l, lanes: l.lanes(starts, epoch, shuffle)}
	interleave := &order.Interleave[item]{Width: 1, Count: len(f.lanes), Open: func(i int) order.Stream[item] {
		f.opened = i + 1
		f.startLanes(ctx, i)
		return &f.lanes[i]
	}}
	f.stream = interleave
	if shuffle {
		spare := l.slots.Get()
		interleave.Width = interleaved
		f.buffer = order.NewBuffer(f.stream, l.options.bufferCapacity(), l.seed(epoch, bufferSeed), *spare)
		f.stream = f.buffer
	}
	for passed := new(item); used > 0; used-- {
		_, _ = f.stream.Next(passed) // Numbers alone cannot fail.
	}
	f.live = !numbersOnly
	f.startLanes(ctx, 0)
	return f, f.loadBuffer(ctx)
}

// lanes plans the rank's spans. With one rank and no resume, that needs no counts.
func (l *Loader) lanes(starts []int64, epoch int, shuffle bool) (lanes []lane) {
	seed := l.seed(epoch, orderSeed)
	if starts == nil {
		for _, i := range order.Shards(len(l.set.Shards), shuffle, seed) {
			lanes = append(lanes, lane{Span: order.Span{Shard: i, To: shard.End}})
		}
		return lanes
	}
	for _, span := range order.RankSpans(starts, shuffle, seed, int64(l.options.Rank), int64(l.options.World)) {
		lanes = append(lanes, lane{Span: span})
	}
	return lanes
}

// startLanes starts the open lanes from number first on, and the one that will open next.
// Shards of one size all end together, so in a remote store each open lane's successor is started.
func (f *streamFeed) startLanes(ctx context.Context, first int) {
	ahead := 1
	if f.buffer != nil && f.loader.remoteBytes > 0 {
		ahead = interleaved
	}
	for i := first; f.live && i < f.opened+ahead && i < len(f.lanes); i++ {
		f.lanes[i].start(ctx, f.loader)
	}
}

// loadBuffer reads the records that a replay left in the buffer as numbers, where
// their shard is not seekable. Fetched one by one, each would cost a pass over it.
func (f *streamFeed) loadBuffer(ctx context.Context) error {
	if f.buffer == nil {
		return nil
	}
	if f.loader.remoteBytes > 0 {
		if err := f.loader.loadSeekable(ctx, f.buffer.Held()); err != nil {
			return err
		}
	}
	var wanted []*item
	for i := range f.buffer.Held() {
		it := &f.buffer.Held()[i]
		if seekable, err := f.loader.set.Shards[it.shard].Seekable(ctx); err != nil {
			return err
		} else if !seekable {
			wanted = append(wanted, it)
		}
	}
	slices.SortFunc(wanted, func(a, b *item) int { return cmp.Or(cmp.Compare(a.shard, b.shard), cmp.Compare(a.record, b.record)) })
	var cursor shard.Cursor
	defer cursor.Close()
	for i, it := range wanted {
		var err error
		if i == 0 || it.shard != wanted[i-1].shard {
			err = cursor.Start(ctx, f.loader.set.Shards[it.shard])
		}
		for err == nil && cursor.Position().Record < it.record {
			err = cursor.Skip()
		}
		if err == nil {
			err = f.loader.readItem(&cursor, int(it.shard), it)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *streamFeed) next(_ int64, into *item) (bool, error) { return f.stream.Next(into) }

func (f *streamFeed) close() {
	for i := range f.lanes {
		f.lanes[i].stop()
	}
	if f.buffer != nil {
		f.loader.slots.Put(new(f.buffer.Spare()))
	}
}
