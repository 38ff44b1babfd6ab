package decode

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/tfshard/tfshard/internal/dataset/mix"
	"github.com/tfshard/tfshard/internal/dataset/order"
)

var errNoRecords = errors.New("the split has no records")

// An epoch has a seed for each of these uses.
const (
	orderSeed = iota
	bufferSeed
	bucketSeed
	sampleSeed
	mixingSeed
)

// A run has a seed for each of these uses, which holds for all its epochs.
const (
	takeSeed = iota
	drawSeed
)

func (o *Options) seedFor(epoch int, use uint64) uint64 {
	return mix.Pair(mix.Pair(o.Seed, uint64(epoch)), use)
}

// orderer is the first stage. It decides which samples make each of one rank's batches.
type orderer struct {
	options *Options
	// Its starts are nil where the order needs no counts and they would cost a scan.
	numbering
	streams *streamer // Nil where samples are picked by number.
	spare   *spareJobs
}

// feed gives one rank its samples of one epoch.
type feed interface {
	// next gives the sample at a position of the epoch, or false at the end. It is asked for this rank's positions, in order.
	next(position int64, into *item) (bool, error)
	// close returns once all goroutines have stopped and all files are closed.
	close()
}

// schedule returns the steps of an epoch. Where starts is nil, they go on until the feed ends.
func (o *Options) schedule(starts []int64) order.Schedule {
	schedule := order.Schedule{Samples: math.MaxInt64 / 2, Batch: int64(o.BatchSize), World: int64(o.World), DropLast: o.DropLast}
	if starts != nil {
		schedule.Samples = starts[len(starts)-1]
	}
	return schedule
}

func checkSchedule(schedule order.Schedule, position int64) error {
	if schedule.Samples == 0 {
		return errNoRecords
	}
	return schedule.Check(position)
}

// epochs returns the jobs from a place up to the start of the epoch end.
func (o *orderer) epochs(from place, end int) stage {
	return func(ctx context.Context, emit func(*job) error) (err error) {
		for at := from; at.epoch < end && err == nil; at = (place{epoch: at.epoch + 1}) {
			if err = o.epoch(ctx, at, emit); err == nil {
				err = emit(o.spare.new(at))
			}
		}
		return err
	}
}

// epoch emits the jobs from a place to the end of its epoch.
func (o *orderer) epoch(ctx context.Context, at place, emit func(*job) error) error {
	schedule := o.options.schedule(o.starts)
	if _, more := schedule.Next(at.position); !more {
		return nil
	}
	samples, err := o.newFeed(ctx, at, schedule)
	defer samples.close()
	if err != nil {
		return err
	}
	for step, more := schedule.Next(at.position); more; step, more = schedule.Next(step.End) {
		j, share := o.spare.new(at), schedule.Share(step, int64(o.options.Rank))
		if err := j.pull(samples, share); err != nil {
			return err
		}
		lacking := share.End - share.Start - int64(len(j.items))
		at = place{epoch: at.epoch, position: step.End - lacking}
		j.next = at
		if lacking > 0 && (len(j.items) == 0 || o.options.DropLast) {
			o.spare.Put(j)
		} else if err := emit(j); err != nil {
			return err
		}
		if lacking > 0 { // The samples were not counted beforehand, and have run out.
			schedule.Samples = at.position
			return checkSchedule(schedule, 0)
		}
	}
	// Asking once more takes each stream to its end, where its shard's count and checksum are checked.
	_, err = samples.next(schedule.Samples, new(item))
	return err
}

func (o *orderer) newFeed(ctx context.Context, at place, schedule order.Schedule) (feed, error) {
	switch {
	case o.streams != nil:
		return o.streams.newFeed(ctx, o.starts, at.epoch, schedule.UsedBy(int64(o.options.Rank), at.position))
	case o.options.Shuffle == ShuffleNone:
		return numberFeed{o.numbering, at.epoch, func(position int64) int64 { return position }}, nil
	}
	return numberFeed{o.numbering, at.epoch, order.Permutation{N: schedule.Samples, Seed: o.options.seedFor(at.epoch, orderSeed)}.At}, nil
}

// pull adds the samples at some positions to the job, or as many as the feed has.
func (j *job) pull(samples feed, positions order.Step) error {
	for position := positions.Start; position < positions.End; position++ {
		longer := slices.Grow(j.items, 1)[:len(j.items)+1] // The item beyond the end keeps the buffer of its last use.
		if ok, err := samples.next(position, &longer[len(j.items)]); !ok {
			return err
		}
		j.items = longer
	}
	return nil
}

// numberFeed picks sample numbers, and leaves the fetching to later stages.
type numberFeed struct {
	numbering
	epoch    int
	numberAt func(position int64) int64
}

func (f numberFeed) next(position int64, into *item) (bool, error) {
	more := position < f.total()
	if more {
		f.pick(into, f.epoch, f.numberAt(position))
	}
	return more, nil
}

func (numberFeed) close() {}
