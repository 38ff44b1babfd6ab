package transform

import (
	"errors"
	"fmt"
	"image"
	"math/rand/v2"
	"slices"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/mix"
)

// A Job asks for one sample to be transformed. Its results reuse the memory that they hold.
type Job struct {
	// Encoded holds the sample's image file, or one for each slice of a volume.
	// An empty slice is blank: no step sees it, and its tensor is all zeros.
	Encoded [][]byte
	Boxes   []Box  // Used if [Options.Masks] is set, and moved in place if [Options.Boxes] is.
	Seed    uint64 // All random choices follow from it.

	// From, if not 0, starts the job from Stored in place of Encoded. Stored is
	// then the state at the From'th of [Plan.Checkpoints], and is only read.
	From   int
	Stored []byte
	// Keep asks for the state at the last checkpoint. It replaces the content of
	// Kept, which is left empty if the job starts there or there is none.
	Keep bool
	Kept []byte

	Out   Tensor // Set by [Worker.Run].
	Mask  Tensor // Set by [Worker.Run] if [Options.Masks] is: float32, with no channel axis.
	Image Image  // Set by [Worker.Image].
}

// A Tensor holds one sample's values in row-major order, in one of its two
// slices. A worker writes it in place if that slice has the capacity, and
// touches nothing beyond the sample's length.
type Tensor struct {
	Shape     []int
	WidthAxis int // The axis along the width of the original image.
	Uint8     []uint8
	Float32   []float32
}

// A task is a job in progress.
type task struct {
	Sample
	keepDepth bool
	job       *Job
	next      int // The step to do next.
	source    rand.PCG
	present   []uint8 // For each of the job's slices, 1 unless it is blank.
	fileSize  image.Point
	request   codec.Job // What the decoder is asked for each slice.
	header    codec.Header
	decoder   codec.Decoder
	decoded   []Image // The memory of the files' pixels.
	painted   []Image // The memory of new masks.
}

// run does a job's steps. What they leave pending is for the caller to draw.
func (t *task) run(job *Job, p *Plan, checkAll bool) error {
	t.keepDepth = checkAll && p.keepsDepth
	if err := t.start(job, p); err != nil {
		return err
	}
	if err := t.advance(p); !errors.Is(err, errNotDecoded) {
		return err
	}
	t.request.CheckAll = checkAll
	if err := t.decode(p); err != nil {
		return err
	}
	return t.advance(p)
}

// start begins a job, and reads no more than the headers of its files.
func (t *task) start(job *Job, p *Plan) error {
	t.job, t.next, t.present = job, 0, t.present[:0]
	t.Sample = Sample{
		Slices: t.Slices[:0], Masks: t.Masks[:0], Boxes: t.Boxes[:0], inverted: t.inverted[:0],
		Rand: t.Rand, workspace: t.workspace,
	}
	t.source.Seed(mix.Pair(job.Seed, 0), mix.Pair(job.Seed, 1))
	job.Kept = job.Kept[:0]
	if job.From != 0 {
		return t.restore(p)
	}
	for _, data := range job.Encoded {
		t.present = append(t.present, uint8(min(len(data), 1)))
	}
	if err := t.readHeaders(p); err != nil {
		return err
	}
	return t.admit(p)
}

func (t *task) readHeaders(p *Plan) error {
	// A file with no colour is worked on as one channel, which is repeated at the end.
	gray := p.decoding.background.IsGray()
	for i, data := range t.job.Encoded {
		if len(data) == 0 {
			continue
		}
		h, err := codec.ReadHeader(data)
		if err != nil {
			return t.atSlice(i, err)
		}
		size := image.Pt(h.Width, h.Height)
		if len(t.inverted) > 0 && size != t.fileSize {
			return fmt.Errorf("slice %d has %dx%d pixels, but those before it have %dx%d", i, size.X, size.Y, t.fileSize.X, t.fileSize.Y)
		}
		t.header, t.fileSize, gray = h, size, gray && h.Gray
		t.inverted = append(t.inverted, h.Deep && h.Window.Invert)
	}
	t.request = codec.Job{Gray: gray || p.decoding.gray, Deep: p.decoding.deep || t.keepDepth && t.header.Deep, Background: p.decoding.background}
	t.view, t.encoded = viewOf(t.fileSize, gray && !p.decoding.gray), true
	return nil
}

