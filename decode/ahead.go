package decode

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tfshard/tfshard/internal/jobs/budget"
	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/store"
)

// aheadMemory returns the bytes of records that may wait for the workers.
func (o *Options) aheadMemory() int64 { return min(o.Memory/4, mostHeld()/2) }

// lookAhead is a stage for remote stores. It lets the order run far ahead of the workers, across the ends of epochs, and
// fetches the items that are only numbers. Elsewhere each worker fetches a sample just before it decodes it.
//
// Jobs are gathered into windows. A window's items are sorted by their place, and near ones share a request.
type lookAhead struct {
	memory     int64 // For the records that wait.
	recordSize int64 // The mean, or 0 where streams load every item.
}

// lookAhead returns the stage for so many samples, which have so many bytes in all.
func (o *Options) lookAhead(bytes, samples int64) *lookAhead {
	return &lookAhead{memory: o.aheadMemory(), recordSize: bytes/max(samples, 1) + 1}
}

// request is items that lie near each other in one shard, in rising order.
type request struct {
	items []*item
	err   error
	// The last request of a window has no items. It passes on the window's jobs, and gives back their memory.
	jobs  []*job
	bytes int64
}

// requests returns how many to have in flight. Each has a buffer for its answer, and a cursor with another.
func (a *lookAhead) requests() int {
	const least, most, cursor = 8, 512, 256 << 10
	if a.recordSize == 0 {
		return 1
	}
	return budget.Requests(int(min(max(a.memory/(cursor+2*a.recordSize), least), most)))
}

// fetched returns the stage. A nil lookAhead adds none.
func (a *lookAhead) fetched(jobs stage, in input) stage {
	if a == nil {
		return jobs
	}
	return func(ctx context.Context, emit func(*job) error) error {
		const queued = 1 << 12
		room, readers := budget.New(a.memory), make([]reader, a.requests())
		for i := range readers {
			readers[i] = in.newReader()
			defer readers[i].close()
		}
		var failure error
		return pool.Ordered[*request]{
			Workers: len(readers),
			Ahead:   queued,
			Produce: func(ctx context.Context, submit func(*request) error) error {
				w := window{lookAhead: a, input: in, room: room, submit: submit}
				err := jobs(ctx, func(j *job) error { return w.add(ctx, j) })
				return cmp.Or(w.send(ctx), err)
			},
			Work: func(ctx context.Context, worker int, r *request) {
				for i := 0; i < len(r.items) && r.err == nil; i++ {
					r.items[i].reach = int32(r.items[len(r.items)-1].Place.Record - r.items[i].Place.Record)
					r.err = readers[worker].fetch(ctx, r.items[i])
					r.items[i].loaded = r.err == nil
				}
			},
			Consume: func(r *request) error {
				// A failure comes after the jobs that it spares, unless all other requests would be slow to fail too.
				if failure = cmp.Or(failure, r.err); errors.Is(r.err, store.ErrUnavailable) {
					return r.err
				} else if r.items != nil {
					return nil
				}
				defer room.Give(r.bytes)
				for i := 0; i < len(r.jobs) && (failure == nil || allLoaded(r.jobs[i].items)); i++ {
					if err := emit(r.jobs[i]); err != nil {
						return err
					}
				}
				return failure
			},
		}.Run(ctx)
	}
}

func allLoaded(items []item) bool {
	return !slices.ContainsFunc(items, func(it item) bool { return !it.loaded || !allLoaded(it.partners) })
}

// window is the jobs whose requests are planned together.
type window struct {
	*lookAhead
	input  input
	room   *budget.Budget
	submit func(*request) error

	jobs        []*job
	wanted      []*item
	bytes, sent int64 // Of this window, and of all before it.
}

// add takes a job. Windows start small, so that the first batch comes soon, and grow to an eighth of the memory.
func (w *window) add(ctx context.Context, j *job) error {
	w.jobs = append(w.jobs, j)
	w.note(j.items)
	if len(w.wanted) > 0 && len(j.items) > 0 && w.bytes < min(w.sent, w.memory/8) {
		return nil
	}
	return w.send(ctx)
}

func (w *window) note(items []item) {
	const overhead = 256 // Of an item.
	for i := range items {
		it := &items[i]
		if w.bytes += overhead + int64(cap(it.Payload)); !it.loaded && w.recordSize > 0 {
			w.wanted, w.bytes = append(w.wanted, it), w.bytes+w.recordSize
		}
		w.note(it.partners)
	}
}

// send waits for room, submits the window's requests, and starts a new window.
func (w *window) send(ctx context.Context) error {
	last, wanted := &request{jobs: w.jobs, bytes: w.bytes}, w.wanted
	w.jobs, w.wanted, w.bytes, w.sent = nil, nil, 0, w.sent+w.bytes
	err := w.room.Take(ctx, last.bytes)
	slices.SortFunc(wanted, func(a, b *item) int {
		return cmp.Or(cmp.Compare(a.shard, b.shard), cmp.Compare(a.Place.Record, b.Place.Record))
	})
	for len(wanted) > 0 && err == nil {
		n := w.near(wanted)
		err, wanted = w.submit(&request{items: wanted[:n]}), wanted[n:]
	}
	if err != nil {
		return err
	}
	return w.submit(last)
}

// near returns how many of the first items should share a request. Reading through a short gap costs less than asking again.
func (w *window) near(items []*item) (n int) {
	const widestGap, longest = 64 << 10, 256 << 10
	first := items[0]
	for n = 1; n < len(items) && items[n].shard == first.shard && w.input.shardAt(int(first.shard)) != nil; n++ {
		gap, length := items[n].Place.Record-items[n-1].Place.Record-1, items[n].Place.Record-first.Place.Record
		if gap < 0 || gap*w.recordSize > widestGap || length*w.recordSize > longest {
			break
		}
	}
	return n
}
