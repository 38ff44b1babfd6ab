package transform

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"math/rand/v2"
	"slices"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/dataset/mix"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
)

// A Job asks for one sample to be transformed. Its results reuse the memory that they hold.
type Job struct {
	// Sample, if set, takes the place of Encoded and Boxes. Its first image is
	// transformed, and each field that lies on that image is moved in place.
	Sample *sample.Sample
	// Partners are as many as [Plan.Partners] says. Each gives a checked Sample with the same fields, and may give
	// its entry points. A mosaic moves their fields and joins them to those of Sample, which then borrows from them.
	Partners []Job
	// Encoded holds the sample's image file, or one for each slice of a volume.
	// An empty slice is blank: no step sees it, and its tensor is all zeros.
	Encoded [][]byte
	Boxes   []Box  // Used if [Options.Masks] is set, and moved in place if [Options.Boxes] is.
	Seed    uint64 // All random choices follow from it.

	// EntryPoints are those of a JPEG file, which spare decoding it outside the crop. Any that are not the file's own are
	// ignored. Record, if set, receives the file's own in place of its content where they had to be worked out.
	EntryPoints []byte
	Record      *[]byte

	// From, if not 0, starts the job from Stored in place of the image. Stored is
	// then the state at the From'th of [Plan.Checkpoints], and is only read.
	From   int
	Stored []byte
	// Keep asks for the state at the last checkpoint. It replaces the content of
	// Kept, which is left empty if the job starts there or there is none.
	Keep bool
	Kept []byte

	Out    Tensor      // Set by [Worker.Run].
	Views  []Tensor    // Set by [Worker.Run]: one for each [View] after the first.
	Mask   Tensor      // Set by [Worker.Run] if [Options.Masks] is: float32, with no channel axis.
	Images []Image     // Set by [Worker.Image]: one for each slice, and the zero Image for a blank one.
	Size   image.Point // Of the finished image.
}

// A Tensor holds one sample's values in row-major order, in one of its three
// slices. A worker writes it in place if that slice has the capacity, and
// touches nothing beyond the sample's length.
type Tensor struct {
	Shape []int
	// WidthAxis and HeightAxis are the axes along those sides of the original image.
	WidthAxis, HeightAxis int
	Uint8                 []uint8
	Float32               []float32
	Uint16                []uint16 // The bits of float16 or bfloat16 values.
}

// A task is a job in progress.
type task struct {
	Sample
	plan    *Plan
	job     *Job
	random  rand.PCG
	input   input
	painter maskPainter
	collage collage
	branch  *Sample // On which the views after the first are made.
}

// run does a job's steps. What they leave pending is for the caller to draw.
// A job whose result is to be stored keeps a file's depth, and checks all of the file.
func (t *task) run(job *Job, toStore bool) error {
	if err := t.runSteps(job, toStore); err != nil {
		return err
	}
	return cmp.Or(t.image.load(), t.masks.load())
}

// runSteps is run, except that it decodes only if a step needs the pixels.
func (t *task) runSteps(job *Job, toStore bool) error {
	next, err := t.start(job, toStore)
	if err == nil && t.plan.mosaic != nil {
		err = t.collage.start(t)
	}
	if err != nil {
		return err
	}
	for i := next; i < len(t.plan.steps); i++ {
		if err := t.runStep(i); err != nil {
			return err
		}
	}
	if err := t.keepIfDue(len(t.plan.steps)); err != nil {
		return err
	}
	job.Size = t.image.view.size()
	if job.Sample == nil && t.plan.options.Boxes {
		copy(job.Boxes, t.looseBoxes)
	}
	return nil
}

func (t *task) runStep(i int) (err error) {
	if err := t.keepIfDue(i); err != nil {
		return err
	}
	step := t.plan.steps[i]
	if startsView(step) {
		err = t.runViews()
	} else {
		err = t.Sample.runStep(step, t.plan.forms[i])
	}
	if err != nil && t.input.err == nil { // A bad file is not the fault of the step that first needed it.
		return fmt.Errorf("transform %s: %w", step, err)
	}
	return err
}

