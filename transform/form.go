package transform

import (
	"errors"
	"image"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// A stage is what the values of a sample mean. A pipeline passes through them in this order.
type stage int

const (
	measured   stage = iota // The file's own values, as float32, ahead of a window.
	shades                  // 8-bit.
	units                   // Float32 from 0 to 1.
	normalized              // Float32.
)

// An axis is one dimension of a tensor.
type axis int

const (
	depthAxis axis = iota
	rowAxis
	columnAxis
	channelAxis
	addedAxis
)

// A form is what is known of every sample at some point in a pipeline.
type form struct {
	size       image.Point // A side is zero if it depends on the sample.
	channels   int
	stage      stage
	transposed bool

	axes     []axis
	planar   bool
	reshaped bool // An axis was added or removed.

	decoded    bool // A step has come that is not the decoder's.
	background pixel.Background
	reducible  bool // A resize has come for which a photo may be decoded at a reduced scale.
	maxPixels  int
}

// advance checks that a step can come next, and notes what it does.
func (f *form) advance(step Step) error {
	b, ok := step.(*builtin)
	if !ok {
		f.size, f.decoded = image.Point{}, true
		return nil
	}
	f.decoded = f.decoded || !b.decoding
	switch {
	case b.invalid != nil:
		return b.invalid
	case b.needs8 && f.decoded && f.stage == measured:
		return errors.New("this step needs 8-bit pixels, so it must come after window")
	case (b.needs8 || b.fill != nil) && f.stage > shades:
		return errors.New("this step must come before unit or normalize, which make the pixels float32")
	case b.fill != nil && f.stage == shades && (*b.fill < Black || *b.fill > White):
		return errors.New("the fill must be from 0 to 255, except ahead of window")
	case b.plan == nil:
		return nil
	}
	return b.plan(f)
}

func (f *form) setSize(size image.Point) error {
	f.size = size
	return checkPixels(size, f.maxPixels)
}

func (f *form) resize(size image.Point, filter Filter) error {
	f.reducible = f.reducible || filter.antialiased()
	return f.setSize(size)
}

// shape appends the shape of a tensor with these axes, and returns which of them holds the image's width.
func (f *form) shape(shape []int, axes []axis, depth int, size image.Point) (_ []int, widthAxis int) {
	lengths := [...]int{depthAxis: depth, rowAxis: size.Y, columnAxis: size.X, channelAxis: f.channels, addedAxis: 1}
	for i, a := range axes {
		shape = append(shape, lengths[a])
		if a == columnAxis && !f.transposed || a == rowAxis && f.transposed {
			widthAxis = i
		}
	}
	return shape, widthAxis
}
