package decode

import (
	"context"

	"github.com/tfshard/tfshard/internal/pool"
)

// inFlight returns how many of the rank's records to ask a remote store for at once.
// The most is what 5,000 records a second need when an answer takes 50 ms.
func (l *Loader) inFlight() int {
	const least, most, memory = 8, 256, 128 << 20
	return int(min(max(memory/(l.remoteBytes/max(l.starts[len(l.starts)-1], 1)+1), least), most))
}

// load fetches the record of an item that is only a number.
func (l *Loader) load(ctx context.Context, using *fetcher, it *item) error {
	payload, err := l.input.fetch(ctx, using, it)
	it.payload, it.loaded = l.buffers.Copy(it.payload, payload), err == nil
	return err
}

// loadSeekable fetches, many at a time, those of the items whose shards allow it.
func (l *Loader) loadSeekable(ctx context.Context, items []item) error {
	if len(items) == 0 {
		return nil
	}
	fetchers := make([]fetcher, l.inFlight())
	defer closeFetchers(fetchers)
	return pool.Each(ctx, len(fetchers), len(items), func(ctx context.Context, worker, i int) error {
		if seekable, err := l.set.Shards[items[i].shard].Seekable(ctx); !seekable {
			return err
		}
		return l.load(ctx, &fetchers[worker], &items[i])
	})
}

func closeFetchers(fetchers []fetcher) {
	for i := range fetchers {
		fetchers[i].cursor.Close()
	}
}

// remoteFeed gives the records that another feed picks. Left to the workers, there would be one request in flight a core.
type remoteFeed struct {
	ready  chan *remoteItem
	spare  pool.FreeList[remoteItem]
	cancel context.CancelFunc
	err    error // Set before ready is closed.
}

type remoteItem struct {
	item
	err error
}

func (p *producer) newRemoteFeed(ctx context.Context, numbers feed) feed {
	f, fetchers, schedule, position := &remoteFeed{ready: make(chan *remoteItem)}, make([]fetcher, p.inFlight()), p.schedule, p.at.position
	ctx, f.cancel = context.WithCancel(ctx)
	stages := pool.Ordered[*remoteItem]{
		Workers: len(fetchers),
		Produce: func(_ context.Context, submit func(*remoteItem) error) (err error) {
			for step, ok := schedule.Next(position); ok && err == nil; step, ok = schedule.Next(step.End) {
				share := schedule.Share(step, int64(p.options.Rank))
				for at := share.Start; at < share.End && err == nil; at++ {
					it := f.spare.Get()
					_, _ = numbers.next(at, &it.item) // Numbers alone cannot fail.
					err = submit(it)
				}
			}
			return err
		},
		Work: func(ctx context.Context, worker int, it *remoteItem) {
			it.err = p.load(ctx, &fetchers[worker], &it.item)
		},
		Consume: func(it *remoteItem) error {
			if it.err == nil {
				f.ready <- it
				return nil
			}
			return it.err
		},
	}
	go func() {
		defer close(f.ready)
		defer closeFetchers(fetchers)
		f.err = stages.Run(ctx)
	}()
	return f
}

func (f *remoteFeed) next(_ int64, into *item) (bool, error) {
	it, ok := <-f.ready
	if !ok {
		return false, f.err
	}
	*into, it.item = it.item, *into
	f.spare.Put(it)
	return true, nil
}

func (f *remoteFeed) close() {
	f.cancel()
	for it := range f.ready {
		f.spare.Put(it)
	}
}
