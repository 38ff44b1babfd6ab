package decode

import (
	"context"
	"errors"
	"iter"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tfshard/tfshard/internal/pool"
)

// job is a batch in the making.
type job struct {
	items []item
	next  place // Where the run goes on after it.

	// The batch is taken when work on it begins, so that a quick consumer keeps reusing the same two.
	batch      *Batch
	begin      sync.Once
	unfinished atomic.Int32 // Parts. The worker that finishes the last assembles the batch.
	err        error
}

// task is one part of a job, for one worker. With no job it marks the end of an epoch.
type task struct {
	job  *job
	part int
	last bool
}

// run is the goroutines and memory behind one loop over batches.
type run struct {
	*Loader
	workers []*worker
	enqueue func(task) error
	bucket  []measured

	began    time.Time
	pending  atomic.Int64 // Tasks that are submitted and not yet done.
	lastDone atomic.Int64 // When one was last done, as a time.Duration since began.
}

// maxTasks keeps the queue of a huge batch small.
const maxTasks = 1 << 14

var errLoopLeft = errors.New("the loop was left")

// deliver turns the jobs that produce submits into batches.
func (l *Loader) deliver(ctx context.Context, produce func(context.Context, *run) error) iter.Seq2[*Batch, error] {
	return func(yield func(*Batch, error) bool) {
		r := &run{Loader: l, began: time.Now()}
		for range l.options.Workers + 1 {
			r.workers = append(r.workers, l.newWorker())
		}
		defer r.close(ctx)
		asked := r.began
		err := pool.Ordered[task]{
			Workers: l.options.Workers,
			Ahead:   max(min((l.options.Prefetch+1)*l.partsOf(l.options.BatchSize), maxTasks), 2*l.options.Workers),
			Produce: func(ctx context.Context, submit func(task) error) error {
				r.enqueue = submit
				return produce(ctx, r)
			},
			Work: r.work,
			Consume: func(t task) error {
				if t.job == nil {
					l.syncCache(ctx)
				} else if t.last {
					l.stats.waitingForInput.since(asked)
					defer func() { asked = time.Now() }()
					return r.hand(t.job, yield)
				}
				return nil
			},
		}.Run(ctx)
		if err != nil && !errors.Is(err, errLoopLeft) {
			yield(nil, err)
		}
	}
}

// submit hands a job's parts to the workers.
func (r *run) submit(j *job) error {
	parts := r.partsOf(len(j.items))
	j.begin, j.err = sync.Once{}, nil
	j.unfinished.Store(int32(parts))
	for part := range parts {
		if err := r.enqueue(task{job: j, part: part, last: part == parts-1}); err != nil {
			return err
		}
		r.pending.Add(1)
	}
	return nil
}

func (r *run) work(ctx context.Context, worker int, t task) {
	if t.job == nil {
		return
	}
	w, start := r.workers[worker], time.Now()
	w.fetching = 0
	t.job.begin.Do(func() { t.job.batch = r.newBatch(t.job) })
	w.fill(ctx, t.job, t.part)
	if t.job.unfinished.Add(-1) == 0 {
		t.job.err = r.assemble(t.job.batch)
	}
	r.stats.decoding.add(time.Since(start) - w.fetching)
	r.lastDone.Store(int64(time.Since(r.began)))
	r.pending.Add(-1)
}

// hand gives a finished job's batch to the loop.
func (r *run) hand(j *job, yield func(*Batch, error) bool) error {
	batch, err := j.batch, j.err
	j.batch = nil
	r.spareJobs.Put(j)
	if err != nil {
		return err
	}
	r.stats.batches.Add(1)
	r.stats.samples.Add(int64(batch.Len()))
	r.stats.skipped.Add(int64(len(batch.Skipped)))

	handed := time.Since(r.began)
	if !yield(batch, nil) {
		return errLoopLeft
	}
	if r.pending.Load() <= 0 {
		r.stats.waitingForConsumer.add(time.Since(r.began) - max(handed, time.Duration(r.lastDone.Load())))
	}
	return nil
}

func (r *run) close(ctx context.Context) {
	for _, w := range r.workers {
		w.close()
	}
	r.syncCache(context.WithoutCancel(ctx))
}
