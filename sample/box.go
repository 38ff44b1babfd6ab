package sample

import (
	"errors"
	"fmt"
	"math"
)

// Box marks a part of the upright image, in fractions of its width and height.
type Box struct {
	X, Y, Width, Height float32
	Slice               int  // Which slice of a volume it lies on, counted from 0.
	Gone                bool // The steps have left nothing of it.
}

// overshoot is how far rounding may take a box past the image's edge, as a fraction of the image.
const overshoot = 0.02

// Check refuses a box that has no area or lies outside the image, and cuts one that only overshoots it.
func (b *Box) Check() error {
	fault := func(cause string) error {
		return fmt.Errorf("(x %v, y %v, width %v, height %v) %s", b.X, b.Y, b.Width, b.Height, cause)
	}
	inside := func(start, length float32) bool {
		return start >= -overshoot && start+length <= 1+overshoot && start < 1 && start+length > 0
	}
	switch sum := float64(b.X + b.Y + b.Width + b.Height); {
	case math.IsNaN(sum) || math.IsInf(sum, 0):
		return fault("has a value that is not a finite number")
	case b.Width < 0 || b.Height < 0:
		return fault("has its corners swapped")
	case b.Width == 0 || b.Height == 0:
		return fault("has no area")
	case !inside(b.X, b.Width) || !inside(b.Y, b.Height):
		return fault("reaches outside the image: boxes are fractions of it, from 0 to 1")
	}
	cut := func(start, length *float32) {
		if end := *start + *length; *start < 0 || end > 1 {
			*start, *length = max(*start, 0), min(end, 1)-max(*start, 0)
		}
	}
	cut(&b.X, &b.Width)
	cut(&b.Y, &b.Height)
	return nil
}

func (b *Box) checkSlice(on *Image) error {
	if b.Slice < 0 || b.Slice >= on.Slices() || on.isBlank(b.Slice) {
		return errors.New("lies on a slice that is blank or missing")
	}
	return nil
}

// sliver is the width in pixels below which the rest of a box that was cut is only a rounding error.
const sliver = 1e-3

// Move gives the box the bounds of its moved corners, cut to the window, and returns the
// share of those bounds that is left. The box is Gone if there is none.
func (b *Box) Move(m Map) (left float64) {
	x, y, width, height := float64(b.X), float64(b.Y), float64(m.From.X), float64(m.From.Y)
	x0, y0, x1, y1 := m.bounds(x*width, y*height, (x+float64(b.Width))*width, (y+float64(b.Height))*height)
	left = 1
	side := func(from, to float64, window int) (start, length float32) {
		whole := to - from
		from, to = max(from, 0), min(to, float64(window))
		if b.Gone = b.Gone || to-from <= min(sliver, whole/2); whole-(to-from) > sliver {
			left *= max(to-from, 0) / whole
		}
		return float32(from / float64(window)), float32((to - from) / float64(window))
	}
	b.X, b.Width = side(x0, x1, m.To.X)
	b.Y, b.Height = side(y0, y1, m.To.Y)
	return left
}