// start begins a job without decoding anything, and returns the first step to do.
func (t *task) start(job *Job, toStore bool) (next int, err error) {
	in := &t.input
	in.files, in.pixels, in.present, in.err = job.Encoded, nil, in.present[:0], nil
	t.job, t.inverted, t.patch, job.Kept = job, t.inverted[:0], patch{}, job.Kept[:0]
	t.bendsInUse = 0
	t.random.Seed(mix.Pair(job.Seed, 0), mix.Pair(job.Seed, 1))
	if job.From != 0 {
		return t.restore()
	}
	if job.Sample != nil {
		given := sample.First[*sample.Image](job.Sample)
		if given == nil {
			return 0, errors.New("the sample has no image")
		}
		in.files, in.pixels = given.Files, given.Pixels
	}
	if err := in.open(&t.Sample, t.plan, toStore && t.plan.keepsDepth); err != nil {
		return 0, err
	}
	if len(in.files) == 1 {
		in.request.EntryPoints, in.request.Record = job.EntryPoints, job.Record
	}
	in.request.CheckAll = toStore
	if step := t.plan.result.measuredFill; step != nil && (!toStore || !in.header.Measured) {
		return 0, fmt.Errorf("transform %s: %w", step, errFill)
	} else if !toStore {
		return 0, t.attach(t.plan.options.Depth)
	}
	// A DICOM file is stored with no window applied, so its own extremes stand for the fills black and white.
	if err = t.attach(len(in.present)); err == nil && t.plan.keepsDepth && !t.plan.Float() && in.header.Measured && in.header.Format == codec.DICOM {
		err = t.image.findExtremes(in.header.Window.Invert)
	}
	return 0, err
}

// attach checks the number of slices against a depth, and sets up the boxes, masks and other fields that follow the image.
func (t *task) attach(depth int) error {
	switch present := t.input.present; {
	case !slices.Contains(present, 1):
		return errors.New("the sample's image is empty")
	case depth == 0 && len(present) > 1:
		return problem.Errorf("the sample is a volume of %d slices; set {Options.Depth} to read volumes", len(present))
	case depth > 0 && len(present) > depth:
		return fmt.Errorf("the volume has %d slices, more than the depth of %d", len(present), depth)
	}
	boxes, err := t.findMovers()
	t.masks.start(t.input.size, nil)
	if err != nil || !t.plan.options.Masks {
		return err
	}
	if err := checkPixels(t.input.size, t.maxPixels); err != nil {
		return fmt.Errorf("mask: %w", err)
	}
	t.painter.boxes, t.masks.source = append(t.painter.boxes[:0], boxes...), &t.painter
	return nil
}

// findMovers notes the job's values that follow the image, and returns its boxes.
func (t *task) findMovers() ([]Box, error) {
	t.movers, t.boxes = t.movers[:0], nil
	if s := t.job.Sample; s != nil {
		for _, value := range s.Values {
			if mover, ok := value.(sample.Mover); ok {
				t.movers = append(t.movers, mover)
			}
		}
		if objects := sample.First[*sample.Objects](s); objects != nil {
			t.boxes = &objects.Boxes
			return objects.Boxes, nil
		}
		return nil, nil
	}
	if o := t.plan.options; !o.Boxes && !o.Masks {
		return nil, nil
	}
	for i, box := range t.job.Boxes {
		if err := box.Check(); err != nil {
			return nil, fmt.Errorf("box %d %w", i, err)
		}
		if box.Slice < 0 || box.Slice >= len(t.input.present) || t.input.present[box.Slice] == 0 {
			return nil, fmt.Errorf("box %d lies on slice %d, which is blank or missing", i, box.Slice)
		}
	}
	if t.plan.options.Boxes {
		t.followBoxes(t.job.Boxes)
	}
	return t.job.Boxes, nil
}
