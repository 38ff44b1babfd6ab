package sample

import (
	"image"
	"math"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// A Bend moves the points of an image in a way that no affine map can, as a change of perspective does.
type Bend interface {
	// Forward returns where a point goes, and Back where one came from.
	Forward(x, y float64) (float64, float64)
	Back(x, y float64) (float64, float64)
}

// bendStep is the distance between the points at which the side of a rectangle is followed through a bend, in pixels.
const bendStep = 2

// resampleBent is resample for moves of which some bend. It takes each pixel back through one move after another.
func resampleBent[T pixel.Sample](r *resampler, result []T, src *Pixels, part image.Rectangle) {
	// Only the pixels around the place that the part goes to can show it.
	scale, size := float64(r.scale), r.bent[len(r.bent)-1].To.Mul(r.scale)
	x0, y0, x1, y1 := float64(part.Min.X)/scale, float64(part.Min.Y)/scale, float64(part.Max.X)/scale, float64(part.Max.Y)/scale
	r.backs = r.backs[:0]
	for _, m := range r.bent {
		x0, y0, x1, y1 = m.bounds(x0, y0, x1, y1)
		x0, y0, x1, y1 = max(x0-bendStep, 0), max(y0-bendStep, 0), min(x1+bendStep, float64(m.To.X)), min(y1+bendStep, float64(m.To.Y))
		r.backs = append(r.backs, m.Inverse())
	}
	values, channels := pixel.Samples[T](src), src.Channels
	for y := int(y0 * scale); y < int(math.Ceil(y1*scale)); y++ {
		for x := int(x0 * scale); x < int(math.Ceil(x1*scale)); x++ {
			if from, shown := r.unbend(x, y); shown && from.In(part) {
				at := (from.Y-part.Min.Y)*src.Stride + (from.X-part.Min.X)*channels
				for c := range channels {
					result[(y*size.X+x)*channels+c] = values[at+c]
				}
			}
		}
	}
}

// unbend returns the pixel that lies under the centre of one of the result, unless it is outside the window of some move.
func (r *resampler) unbend(column, row int) (_ image.Point, shown bool) {
	scale := float64(r.scale)
	x, y := (float64(column)+0.5)/scale, (float64(row)+0.5)/scale
	for i := len(r.bent) - 1; i >= 0; i-- {
		if m := &r.bent[i]; m.Bend != nil {
			x, y = m.Bend.Back(x, y)
		} else {
			x, y = r.backs[i].Point(x, y)
		}
		if window := r.bent[i].From; !(x >= 0 && y >= 0 && x < float64(window.X) && y < float64(window.Y)) {
			return image.Point{}, false
		}
	}
	return image.Pt(int(float64(x*scale)+nudge), int(float64(y*scale)+nudge)), true
}
