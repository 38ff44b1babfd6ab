package kernel

import (
	"math"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// An Axis says how the columns, or the rows, of an image are resized.
type Axis struct {
	Filter Filter
	Source int // The number of source pixels.
	// Start and Length give the stretch of the source that the result spans. It
	// is all of it, unless the source was decoded at a reduced scale.
	Start, Length float64
	Size          int // The number of pixels in the whole result.
	From, To      int // The pixels of the result that are wanted.
}

// Reach returns the source pixels on which the wanted ones depend.
func (a Axis) Reach() (from, to int) {
	f := a.footprint()
	from, _ = f.covers(a.From)
	_, to = f.covers(a.To - 1)
	return from, to
}

// A footprint places the filter on the source for each pixel of the result.
type footprint struct {
	Axis
	scale   float64 // Source pixels for each one of the result.
	stretch float64 // How much the filter is widened.
	radius  float64
}

func (a Axis) footprint() footprint {
	f := footprint{Axis: a, scale: a.Length / float64(a.Size), stretch: 1}
	if a.Filter.Antialiased() {
		f.stretch = max(f.scale, 1)
	}
	f.radius = float64(a.Filter.radius() * f.stretch)
	return f
}

// center is where result pixel i lies in the source, whose pixel j lies at j + 1/2.
func (f *footprint) center(i int) float64 { return f.Start + float64((float64(i)+0.5)*f.scale) }

// covers returns the source pixels under the filter for result pixel i: at least one.
func (f *footprint) covers(i int) (from, to int) {
	if f.Filter == Nearest {
		// PyTorch works in float32, which sometimes picks another pixel than exact arithmetic.
		from = min(int(float32(i)*(float32(f.Source)/float32(f.Size))), f.Source-1)
		return from, from + 1
	}
	center := f.center(i)
	return max(int(center-f.radius+0.5), 0), min(int(center+f.radius+0.5), f.Source)
}

// Weights for 8-bit samples are in units of 2^-weightBits. Pillow's have fineBits more.
const (
	weightBits = 14
	fineBits   = 8
)

// A span is a run of source pixels, counted from the start of the axis's reach.
type span struct{ first, count int32 }

// weights holds the blend that makes each wanted pixel of an axis.
type weights struct {
	axis   Axis
	spans  []span
	widest int       // The greatest count of a span.
	stride int       // Weights a pixel: an even number, padded with zeros.
	exact  []float64 // Each pixel's add up to 1.
	fixed  []int16   // Each pixel's add up to exactly 1 << weightBits, unless they are refined.
	fine   []int16   // The further bits of refined weights, or empty.
}

// prepare computes the weights for an axis, and reports whether they changed.
func (w *weights) prepare(axis Axis) bool {
	if axis == w.axis {
		return false
	}
	w.axis = axis
	f := axis.footprint()
	origin, _ := f.covers(axis.From)
	w.spans, w.widest = pixel.Resize(w.spans, axis.To-axis.From), 0
	for i := range w.spans {
		from, to := f.covers(axis.From + i)
		w.spans[i] = span{int32(from - origin), int32(to - from)}
		w.widest = max(w.widest, to-from)
	}
	w.stride = roundUp(w.widest, 2)
	w.exact = pixel.Resize(w.exact, len(w.spans)*w.stride)
	w.fixed = pixel.Resize(w.fixed, len(w.spans)*w.stride)
	w.fine = w.fine[:0]
	clear(w.fixed)
	step := 1 / f.stretch
	for i, s := range w.spans {
		exact, sum := w.exact[i*w.stride:][:s.count], 1.0
		if s.count == 1 {
			exact[0] = 1
		} else {
			offset := float64(origin+int(s.first)) + 0.5 - f.center(axis.From+i)
			sum = axis.Filter.sample(exact, float64(offset*step), step)
		}
		normalize(w.fixed[i*w.stride:], exact, 1/sum)
	}
	return true
}

// refine gives the weights Pillow's precision and rounding, and so a pass its very bytes.
func (w *weights) refine() {
	w.fine = pixel.Resize(w.fine, len(w.fixed))
	clear(w.fine)
	for i, s := range w.spans {
		for k := i * w.stride; k < i*w.stride+int(s.count); k++ {
			weight := int32(float64(w.exact[k]*(1<<(weightBits+fineBits))) + math.Copysign(0.5, w.exact[k]))
			w.fixed[k], w.fine[k] = int16(weight>>fineBits), int16(weight&(1<<fineBits-1))
		}
	}
}

// normalize scales exact and rounds it into fixed. It rounds the running total,
// so that the errors do not add up and a flat image stays flat.
func normalize(fixed []int16, exact []float64, scale float64) {
	const bias = 1 << weightBits // Keeps the total positive, so that conversion rounds down.
	total, given := 0.0, int32(bias)
	for k := range exact {
		exact[k] = float64(exact[k] * scale)
		total += exact[k]
		due := int32(float64(total*(1<<weightBits)) + (bias + 0.5))
		fixed[k], given = int16(due-given), due
	}
}
