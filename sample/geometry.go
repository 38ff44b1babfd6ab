package sample

import (
	"image"
	"math"
)

// Map is what a geometric step does: an affine map from an image of size From,
// seen through a window of size To. Coordinates are in pixels, with the corner of
// the image at 0, 0, so the centre of its first pixel is 0.5, 0.5.
type Map struct {
	// A point x, y goes to X[0]·x + X[1]·y + X[2], Y[0]·x + Y[1]·y + Y[2].
	X, Y     [3]float64
	From, To image.Point
	// Bend, if set, takes the place of X and Y. Such a map has no Then or Inverse, and is valid until the sample is collated.
	Bend Bend
}

// Mover is a value that lies on the image, and follows it through geometric steps.
type Mover interface {
	// Move applies one step's map. What leaves the window is gone for good.
	Move(m Map)
}

// Merger is a Mover that can take in the same field of another sample, as a mosaic needs.
type Merger interface {
	Mover
	// Merge adds a checked value of the same kind, which has been moved onto the same
	// picture. It borrows that value's files and byte strings.
	Merge(other Value)
}

// shift returns the map that cuts a part out of a picture.
func shift(size image.Point, part image.Rectangle) Map {
	return Map{X: [3]float64{1, 0, -float64(part.Min.X)}, Y: [3]float64{0, 1, -float64(part.Min.Y)}, From: size, To: part.Size()}
}

// IsIdentity reports whether the map changes nothing.
func (m Map) IsIdentity() bool { return m == shift(m.From, image.Rectangle{Max: m.From}) }

// scaled returns the same move for pictures that are so many times as large.
func (m Map) scaled(times int) Map {
	m.X[2], m.Y[2], m.From, m.To = float64(m.X[2]*float64(times)), float64(m.Y[2]*float64(times)), m.From.Mul(times), m.To.Mul(times)
	return m
}

// bounds returns the least rectangle that holds a moved one.
func (m Map) bounds(x0, y0, x1, y1 float64) (left, top, right, bottom float64) {
	left, top, right, bottom = math.Inf(1), math.Inf(1), math.Inf(-1), math.Inf(-1)
	steps := 1.0 // Along each side. An affine map keeps the sides straight, so the corners are enough.
	if m.Bend != nil {
		steps = max(math.Ceil(max(x1-x0, y1-y0)/bendStep), 1)
	}
	for step := 0.0; step < steps; step++ {
		across, down := (x1-x0)*step/steps, (y1-y0)*step/steps
		for _, point := range [4][2]float64{{x0 + across, y0}, {x1, y0 + down}, {x1 - across, y1}, {x0, y1 - down}} {
			x, y := m.Point(point[0], point[1])
			left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
		}
	}
	return left, top, right, bottom
}

// Point returns where a point goes.
func (m Map) Point(x, y float64) (float64, float64) {
	if m.Bend != nil {
		return m.Bend.Forward(x, y)
	}
	// The conversions forbid fused multiplication, so that all processors round alike.
	return float64(m.X[0]*x) + float64(m.X[1]*y) + m.X[2], float64(m.Y[0]*x) + float64(m.Y[1]*y) + m.Y[2]
}

// Then returns the map that does m and then next. It forgets m's window.
func (m Map) Then(next Map) Map {
	row := func(r [3]float64) [3]float64 {
		return [3]float64{
			float64(r[0]*m.X[0]) + float64(r[1]*m.Y[0]),
			float64(r[0]*m.X[1]) + float64(r[1]*m.Y[1]),
			float64(r[0]*m.X[2]) + float64(r[1]*m.Y[2]) + r[2],
		}
	}
	return Map{X: row(next.X), Y: row(next.Y), From: m.From, To: next.To}
}

// Inverse returns the map that leads back.
func (m Map) Inverse() Map {
	d := m.determinant()
	back := Map{X: [3]float64{m.Y[1] / d, -m.X[1] / d}, Y: [3]float64{-m.Y[0] / d, m.X[0] / d}, From: m.To, To: m.From}
	x, y := back.Point(m.X[2], m.Y[2])
	back.X[2], back.Y[2] = -x, -y
	return back
}

// Mirrors reports whether the map swaps left and right hands.
func (m Map) Mirrors() bool { return m.determinant() < 0 }

func (m Map) determinant() float64 { return float64(m.X[0]*m.Y[1]) - float64(m.X[1]*m.Y[0]) }
