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

// Move gives the box the bounds of its moved corners, cut to the window. It is Gone if nothing is left.
func (b *Box) Move(m Map) {
	left, top, right, bottom := math.Inf(1), math.Inf(1), math.Inf(-1), math.Inf(-1)
	for corner := range 4 {
		x := float64(b.X) + float64(float64(b.Width)*float64(corner&1))
		y := float64(b.Y) + float64(float64(b.Height)*float64(corner>>1))
		x, y = m.Point(x*float64(m.From.X), y*float64(m.From.Y))
		left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
	}
	side := func(from, to float64, window int) (start, length float32) {
		whole := to - from
		from, to = max(from, 0), min(to, float64(window))
		b.Gone = b.Gone || to-from <= min(sliver, whole/2)
		return float32(from / float64(window)), float32((to - from) / float64(window))
	}
	b.X, b.Width = side(left, right, m.To.X)
	b.Y, b.Height = side(top, bottom, m.To.Y)
}
