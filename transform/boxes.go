package transform

import (
	"image"
	"math"

	"github.com/tfshard/tfshard/internal/kernel"
)

// A move takes a point of an image to its place in the next, both in pixels.
type move func(x, y float64) (float64, float64)

// moveBoxes gives each box the bounds of its moved corners, cut to an image of the given size.
func (s *Sample) moveBoxes(size image.Point, to move) {
	for i := range s.Boxes {
		b := &s.Boxes[i]
		left, top, right, bottom := math.Inf(1), math.Inf(1), math.Inf(-1), math.Inf(-1)
		for corner := range 4 {
			x, y := to(float64(b.X)+float64(b.Width)*float64(corner&1), float64(b.Y)+float64(b.Height)*float64(corner>>1))
			left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
		}
		width, height := float64(size.X), float64(size.Y)
		b.Gone = b.Gone || outside(left, right, width) || outside(top, bottom, height)
		left, top = max(left, 0), max(top, 0)
		b.X, b.Y, b.Width, b.Height = float32(left), float32(top), float32(min(right, width)-left), float32(min(bottom, height)-top)
	}
}

// outside reports whether a box's side has nothing in common with the image's. A side of no length may lie on its edge.
func outside(from, to, length float64) bool {
	return to < 0 || from > length || from < to && (to == 0 || from == length)
}

// placeBoxes takes in the job's boxes, on an image of the file's size.
func (t *task) placeBoxes() {
	t.Boxes = append(t.Boxes[:0], t.job.Boxes...)
	t.moveBoxes(t.fileSize, func(x, y float64) (float64, float64) { return x * float64(t.fileSize.X), y * float64(t.fileSize.Y) })
}

// deliverBoxes gives the job its boxes, in fractions of the result.
func (t *task) deliverBoxes() {
	if len(t.Boxes) == 0 {
		return
	}
	size := t.view.size()
	t.moveBoxes(size, t.view.move)
	t.moveBoxes(image.Pt(1, 1), func(x, y float64) (float64, float64) { return x / float64(size.X), y / float64(size.Y) })
	copy(t.job.Boxes, t.Boxes)
}

func (v *view) move(x, y float64) (float64, float64) {
	x, y = x-float64(v.crop.Min.X), y-float64(v.crop.Min.Y)
	if v.resizes() {
		x = x*float64(v.resized.X)/float64(v.crop.Dx()) - float64(v.keep.Min.X)
		y = y*float64(v.resized.Y)/float64(v.crop.Dy()) - float64(v.keep.Min.Y)
	}
	if v.flips.Mirror {
		x = float64(v.frame().Dx()) - x
	}
	if v.flips.Upend {
		y = float64(v.frame().Dy()) - y
	}
	if v.transposed {
		return y, x
	}
	return x, y
}

// unwarp solves a warp, which leads from the centres of the result's pixels back to the source.
func unwarp(w *kernel.Warp, x, y float64) (float64, float64) {
	x, y = x-0.5-w.X[2], y-0.5-w.Y[2]
	determinant := float64(w.X[0]*w.Y[1]) - float64(w.X[1]*w.Y[0])
	return (float64(x*w.Y[1])-float64(y*w.X[1]))/determinant + 0.5, (float64(y*w.X[0])-float64(x*w.Y[0]))/determinant + 0.5
}
