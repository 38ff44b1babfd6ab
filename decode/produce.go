package decode

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/tfshard/tfshard/internal/order"
	"github.com/tfshard/tfshard/problem"
)

var errNoRecords = errors.New("the split has no records")

// schedule returns the steps of an epoch. Where the count is not known, they go on until the feed ends.
func (l *Loader) schedule(starts []int64) order.Schedule {
	schedule := order.Schedule{Samples: math.MaxInt64 / 2, Batch: int64(l.options.BatchSize), World: int64(l.options.World), DropLast: l.options.DropLast}
	if starts != nil {
		schedule.Samples = starts[len(starts)-1]
	}
	return schedule
}

func checkSchedule(schedule order.Schedule, position int64) error {
	if schedule.Samples == 0 {
		return errNoRecords
	}
	if err := schedule.Check(position); err != nil {
		return &problem.OptionError{Err: err}
	}
	return nil
}

// producer cuts one epoch's feed into jobs.
type producer struct {
	*run
	schedule order.Schedule
	feed     feed
	at       place
	pulled   int64 // Records taken from the feed.
	jobs     []*job
}

// produceEpoch submits the batches from a place to the end of its epoch.
func (r *run) produceEpoch(ctx context.Context, from place) (err error) {
	p := producer{run: r, schedule: r.schedule(r.starts), at: from}
	if _, more := p.schedule.Next(from.position); !more {
		return nil
	}
	switch {
	case r.byNumber && r.remoteBytes > 0:
		p.feed = p.newRemoteFeed(ctx, r.newNumberFeed(from.epoch))
	case r.byNumber:
		p.feed = r.newNumberFeed(from.epoch)
	default:
		p.feed, err = r.newStreamFeed(ctx, from.epoch, p.usedByRank())
	}
	defer p.feed.close()
	for more := true; more && err == nil; {
		if more, err = p.pullBucket(); err == nil {
			err = p.submitBucket(ctx)
		}
	}
	switch {
	case err != nil:
		return err
	case r.starts == nil:
		p.schedule.Samples = p.pulled
		return checkSchedule(p.schedule, 0)
	default:
		// A shard's count and checksum are compared when its lane meets the end.
		_, err = p.feed.next(p.schedule.Samples, new(item))
		return err
	}
}

// usedByRank returns how many records this rank took before the producer's place.
func (p *producer) usedByRank() (used int64) {
	for step, ok := p.schedule.Next(0); ok && step.End <= p.at.position; step, ok = p.schedule.Next(step.End) {
		share := p.schedule.Share(step, int64(p.options.Rank))
		used += share.End - share.Start
	}
	return used
}

// pullBucket fills the next Options.Bucket jobs, and reports whether the epoch may have more.
func (p *producer) pullBucket() (more bool, err error) {
	p.jobs = p.jobs[:0]
	for position := p.at.position; len(p.jobs) < p.options.Bucket; {
		step, ok := p.schedule.Next(position)
		if !ok {
			return false, nil
		}
		share := p.schedule.Share(step, int64(p.options.Rank))
		job, err := p.pull(p.feed, share)
		if err != nil {
			return false, err
		}
		lacking := share.End - share.Start - int64(len(job.items))
		position, p.pulled = step.End-lacking, p.pulled+int64(len(job.items))
		if job.next = (place{epoch: p.at.epoch, position: position}); lacking == 0 || len(job.items) > 0 && !p.options.DropLast {
			p.jobs = append(p.jobs, job)
		} else {
			p.spareJobs.Put(job)
		}
		if lacking > 0 {
			return false, nil
		}
	}
	return true, nil
}

// pull returns a job with the records at some positions, or as many as the feed has.
func (l *Loader) pull(feed feed, positions order.Step) (*job, error) {
	job := l.spareJobs.Get()
	job.items = job.items[:0]
	for position := positions.Start; position < positions.End; position++ {
		job.items = slices.Grow(job.items, 1)
		longer := job.items[:len(job.items)+1]
		if ok, err := feed.next(position, &longer[len(job.items)]); !ok {
			return job, err
		}
		job.items = longer
	}
	return job, nil
}

// submitBucket submits the jobs, apart from those that a resumed run has already had.
func (p *producer) submitBucket(ctx context.Context) error {
	if len(p.jobs) == 0 {
		return nil
	}
	if len(p.jobs) > 1 {
		if err := p.regroupByWidth(ctx); err != nil {
			return err
		}
	}
	start, last := p.at, len(p.jobs)-1
	p.at = p.jobs[last].next
	for i, job := range p.jobs {
		if i < last {
			job.next = place{epoch: start.epoch, position: start.position, bucketed: i + 1}
		}
		if i < start.bucketed {
			p.spareJobs.Put(job)
		} else if err := p.submit(job); err != nil {
			return err
		}
	}
	return nil
}
