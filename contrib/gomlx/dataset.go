// Package gomlx trains GoMLX models on a tfshard loader's batches. It has a
// [Dataset] whose place in the data is saved with the model, and a [CTC] loss.
package gomlx

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"sync"

	"github.com/gomlx/gomlx/pkg/core/tensors"
	"github.com/gomlx/gomlx/pkg/ml/train"

	"github.com/tfshard/tfshard/decode"
)

// Options adjust a Dataset. The zero value suits Trainer.Eval.
type Options struct {
	// Name appears in GoMLX's reports. The default is "tfshard".
	Name string
	// Endless runs each epoch into the next, for Loop.RunSteps and Loop.RunToGlobalStep.
	Endless bool
	// Loop, if set, must take one step on each batch, in order, and none on other data.
	// Each step then leaves the State in the model's context, and so in its checkpoints.
	Loop *train.Loop
	// Convert replaces [Tensors], for instance to pass on masks or columns. It must copy what it keeps.
	Convert func(*decode.Batch) (inputs, labels []*tensors.Tensor, err error)
	// Warn, if set, hears of each sample that decode.Options.SkipBad left out.
	Warn func(error)
}

// Dataset is a train.Dataset that yields one epoch, and after each Reset the
// next. It starts where its loader does, and is safe for concurrent use.
type Dataset struct {
	loader  *decode.Loader
	options Options
	ctx     context.Context // GoMLX's calls bring none.
	cancel  context.CancelCauseFunc
	place   *place

	mutex sync.Mutex
	epoch int
	next  func() (*decode.Batch, error, bool) // Nil until the epoch's first Yield.
	stop  func()
	ended bool // The epoch has no more batches.
	err   error
}

var _ train.Dataset = (*Dataset)(nil)

var errClosed = errors.New("the dataset is closed")

// NewDataset returns a Dataset of a loader's batches. Close it, or cancel ctx, to stop the loader.
func NewDataset(ctx context.Context, loader *decode.Loader, options Options) *Dataset {
	if options.Convert == nil {
		options.Convert = Tensors
	}
	start := loader.State()
	d := &Dataset{loader: loader, options: options, epoch: start.Epoch, place: newPlace(start, options.Loop)}
	d.ctx, d.cancel = context.WithCancelCause(ctx)
	context.AfterFunc(d.ctx, func() { _ = d.Close() })
	return d
}

// Name returns Options.Name.
func (d *Dataset) Name() string { return cmp.Or(d.options.Name, "tfshard") }

// State returns the point after the last batch that Options.Loop trained on,
// however many more were read ahead. Without a Loop, it is after the last that was yielded.
func (d *Dataset) State() decode.State { return d.place.current() }

// Yield returns the next batch, or io.EOF at the end of an epoch. Any other error is final.
func (d *Dataset) Yield() (spec any, inputs, labels []*tensors.Tensor, err error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if err := cmp.Or(d.err, context.Cause(d.ctx)); err != nil {
		return nil, nil, nil, err
	}
	batch, err := d.pull()
	if err != nil {
		return nil, nil, nil, d.fail(err)
	} else if batch == nil {
		return nil, nil, nil, io.EOF
	}
	defer batch.Release()
	if inputs, labels, err = d.options.Convert(batch); err != nil {
		return nil, nil, nil, d.fail(err)
	}
	d.place.yielded(batch.State())
	return nil, inputs, labels, nil
}

// pull returns the next batch, or nil at the end.
func (d *Dataset) pull() (*decode.Batch, error) {
	batch, err := d.pullInEpoch()
	if batch != nil || err != nil || !d.options.Endless {
		return batch, err
	}
	d.rewind()
	if batch, err = d.pullInEpoch(); batch == nil && err == nil {
		err = fmt.Errorf("epoch %d has no good sample to train on", d.epoch)
	}
	return batch, err
}

// pullInEpoch passes over batches whose samples were all bad, since a mean over none is NaN.
func (d *Dataset) pullInEpoch() (*decode.Batch, error) {
	if d.next == nil {
		d.next, d.stop = iter.Pull2(d.loader.Epoch(d.ctx, d.epoch))
	}
	for {
		batch, err, ok := d.next()
		if d.ended = !ok; d.ended || err != nil {
			return nil, err
		}
		if d.options.Warn != nil {
			for _, skipped := range batch.Skipped {
				d.options.Warn(skipped)
			}
		}
		if batch.Len() > 0 {
			return batch, nil
		}
		batch.Release()
	}
}

// fail stops the loader, and keeps the error for Close unless a stop was asked for.
func (d *Dataset) fail(err error) error {
	d.stopLoader()
	if cause := context.Cause(d.ctx); cause != nil {
		return cause
	}
	d.err = err
	return err
}

// Reset starts the next epoch, with its own order and augmentation. Before the
// end of an epoch, it starts that one again.
func (d *Dataset) Reset() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.rewind()
	d.place.dropUnused()
}

func (d *Dataset) rewind() {
	d.stopLoader()
	if d.ended {
		d.epoch, d.ended = d.epoch+1, false
	}
}

func (d *Dataset) stopLoader() {
	if d.next != nil {
		d.stop()
		d.next, d.stop = nil, nil
	}
}

// Close stops the loader's goroutines and closes its files. It returns the error
// that ended the batches, if one did, because datasets.ReadAhead does not pass it on.
func (d *Dataset) Close() error {
	d.cancel(errClosed) // First, to wake a Yield that holds the mutex.
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.stopLoader()
	return d.err
}
