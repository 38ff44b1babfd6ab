package transform

import (
	"errors"
	"math/rand/v2"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/pixel"
)

// Files are decoded in groups, which is faster for JPEG. A group ends at either bound.
const (
	groupFiles  = 8
	groupPixels = 1 << 21
)

// streamBytes is the size from which a float32 image is written past the cache.
const streamBytes = 128 << 10

// A Worker runs a plan on one goroutine. It keeps its memory between calls, and soon stops allocating.
type Worker struct {
	plan    *Plan
	decoder codec.Decoder
	tasks   [groupFiles]task
	waiting int         // The tasks that need the group decoded.
	group   []codec.Job // Their files, in order.
	pixels  int         // What the group decodes to.
	decoded []Image
	deliver func(*Worker, *task)
}

// NewWorker returns a worker for the plan.
func (p *Plan) NewWorker() *Worker {
	w := &Worker{plan: p, decoder: codec.Decoder{MaxPixels: p.options.MaxPixels}}
	shared := &workspace{maxPixels: p.options.MaxPixels}
	for i := range w.tasks {
		t := &w.tasks[i]
		t.Rand, t.workspace = rand.New(&t.source), shared
	}
	return w
}

// Run sets each job's Out and Mask, or its Err. It is fastest with about eight jobs a call.
func (w *Worker) Run(jobs []Job) { w.run(jobs, (*Worker).deliverTensors) }

// Images is [Worker.Run] for a plan that is [Plan.Storable]: it sets each job's Image.
func (w *Worker) Images(jobs []Job) {
	if err := w.plan.Storable(); err != nil {
		for i := range jobs {
			jobs[i].Err = err
		}
		return
	}
	w.run(jobs, (*Worker).deliverImage)
}

func (w *Worker) run(jobs []Job, deliver func(*Worker, *task)) {
	w.deliver = deliver
	for i := range jobs {
		t := &w.tasks[w.waiting]
		if jobs[i].Err = t.start(&jobs[i], w.plan); jobs[i].Err == nil {
			w.proceed(t)
		}
		if len(w.group) >= groupFiles || w.pixels >= groupPixels {
			w.decodeGroup()
		}
	}
	w.decodeGroup()
}

// proceed takes a task to its end, or to the point where it has to wait for the decoder.
func (w *Worker) proceed(t *task) {
	switch err := t.advance(w.plan); {
	case errors.Is(err, errNotDecoded):
		w.enqueue(t)
	case err != nil:
		t.job.Err = err
	default:
		w.deliver(w, t)
		t.deliverBoxes()
	}
}

// enqueue asks for just the pixels that the task's pending view reads.
func (w *Worker) enqueue(t *task) {
	if t.header.Shrinkable && len(t.present) == 1 && !w.plan.options.FullScale {
		t.grid.shrink = t.view.shrink()
		_, t.grid.origin = t.header.Shrunk(t.grid.shrink)
	}
	t.request.Shrink, t.request.Crop = t.grid.shrink, t.view.locate(t.grid).part
	t.grid.offset = t.request.Crop.Min
	for _, data := range t.job.Encoded {
		if len(data) > 0 {
			w.group = append(w.group, t.request)
			w.group[len(w.group)-1].Data = data
			w.pixels += t.request.Crop.Dx() * t.request.Crop.Dy()
		}
	}
	w.waiting++
}

func (w *Worker) decodeGroup() {
	w.decoded = extend(w.decoded, len(w.group))
	for i := range w.group {
		w.group[i].Out = &w.decoded[i]
	}
	w.decoder.Decode(w.group)
	files := w.group
	for i := range w.waiting {
		t := &w.tasks[i]
		if t.job.Err = t.receive(files, w.plan); t.job.Err == nil {
			w.proceed(t)
		}
		files = files[len(t.inverted):]
	}
	clear(w.group)
	w.group, w.waiting, w.pixels = w.group[:0], 0, 0
}

// receive takes the task's slices from the start of a decoded group.
func (t *task) receive(files []codec.Job, p *Plan) error {
	for i, present := range t.present {
		if present == 0 {
			continue
		}
		file := &files[len(t.Slices)]
		if file.Err != nil {
			return t.atSlice(i, file.Err)
		}
		t.Slices = append(t.Slices, *file.Out)
	}
	t.encoded = false
	if p.decoding.deep {
		t.widen()
	}
	if p.options.Masks {
		t.paintMasks()
	}
	return nil
}

func (w *Worker) deliverImage(t *task) {
	t.renderer.drawImage(&t.job.Image, &t.Slices[0], &t.view, t.grid)
}

func (w *Worker) deliverTensors(t *task) {
	p := w.plan
	w.fill(&t.job.Out, p.result.axes, p.Float(), t, t.Slices, &t.view, t.grid)
	if p.options.Masks {
		mask := t.view.forMask()
		w.fill(&t.job.Mask, p.maskAxes, true, t, t.Masks, &mask, grid{})
	}
}

// fill draws a view of each image into a tensor, with zeros for blank slices and for padding.
func (w *Worker) fill(out *Tensor, axes []axis, float bool, t *task, images []Image, v *view, g grid) {
	p := w.plan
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
