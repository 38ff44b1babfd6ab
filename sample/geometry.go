package sample

import "image"

// Map is what a geometric step does: an affine map from an image of size From,
// seen through a window of size To. Coordinates are in pixels, with the corner of
// the image at 0, 0, so the centre of its first pixel is 0.5, 0.5.
type Map struct {
	// A point x, y goes to X[0]·x + X[1]·y + X[2], Y[0]·x + Y[1]·y + Y[2].
	X, Y     [3]float64
	From, To image.Point
}

// Mover is a value that lies on the image, and follows it through geometric steps.
type Mover interface {
	// Move applies one step's map. What leaves the window is gone for good.
	Move(m Map)
}

// Point returns where a point goes.
func (m Map) Point(x, y float64) (float64, float64) {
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