// admit checks the sample's slices and boxes against the options.
func (t *task) admit(p *Plan) error {
	switch depth := p.options.Depth; {
	case !slices.Contains(t.present, 1):
		return errors.New("the sample's image is empty")
	case depth == 0 && len(t.present) > 1:
		return fmt.Errorf("the sample is a volume of %d slices; set a depth to read volumes", len(t.present))
	case depth > 0 && len(t.present) > depth:
		return fmt.Errorf("the volume has %d slices, more than the depth of %d", len(t.present), depth)
	case p.options.Boxes:
		t.placeBoxes()
	case !p.options.Masks:
		return nil
	}
	if err := checkPixels(t.fileSize, p.options.MaxPixels); err != nil && p.options.Masks {
		return fmt.Errorf("mask: %w", err)
	}
	return checkBoxes(t.job.Boxes, t.present)
}

func (t *task) atSlice(i int, err error) error {
	if len(t.job.Encoded) == 1 {
		return err
	}
	return fmt.Errorf("slice %d: %w", i, err)
}

// decode makes just the pixels that the pending view reads.
func (t *task) decode(p *Plan) error {
	if t.header.Shrinkable && len(t.present) == 1 && !p.options.FullScale {
		t.grid.shrink = t.view.shrink()
		_, t.grid.origin = t.header.Shrunk(t.grid.shrink)
	}
	t.request.Shrink, t.request.Crop = t.grid.shrink, t.view.locate(t.grid).part
	t.grid.offset = t.request.Crop.Min
	t.decoded = extend(t.decoded, len(t.present))
	for i, data := range t.job.Encoded {
		if len(data) == 0 {
			continue
		}
		t.request.Data, t.request.Out = data, &t.decoded[i]
		if err := t.decoder.Decode(&t.request); err != nil {
			return t.atSlice(i, err)
		}
		t.Slices = append(t.Slices, t.decoded[i])
	}
	t.encoded = false
	if t.request.Deep {
		t.widen()
	}
	if p.options.Masks {
		t.paintMasks()
	}
	return nil
}

// advance does the remaining steps. If it returns errNotDecoded, the task is as
// it was before the step that needs pixels.
func (t *task) advance(p *Plan) error {
	for ; ; t.next++ {
		if err := t.keepIfDue(p); err != nil {
			return err
		}
		if t.next == len(p.steps) {
			break
		}
		view, source := t.view, t.source
		if err := t.apply(p.steps[t.next]); errors.Is(err, errNotDecoded) {
			t.view, t.source = view, source
			return err
		} else if err != nil {
			return fmt.Errorf("transform %s: %w", p.steps[t.next], err)
		}
	}
	if t.encoded {
		return errNotDecoded
	}
	return nil
}

func (t *task) apply(step Step) error {
	if b, ok := step.(*builtin); ok {
		if b.run == nil {
			return nil
		}
		return b.run(&t.Sample)
	}
	if err := t.settle(); err != nil {
		return err
	}
	count, masks, channels, bytes := len(t.Slices), len(t.Masks), t.Slices[0].Channels, isBytes(&t.Slices[0])
	if err := step.Apply(&t.Sample); err != nil {
		return err
	}
	if err := t.adopt(); err != nil {
		return err
	}
	if first := &t.Slices[0]; len(t.Slices) != count || len(t.Masks) != masks || first.Channels != channels || isBytes(first) != bytes {
		return errors.New("a step of your own must keep the number of slices, masks and channels, and the type of the samples")
	}
	return nil
}
