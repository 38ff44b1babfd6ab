package decode

import (
	"context"
	"iter"

	"github.com/tfshard/tfshard/decode/internal/cache"
	"github.com/tfshard/tfshard/internal/human"
	"github.com/tfshard/tfshard/internal/order"
	"github.com/tfshard/tfshard/internal/pool"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/transform"
)

// Loader makes batches. It is safe for concurrent use, and holds goroutines and
// open files only while a loop over its batches runs.
type Loader struct {
	options  Options
	input    input
	set      *shard.Set // Nil for a source.
	starts   []int64    // From input.starts. Nil where the order needs no counts and they would cost a scan.
	byNumber bool       // Records are fetched by number, not streamed.
	// remoteBytes is the size of the input if it is in a remote store, and otherwise 0.
	remoteBytes int64
	settings    map[string]string
	resume      place

	schema         schema.Schema
	labelKind      schema.LabelKind
	classes        []string
	encoder        label.Encoder
	padder         *label.Padder
	featureClasses map[string][]string
	derive         []DeriveFunc // For each feature; nil where it is stored.

	plan        *transform.Plan // Nil under FeaturesOnly.
	sampleSize  int             // The values in one image, or 0 if the plan does not fix its shape.
	cache       *cache.Cache
	memo        memo
	checkpoints []uint64 // The hashes of the plan's.

	stats        counters
	buffers      pool.Buffers
	batches      pool.FreeList[Batch]
	spareJobs    pool.FreeList[job]
	spareWorkers pool.FreeList[worker]
	readers      pool.FreeList[laneReader]
	slots        pool.FreeList[[]item]
}

// Epoch returns the batches of one epoch, counted from 0. Each sample comes
// once, to one rank. An error comes with no batch, and ends the loop. Leaving
// the loop or cancelling ctx stops every goroutine and closes every file.
func (l *Loader) Epoch(ctx context.Context, epoch int) iter.Seq2[*Batch, error] {
	return l.epochs(ctx, epoch, epoch+1)
}

// Epochs is the first count epochs in one loop, which reads ahead across their ends.
func (l *Loader) Epochs(ctx context.Context, count int) iter.Seq2[*Batch, error] {
	return l.epochs(ctx, 0, count)
}

func (l *Loader) epochs(ctx context.Context, first, end int) iter.Seq2[*Batch, error] {
	return l.deliver(ctx, func(ctx context.Context, r *run) (err error) {
		if first < 0 {
			return problem.Optionf("the epoch is %d, and epochs count from 0", first)
		}
		for epoch := max(first, l.resume.epoch); epoch < end && err == nil; epoch++ {
			from := place{epoch: epoch}
			if epoch == l.resume.epoch {
				from = l.resume
			}
			if err = r.produceEpoch(ctx, from); err == nil {
				err = r.enqueue(task{})
			}
		}
		return err
	})
}

// Gather makes one batch of the samples with the given numbers, augmented as in
// that epoch. Numbers count from 0 in the stored order. The batch's State is the epoch's start.
func (l *Loader) Gather(ctx context.Context, epoch int, numbers ...int64) (*Batch, error) {
	starts, err := l.input.starts(ctx)
	if err != nil {
		return nil, err
	}
	job := &job{items: make([]item, len(numbers)), next: place{epoch: epoch}}
	for i, n := range numbers {
		shard, ok := shard.Locate(starts, n)
		if !ok {
			return nil, problem.Optionf("there is no sample %d among %s", n, human.Number(starts[len(starts)-1]))
		}
		job.items[i].number(shard, n-starts[shard])
	}
	for batch, err := range l.deliver(ctx, func(_ context.Context, r *run) error { return r.submit(job) }) {
		return batch, err
	}
	return nil, problem.Optionf("a batch needs at least one sample number")
}

// Len returns the number of samples in the split, over all ranks. Shards with no manifest are scanned, once.
func (l *Loader) Len(ctx context.Context) (int64, error) {
	schedule, err := l.countedSchedule(ctx)
	return schedule.Samples, err
}

// Steps returns the number of batches in a whole epoch, which is the same on every rank.
func (l *Loader) Steps(ctx context.Context) (int64, error) {
	schedule, err := l.countedSchedule(ctx)
	if err != nil {
		return 0, err
	}
	return schedule.Steps(), nil
}

// StepsBefore returns how many batches each of world ranks takes, from the first epoch on, to reach the loader's start.
func (l *Loader) StepsBefore(world int) int64 {
	schedule := l.schedule(l.starts)
	schedule.World = int64(world)
	return int64(l.resume.epoch)*schedule.Steps() + schedule.StepsBefore(l.resume.position) + int64(l.resume.bucketed)
}

func (l *Loader) countedSchedule(ctx context.Context) (order.Schedule, error) {
	starts, err := l.input.starts(ctx)
	if err != nil {
		return order.Schedule{}, err
	}
	return l.schedule(starts), nil
}

// State returns the point at which the loader starts, which is Options.Resume if that was given.
func (l *Loader) State() State { return l.stateAt(l.resume) }

// LabelKind says what the labels are.
func (l *Loader) LabelKind() schema.LabelKind { return l.labelKind }

// HasBoxes reports whether batches have Boxes.
func (l *Loader) HasBoxes() bool { return l.options.Decoding.Boxes }

// Classes returns the class names by id, where the data has them.
func (l *Loader) Classes() []string { return l.classes }

// Encoder returns the numbering of text labels, which tells the class count and the blank's id. It is nil for other labels.
func (l *Loader) Encoder() label.Encoder { return l.encoder }
