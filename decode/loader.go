package decode

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/tfshard/tfshard/internal/dataset/order"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/schema"
)

// Loader makes batches. It is safe for concurrent use, and holds goroutines and
// open files only while a loop over its batches runs.
type Loader struct {
	options Options
	resume  place
	order   orderer
	ahead   *lookAhead // Nil where workers fetch their own samples.
	phases  []phase
	line    *line // That of the first phase.
}

// dataset is an input, and what is known of it before it is read.
type dataset struct {
	input      input
	spec       sample.Spec
	everyField bool // Fields that are plain lists go into batches even if Options.Features does not name them.
	// remoteBytes is the size of the input if it is in a remote store, and otherwise 0.
	remoteBytes int64

	mixed []mixedSet // The data sets, if it is a mix of them.

	// The rest is for shards.
	shards      *shardInput
	description schema.Description
	uncounted   bool // Counting the samples needs a scan.
}

func (d *dataset) hasShards() bool {
	return d.shards != nil || slices.ContainsFunc(d.mixed, func(set mixedSet) bool { return set.shards != nil })
}

// newLoader refuses at once what could not run to the end of an epoch on every rank.
func newLoader(ctx context.Context, data dataset, options Options) (_ *Loader, err error) {
	l := &Loader{options: options}
	o := &l.options
	switch {
	case !data.hasShards() && o.Schema != (schema.Options{}):
		return nil, problem.Optionf("the names of features and a class offset are for shards, and this input is not shards")
	case o.weighs(data) && o.Shuffle == ShuffleNone:
		return nil, problem.Optionf("balance, weights and a mix draw samples at random, so they cannot keep the stored order: leave out {Options.Shuffle=none}")
	case (data.shards == nil || o.weighs(data)) && o.Shuffle == ShuffleBuffer:
		o.Shuffle = ShuffleGlobal
	}
	if err := o.complete(); err != nil {
		return nil, err
	}
	if l.phases, err = newPhases(data, o); err != nil {
		return nil, err
	}
	l.line = l.phases[0].line
	fingerprint, err := data.input.fingerprint(ctx)
	if err != nil {
		return nil, err
	}
	l.line.settings = describe(o, data.mixed, fingerprint, l.Encoder())
	if l.line.selected, err = newSelection(ctx, data, l.line.fields, o); err != nil {
		return nil, err
	}
	if err := l.planOrder(ctx, data); err != nil {
		return nil, err
	}
	samples := &memo{spec: l.line.fields.kept, samples: map[recordID]remembered{}}
	for _, p := range l.phases {
		if p.steps != nil {
			p.cache = openCache(ctx, o.Cache, p.steps.plan, fingerprint)
		}
		// Only shards get a memo, since other inputs may change during the run. Columns may need the whole record.
		if p.cache != nil && data.shards != nil && len(o.Features) == 0 {
			p.memo = samples
		}
	}
	if l.order.streams != nil {
		l.order.streams.cache = l.line.cache
	}
	return l, nil
}

// planOrder sets up the first stages, and the place that they start from.
func (l *Loader) planOrder(ctx context.Context, data dataset) (err error) {
	o := &l.options
	streamed := data.shards != nil && o.Shuffle != ShuffleGlobal
	l.order = orderer{options: o, spare: &l.line.jobs}
	if !data.uncounted || !streamed || o.World > 1 || o.Resume != nil || l.line.selected != nil {
		if l.order.numbering, err = l.line.numbering(ctx); err != nil {
			return err
		}
	}
	schedule := o.schedule(l.order.starts)
	stored := schedule.Samples
	if s := l.line.selected; s != nil {
		stored = s.inputStarts[len(s.inputStarts)-1]
	}
	if streamed {
		l.order.streams = &streamer{options: o, input: data.shards, selected: l.line.selected}
		if err := l.order.streams.checkRoom(ctx); err != nil {
			return err
		}
	}
	tooLarge := streamed && l.order.streams.tooLarge
	if tooLarge && l.order.starts == nil {
		if l.order.numbering, err = l.line.numbering(ctx); err != nil {
			return err
		}
		stored = l.order.total()
	}
	if (!streamed || tooLarge) && data.remoteBytes > 0 && data.remoteBytes/max(stored, 1) <= mostHeld()/o.recordsHeld() {
		l.ahead = o.lookAhead(data.remoteBytes, stored)
	} else if streamed && !tooLarge && data.remoteBytes > 0 {
		l.ahead = &lookAhead{memory: o.aheadMemory()}
	}
	anyOrder := &plainCopies{input: data.input}
	for _, p := range l.phases {
		if p.partners != nil || o.weighs(data) || tooLarge {
			p.input = anyOrder
		}
		if p.partners != nil && data.remoteBytes > 0 {
			p.partners.ahead = o.lookAhead(data.remoteBytes, stored)
		}
	}
	if state := o.Resume; state != nil {
		if err := checkState(state, o, l.line.settings, streamed, schedule.Samples); err != nil {
			return err
		}
		l.resume = place{state.Epoch, state.Position, state.Bucketed}
	}
	return cmp.Or(checkSchedule(schedule, 0), checkSchedule(schedule, l.resume.position))
}

