package transform

import (
	"math/rand/v2"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// streamBytes is the size from which a float32 image is written past the cache.
const streamBytes = 128 << 10

// A Worker runs a plan on one goroutine. It keeps its memory between calls, and soon stops allocating.
type Worker struct {
	plan *Plan
	task task
}

// NewWorker returns a worker for the plan.
func (p *Plan) NewWorker() *Worker {
	w := &Worker{plan: p}
	w.task.Rand, w.task.workspace = rand.New(&w.task.source), &workspace{maxPixels: p.options.MaxPixels}
	w.task.decoder = codec.Decoder{MaxPixels: p.options.MaxPixels}
	return w
}

// Run sets a job's Out and Mask. After an error they are arbitrary.
func (w *Worker) Run(job *Job) error {
	p, t := w.plan, &w.task
	if err := t.run(job, p, false); err != nil {
		return err
	}
	w.fill(&job.Out, p.result.axes, p.Float(), t.Slices, &t.view, t.grid)
	if p.options.Masks {
		mask := t.view.forMask()
		w.fill(&job.Mask, p.maskAxes, true, t.Masks, &mask, grid{})
	}
	t.deliverBoxes()
	return nil
}

// Image is [Worker.Run] for a plan that is [Plan.Storable]: it sets the job's Image.
// It also refuses a file whose damage lies outside the part that the steps use.
func (w *Worker) Image(job *Job) error {
	t := &w.task
	if err := w.plan.Storable(); err != nil {
		return err
	}
	if err := t.run(job, w.plan, true); err != nil {
		return err
	}
	t.view.colored = t.view.colored && isBytes(&t.Slices[0])
	t.renderer.drawImage(&job.Image, &t.Slices[0], &t.view, t.grid)
	if out := &job.Image; len(t.decoded[0].Uint16) > 0 {
		out.Uint16 = pixel.Resize(out.Uint16, len(out.Float32))
		for i, v := range out.Float32 {
			out.Uint16[i] = uint16(min(max(v, 0), 65535) + 0.5)
		}
		out.Float32 = out.Float32[:0]
	}
	t.deliverBoxes()
	return nil
}

// fill draws a view of each image into a tensor, with zeros for blank slices and for padding.
func (w *Worker) fill(out *Tensor, axes []axis, float bool, images []Image, v *view, g grid) {
	p, t := w.plan, &w.task
	out.Shape, out.WidthAxis = p.result.shape(out.Shape[:0], axes, p.options.Depth, v.size())
	total, depth := 1, max(p.options.Depth, 1)
	for _, length := range out.Shape {
		total *= length
	}
	var bytes, floats int // Of one slice.
	if float {
		floats = total / depth
	} else {
		bytes = total / depth
	}
	out.Uint8, out.Float32 = pixel.Resize(out.Uint8, depth*bytes), pixel.Resize(out.Float32, depth*floats)
	for i := range depth {
		slice := canvas{out.Uint8[i*bytes:][:bytes], out.Float32[i*floats:][:floats], p.result.planar, 4*floats >= streamBytes}
		var src *Image
		if i < len(t.present) && t.present[i] != 0 {
			src, images = &images[0], images[1:]
		}
		if src != nil && src.Width > 0 {
			t.renderer.draw(slice, src, v, g)
		} else {
			clear(slice.bytes)
			clear(slice.floats)
		}
	}
}
