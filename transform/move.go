package transform

import (
	"cmp"
	"errors"
	"image"
	"math"

	"github.com/tfshard/tfshard/internal/kernel"
	"github.com/tfshard/tfshard/sample"
)

// A Move is all that a geometric step states: a window on the image, and an affine
// map between that window and the result. Pixels, masks, boxes and every other
// field follow from it. The zero Move changes nothing.
//
// A map that lays the result exactly on the window is a resize, a flip or a
// transposition, and is fused with its neighbours. Any other is a warp.
type Move struct {
	// Window is the part of the image that is used, and may reach beyond it. Zero means the whole image.
	Window image.Rectangle
	// Size is that of the result. Zero means the window's.
	Size image.Point
	// Back leads from a place x, y in the result to its place in the window, both
	// in pixels from their centres. Its rows a, b, c give a·x + b·y + c for the
	// new x and the new y. Zero stretches the window over the result.
	Back   [2][3]float64
	Filter Filter  // A warp takes Bilinear or Nearest.
	Fill   float64 // The value of the pixels that the image does not cover.

	merges bool         // A warp may take the place of a pending resize: see merge.go.
	bend   *kernel.Bend // If set, it takes the place of the window and the map.
}

// complete fills in the move's defaults for an image of size old, and checks it.
func (m *Move) complete(old image.Point) error {
	m.Window = cmp.Or(m.Window, image.Rectangle{Max: old})
	window := m.Window.Size()
	if m.Size = cmp.Or(m.Size, window); min(window.X, window.Y, m.Size.X, m.Size.Y) < 1 {
		return errors.New("a move's window and size must not be empty")
	}
	if m.Back == [2][3]float64{} {
		m.Back[0][0], m.Back[1][1] = float64(window.X)/float64(m.Size.X), float64(window.Y)/float64(m.Size.Y)
	}
	if _, _, exact := m.orientation(); exact && m.Filter.known() {
		return nil
	}
	// The bounds keep a warp's fixed-point places from overflowing. They also refuse NaN.
	bounded := func(row [3]float64) bool { return math.Abs(row[0])+math.Abs(row[1]) < 1e5 && math.Abs(row[2]) < 1e10 }
	if x, y := m.Back[0], m.Back[1]; !bounded(x) || !bounded(y) || x[0]*y[1] == x[1]*y[0] {
		return errors.New("a move's map must be finite, and must not flatten the image")
	}
	if m.Filter != Bilinear && m.Filter != Nearest {
		return errors.New("a warp's filter must be bilinear or nearest")
	}
	return nil
}

// orientation reports whether the map lays the result exactly on the window, and if so which way round.
func (m *Move) orientation() (flips kernel.Flips, transposed, exact bool) {
	x, y, size := m.Back[0], m.Back[1], m.Size
	if transposed = x[0] == 0; transposed {
		x[0], x[1], y[0], y[1], size = x[1], x[0], y[1], y[0], swapped(size)
	}
	spans := func(scale float64, from, to int) bool {
		return math.Abs(math.Abs(scale)*float64(from)-float64(to)) < 1e-6
	}
	exact = x[1] == 0 && x[2] == 0 && y[0] == 0 && y[2] == 0 && spans(x[0], size.X, m.Window.Dx()) && spans(y[1], size.Y, m.Window.Dy())
	return kernel.Flips{Mirror: x[0] < 0, Upend: y[1] < 0}, transposed, exact
}

// backward returns Back for places that are measured from the corner, less an inset.
// An inset of one half makes the centres of pixels whole numbers.
func (m *Move) backward(inset float64) sample.Map {
	centre := func(side int) float64 { return float64(float64(side)/2) - inset }
	row := func(r [3]float64, side int) [3]float64 {
		r[2] = centre(side) + r[2] - float64(r[0]*centre(m.Size.X)) - float64(r[1]*centre(m.Size.Y))
		return r
	}
	return sample.Map{X: row(m.Back[0], m.Window.Dx()), Y: row(m.Back[1], m.Window.Dy()), From: m.Size, To: m.Window.Size()}
}

// forward returns the map from an image of size old to the result.
func (m *Move) forward(old image.Point) sample.Map {
	back := m.backward(0)
	if m.bend != nil {
		back.Bend = m.bend
		return back
	}
	back.X[2], back.Y[2], back.To = back.X[2]+float64(m.Window.Min.X), back.Y[2]+float64(m.Window.Min.Y), old
	return back.Inverse()
}

// move applies a move to the image and to all that lies on it.
func (s *Sample) move(m Move) error {
	old := s.image.view.size()
	if m == (Move{merges: m.merges}) {
		return nil
	}
	if err := m.complete(old); err != nil {
		return err
	}
	if err := s.image.move(&m); err != nil {
		return err
	}
	return s.moveAnnotations(m, old)
}

// moveAnnotations applies a complete move to all that lies on an image of size old.
func (s *Sample) moveAnnotations(m Move, old image.Point) error {
	if s.hasMasks() {
		if err := s.masks.move(&m); err != nil {
			return err
		}
	}
	if len(s.movers) == 0 {
		return nil
	}
	if _, _, exact := m.orientation(); !exact && m.Window != (image.Rectangle{Max: old}) {
		// A warp could bring back into view what lies outside the window, so that is cut first.
		size := m.Window.Size()
		s.moveFields((&Move{Window: m.Window, Size: size, Back: [2][3]float64{{1, 0}, {0, 1}}}).forward(old))
		m.Window, old = image.Rectangle{Max: size}, size
	}
	s.moveFields(m.forward(old))
	return nil
}

func (s *Sample) moveFields(m sample.Map) {
	for _, mover := range s.movers {
		mover.Move(m)
	}
}