// Epoch returns the batches of one epoch, counted from 0. Unless it is drawn by weight, each sample
// comes once, to one rank. An error comes with no batch, and ends the loop. Leaving
// the loop or cancelling ctx stops every goroutine and closes every file.
func (l *Loader) Epoch(ctx context.Context, epoch int) iter.Seq2[*Batch, error] {
	if epoch < 0 {
		return func(yield func(*Batch, error) bool) {
			yield(nil, problem.Optionf("the epoch is %d, and epochs count from 0", epoch))
		}
	}
	return l.epochs(ctx, epoch, epoch+1)
}

// Epochs is the first count epochs in one loop, which reads ahead across their ends.
func (l *Loader) Epochs(ctx context.Context, count int) iter.Seq2[*Batch, error] {
	return l.epochs(ctx, 0, count)
}

// epochs gives the batches of the epochs from first up to end, one phase after another.
func (l *Loader) epochs(ctx context.Context, first, end int) iter.Seq2[*Batch, error] {
	return func(yield func(*Batch, error) bool) {
		from := l.resume
		if first > from.epoch {
			from = place{epoch: first}
		}
		for i := l.phaseOf(from.epoch); from.epoch < end; i++ {
			until := end
			if i+1 < len(l.phases) {
				until = min(end, l.phases[i+1].first)
			}
			for batch, err := range l.connect(ctx, l.phases[i].line, from, until) {
				if !yield(batch, err) || err != nil {
					return
				}
			}
			from = place{epoch: until}
		}
	}
}

// connect joins the stages, from order to deliver, for the batches from a place up to the start of the epoch end.
func (l *Loader) connect(ctx context.Context, line *line, from place, end int) iter.Seq2[*Batch, error] {
	jobs := l.ahead.fetched(l.order.epochs(from, end), line.input)
	if l.options.Bucket > 1 {
		jobs = bucketed(measured(jobs, line.input, l.options.Workers), &l.options, from, &l.line.jobs)
	}
	return line.deliver(ctx, jobs)
}

// Gather makes one batch of the samples with the given numbers, augmented as in
// that epoch. Numbers count from 0 in the stored order, among the samples that Where and Take keep.
// The batch's State is the epoch's start.
func (l *Loader) Gather(ctx context.Context, epoch int, numbers ...int64) (*Batch, error) {
	samples, err := l.line.numbering(ctx)
	if err != nil {
		return nil, err
	}
	j := l.line.jobs.new(place{epoch: epoch})
	j.items = resize(j.items, len(numbers))
	for i, n := range numbers {
		if !samples.locate(&j.items[i], n) {
			return nil, problem.Optionf("there is no sample %d among %s", n, human.Number(samples.total()))
		}
	}
	return l.phases[l.phaseOf(epoch)].one(ctx, j)
}

// Len returns the number of samples in an epoch, over all ranks. Shards with no manifest are scanned, once.
func (l *Loader) Len(ctx context.Context) (int64, error) {
	schedule, err := l.countedSchedule(ctx)
	return schedule.Samples, err
}

// Steps returns the number of batches in a whole epoch, which is the same on every rank.
func (l *Loader) Steps(ctx context.Context) (int64, error) {
	schedule, err := l.countedSchedule(ctx)
	return schedule.Steps(), err
}

func (l *Loader) countedSchedule(ctx context.Context) (order.Schedule, error) {
	samples, err := l.line.numbering(ctx)
	if err != nil {
		samples.starts = []int64{0}
	}
	return l.options.schedule(samples.starts), err
}

// StepsBefore returns how many batches each of world ranks takes, from the first epoch on, to reach the loader's start.
func (l *Loader) StepsBefore(world int) int64 {
	schedule := l.options.schedule(l.order.starts)
	schedule.World = int64(min(max(world, 1), maxCount))
	return int64(l.resume.epoch)*schedule.Steps() + schedule.StepsBefore(l.resume.position) + int64(l.resume.bucketed)
}

// State returns the point at which the loader starts, which is Options.Resume if that was given.
func (l *Loader) State() State { return l.line.stateAt(l.resume).clone() }

// Skipped lists the bad samples that Options.SkipBad left out of all epochs, when fields were read for sampling.
func (l *Loader) Skipped() problem.List {
	if l.line.selected == nil {
		return nil
	}
	return l.line.selected.skipped
}

// Spec returns the fields of the samples. It must not be changed.
func (l *Loader) Spec() sample.Spec { return l.line.fields.all }

// LabelKind says what the batches' labels are.
func (l *Loader) LabelKind() schema.LabelKind { return schema.KindOfLabel(l.line.fields.kept) }

// Classes returns the class names by id, where the data has them.
func (l *Loader) Classes() []string { return l.line.fields.classes[sample.Label] }

// FeatureClasses returns the class names by id of a feature that holds class ids, where the data has them.
func (l *Loader) FeatureClasses(name string) []string { return l.line.fields.classes[name] }

// Encoder returns the numbering of text labels, which tells the class count and the blank's id. It is nil for other labels.
func (l *Loader) Encoder() label.Encoder { return l.line.fields.encoder() }
