package decode

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/internal/records/fetch"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/sample"
)

// stage passes jobs to emit in order, and stops at emit's first error. Most stages wrap an earlier one.
type stage func(ctx context.Context, emit func(*job) error) error

// job is the samples of one batch, on their way through the stages. A job with no items marks the end of an epoch.
type job struct {
	items       []item
	start, next place // Where the run stands before and after the batch.

	// The batch is taken only when work on it begins, so a quick consumer keeps reusing the same two batches.
	batch      *Batch
	begin      sync.Once
	unfinished atomic.Int32 // How many parts are not done. The worker that finishes the last one joins the batch.
	reserved   int64        // Bytes of the budget, for the batch.
	loose      atomic.Int64 // Bytes of images whose shape is not fixed, which wait to be copied into the batch.
	err        error
}

// spareJobs keeps finished jobs, so that their items and payloads are reused.
type spareJobs struct{ pool.FreeList[job] }

func (s *spareJobs) new(start place) *job {
	j := s.Get()
	*j = job{items: j.items[:0], start: start, next: start}
	return j
}

// item is one sample of a job. Items are swapped and never copied, so each payload has one owner.
type item struct {
	shard  int32
	loaded bool // Otherwise the item is only a number, and has yet to be fetched.
	// labelOnly lets a source fill in just the key and the label, without opening a file.
	labelOnly bool
	draw      uint32 // It tells the repeats of a record in one epoch apart, and is 0 where there can be none.
	reach     int32  // How many records further its reader will go next, so that one request can cover them all.
	fetch.Record
	sample   *sample.Sample // In place of a payload, where the input is not shards.
	aspect   float64        // Width over height, for bucketing.
	partners []item         // The further samples of its mosaic.
}

// setNumber makes the item stand for a record that has not been fetched.
func (it *item) setNumber(shard int, number int64) {
	it.shard, it.loaded, it.draw, it.reach, it.Damage = int32(shard), false, 0, 0, nil
	it.Place = record.Position{Record: number, Offset: problem.Unknown}
}

// part is a run of a job's items, for one worker.
type part struct {
	job      *job
	from, to int
}

func (p part) items() []item { return p.job.items[p.from:p.to] }

func (p part) isLast() bool { return p.to == len(p.job.items) }

// cut passes on a job in parts of up to size items. The end of an epoch is one empty part.
func (j *job) cut(size int, submit func(part) error) error {
	// The job may be reused as soon as its last part is submitted.
	for from, count := 0, len(j.items); from == 0 || from < count; from += size {
		if err := submit(part{j, from, min(from+size, count)}); err != nil {
			return err
		}
	}
	return nil
}

// visitItems returns a stage that calls visit for every item, on several goroutines with a reader each.
func visitItems(jobs stage, in input, workers, partSize int, visit func(context.Context, reader, *item) error) stage {
	type task struct {
		part
		err error
	}
	return func(ctx context.Context, emit func(*job) error) error {
		var tasks pool.FreeList[task]
		readers := make([]reader, workers)
		for i := range readers {
			readers[i] = in.newReader()
			defer readers[i].close()
		}
		return pool.Ordered[*task]{
			Workers: workers,
			Produce: func(ctx context.Context, submit func(*task) error) error {
				submitPart := func(p part) error {
					t := tasks.Get()
					*t = task{part: p}
					return submit(t)
				}
				return jobs(ctx, func(j *job) error { return j.cut(partSize, submitPart) })
			},
			Work: func(ctx context.Context, worker int, t *task) {
				for i := t.from; i < t.to && t.err == nil; i++ {
					t.err = visit(ctx, readers[worker], &t.job.items[i])
				}
			},
			Consume: func(t *task) error {
				defer tasks.Put(t)
				if t.err != nil || !t.isLast() {
					return t.err
				}
				return emit(t.job)
			},
		}.Run(ctx)
	}
}
