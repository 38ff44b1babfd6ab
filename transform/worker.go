package transform

import (
	"math/rand/v2"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/jobs/budget"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// streamBytes is the size from which a float32 image is written past the cache. For an 8-bit one it is four times as much.
const streamBytes = 128 << 10

// A Worker runs a plan on one goroutine. It keeps its memory between calls, and soon stops allocating.
// All workers share an eighth of the process's memory for that, and take turns at another for images that need more.
type Worker struct {
	task  task
	claim budget.Claim
}

// NewWorker returns a worker for the plan.
func (p *Plan) NewWorker() *Worker {
	w := new(Worker)
	w.reset(p)
	return w
}

// endJob drops the worker's memory if that was only lent for the job.
func (w *Worker) endJob() { w.claim.End(func() { w.reset(w.task.plan) }) }

func (w *Worker) reset(p *Plan) {
	w.task = task{}
	t := &w.task
	t.prepare(p.options.MaxPixels)
	t.plan, t.Rand, t.painter.input = p, rand.New(&t.random), &t.input
	t.input = input{fullScale: p.options.FullScale, claim: &w.claim, decoder: codec.Decoder{MaxPixels: p.options.MaxPixels}}
}

// Run sets a job's Out, Mask and Size. After an error they are arbitrary, as are the fields that it moves.
func (w *Worker) Run(job *Job) error {
	defer w.endJob()
	t, p := &w.task, w.task.plan
	if err := t.run(job, false); err != nil {
		return err
	}
	t.fill(&job.Out, &p.result, &t.Sample, &t.image)
	if p.options.Masks {
		t.fill(&job.Mask, &form{axes: p.maskAxes, stage: units, transposed: p.result.transposed}, &t.Sample, &t.masks)
	}
	return nil
}

// Image is [Worker.Run] for a plan that is [Plan.Storable]: it sets the job's Images.
// It also refuses a file whose damage lies outside the part that the steps use.
//
// If the plan has only geometric steps after a leading gray or background, a 16-bit
// file gives Uint16 samples, and a file of measured values, such as gray DICOM, gives Float32. So does [Raw].
func (w *Worker) Image(job *Job) error {
	defer w.endJob()
	t := &w.task
	if err := t.plan.Storable(); err != nil {
		return err
	}
	if err := t.run(job, true); err != nil {
		return err
	}
	job.Images = extend(job.Images, len(t.input.present))[:len(t.input.present)]
	images := t.image.images
	for i, present := range t.input.present {
		out := &job.Images[i]
		if present == 0 {
			*out = Image{}
			continue
		}
		t.image.drawImage(out, &images[0])
		if images = images[1:]; isBytes(out) || t.plan.Float() {
			continue
		}
		if file := &t.input.decoded[i]; isBytes(file) {
			out.Uint8, out.Float32 = roundTo(out.Uint8, out.Float32), out.Float32[:0]
		} else if len(file.Uint16) > 0 {
			out.Uint16, out.Float32 = roundTo(out.Uint16, out.Float32), out.Float32[:0]
		}
	}
	return nil
}

// roundTo returns the nearest whole values, in the memory of dst if they fit.
func roundTo[T pixel.Integer](dst []T, values []float32) []T {
	dst = pixel.Resize(dst, len(values))
	for i, v := range values {
		dst[i] = T(min(max(v, 0), float32(^T(0))) + 0.5)
	}
	return dst
}

// fill draws one of a sample's layers into a tensor of the form f, with zeros for blank slices and for padding.
func (t *task) fill(out *Tensor, f *form, s *Sample, l *layer) {
	images := l.images
	out.Shape, out.WidthAxis, out.HeightAxis = f.shape(out.Shape[:0], f.axes, t.plan.options.Depth, l.view.size())
	total, depth := pixel.Count(out.Shape), max(t.plan.options.Depth, 1)
	var bytes, floats, halves int // Of one slice.
	switch {
	case f.stage == shades:
		bytes = total / depth
	case f.half == "":
		floats = total / depth
	default:
		halves = total / depth
	}
	out.Uint8, out.Float32, out.Uint16 = pixel.Resize(out.Uint8, depth*bytes), pixel.Resize(out.Float32, depth*floats), pixel.Resize(out.Uint16, depth*halves)
	for i := range depth {
		slice := canvas{
			bytes: out.Uint8[i*bytes:][:bytes], floats: out.Float32[i*floats:][:floats], halves: out.Uint16[i*halves:][:halves],
			half: f.half, planar: f.planar, stream: 4*floats >= streamBytes || bytes >= 4*streamBytes,
		}
		var src *Image
		if i < len(t.input.present) && t.input.present[i] != 0 {
			src, images = &images[0], images[1:]
		}
		if src != nil && src.Width > 0 {
			s.renderer.draw(slice, src, &l.view, l.grid)
			if size := l.view.size(); !l.isMask && !s.patch.Empty() {
				s.paintPatch(slice, size.Y, size.X*f.channels, f.channels)
			}
		} else {
			clear(slice.bytes)
			clear(slice.floats)
			clear(slice.halves)
		}
	}
}
