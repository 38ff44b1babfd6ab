package decode

import (
	"context"
	"errors"
	"iter"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/transform"
)

// maxParts keeps the queue of a huge batch small.
const maxParts = 1 << 14

var errLoopLeft = errors.New("the loop was left")

// delivery is the goroutines and memory behind one loop over batches.
type delivery struct {
	line    *line
	workers []*worker
	// idle gives out the worker that was used last, whose memory is still in the cache.
	idle pool.FreeList[worker]
	room *room
	// underWay has the jobs that were admitted and are not yet delivered.
	underWay chan *job

	began    time.Time
	asked    time.Time    // When the loop last asked for a batch.
	pending  atomic.Int64 // Parts that are submitted and not yet done.
	lastDone atomic.Int64 // When one was last done, as a time.Duration since began.
}

// deliver is the last stage. It has workers make a batch of each job, and yields the batches in order.
func (l *line) deliver(ctx context.Context, jobs stage) iter.Seq2[*Batch, error] {
	if l.partners != nil {
		jobs = l.partners.added(jobs)
	}
	return func(yield func(*Batch, error) bool) {
		o, workers := l.options, l.options.Workers
		if o.FeaturesOnly && o.Shuffle != ShuffleGlobal && len(o.Derived) == 0 { // No worker ever waits, so more than the cores only cost memory.
			workers = min(workers, runtime.GOMAXPROCS(0))
		}
		ahead := max(min((o.Prefetch+1)*l.partsOf(o.BatchSize), maxParts), 2*workers)
		d := &delivery{line: l, room: newRoom(o.Memory), underWay: make(chan *job, ahead+1), began: time.Now(), asked: time.Now()}
		for i := range workers {
			d.workers = append(d.workers, l.newWorker())
			d.idle.Put(d.workers[i])
		}
		defer d.close(ctx)
		err := pool.Ordered[part]{
			Workers: workers,
			Ahead:   ahead,
			Produce: func(ctx context.Context, submit func(part) error) error {
				return jobs(ctx, func(j *job) error { return d.admit(ctx, j, submit) })
			},
			Work: d.work,
			Consume: func(p part) error {
				if !p.isLast() {
					return nil
				}
				return d.hand(ctx, <-d.underWay, yield)
			},
		}.Run(ctx)
		if err != nil && !errors.Is(err, errLoopLeft) {
			yield(nil, err)
		}
	}
}

// admit hands a job's parts to the workers, once the budget has room for it.
func (d *delivery) admit(ctx context.Context, j *job, submit func(part) error) error {
	if steps := d.line.steps; steps != nil {
		if err := checkBatch(int64(len(j.items)) * int64(steps.imageBytes)); err != nil {
			return err
		}
	}
	if err := d.room.reserve(ctx, j, d.line.released.Load()); err != nil {
		return err
	}
	j.unfinished.Store(int32(d.line.partsOf(len(j.items))))
	d.underWay <- j
	return j.cut(d.line.partSize, func(p part) error {
		defer d.pending.Add(1)
		return submit(p)
	})
}

// work does one part of a job. The first part to start takes a batch, and the last to end finishes it.
func (d *delivery) work(ctx context.Context, _ int, p part) {
	l, j, w, start := d.line, p.job, d.idle.Get(), time.Now()
	defer d.idle.Put(w)
	w.fetching = 0
	if len(j.items) > 0 {
		j.begin.Do(func() { j.batch = l.newBatch(j) })
		rows := l.rowsFor(p)
		rows.err = w.fill(ctx, p, rows)
		w.job = transform.Job{Kept: w.job.Kept} // An idle worker must not keep a dropped batch alive.
		if j.unfinished.Add(-1) == 0 {
			j.err = l.finish(j.batch)
			d.room.learn(j.batch)
		}
	}
	l.stats.reading.add(w.fetching)
	l.stats.decoding.add(time.Since(start) - w.fetching)
	d.lastDone.Store(int64(time.Since(d.began)))
	d.pending.Add(-1)
}

// hand gives a finished job's batch to the loop.
func (d *delivery) hand(ctx context.Context, j *job, yield func(*Batch, error) bool) error {
	batch, err, stats := j.batch, j.err, &d.line.stats
	defer d.room.Give(j.reserved)
	if j.batch = nil; d.line.partners != nil {
		j.dropPartners()
	}
	d.line.jobs.Put(j)
	if batch == nil { // The job marks the end of an epoch.
		d.line.cache.sync(ctx)
		return nil
	} else if err != nil {
		batch.recycle()
		return err
	}
	stats.waitingForInput.add(time.Since(d.asked))
	stats.batches.Add(1)
	stats.samples.Add(int64(batch.Len()))
	stats.skipped.Add(int64(len(batch.Skipped)))

	handed := time.Since(d.began)
	if !yield(batch, nil) {
		return errLoopLeft
	}
	d.asked = time.Now()
	if d.pending.Load() <= 0 { // The workers ran out of work while the loop had the batch.
		stats.waitingForConsumer.add(time.Since(d.began) - max(handed, time.Duration(d.lastDone.Load())))
	}
	return nil
}

// close runs once all goroutines have stopped.
func (d *delivery) close(ctx context.Context) {
	close(d.underWay)
	for j := range d.underWay {
		if j.batch != nil {
			j.batch.recycle()
		}
	}
	for _, w := range d.workers {
		w.close()
	}
	d.line.cache.sync(context.WithoutCancel(ctx))
}

// one returns the batch of a single job.
func (l *line) one(ctx context.Context, j *job) (*Batch, error) {
	for batch, err := range l.deliver(ctx, func(_ context.Context, emit func(*job) error) error { return emit(j) }) {
		return batch, err
	}
	return nil, problem.Optionf("a batch needs at least one sample")
}
