package transform

import (
	"cmp"
	"errors"
	"image"

	"github.com/tfshard/tfshard/internal/kernel"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// A Form is what is known of every image at some point in a pipeline. See [Step].
type Form struct {
	Size image.Point // A side is zero if it depends on the sample.
	// Channels is 1 for gray and 3 for RGB. The steps that change colours take no other number.
	Channels int
	// Float is set for float32 samples. When a step of your own makes them so, normalize takes them to run from 0 to 1.
	Float bool
}

func (f Form) describes(m *Image) bool {
	sized := cmp.Or(f.Size.X, m.Width) == m.Width && cmp.Or(f.Size.Y, m.Height) == m.Height
	return sized && f.Channels == m.Channels && f.Float != isBytes(m)
}

// A stage is what the values of a sample mean. A pipeline passes through them in this order.
type stage int

const (
	measured   stage = iota // The file's own values, as float32, after raw or ahead of a window.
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

// A form is all that Compile knows of the samples at some point in a pipeline. [Form] is the part that users' steps see.
type form struct {
	size       image.Point // A side is zero if it depends on the sample.
	channels   int
	stage      stage
	transposed bool

	half     kernel.Half // Set if the tensor's floats have 16 bits.
	axes     []axis
	planar   bool
	reshaped bool // An axis was added or removed.

	decoded    bool // An earlier step needed the pixels, so the decoder can do no more steps.
	background pixel.Background
	reducible  bool // An earlier resize lets a photo be decoded at a reduced scale.
	maxPixels  int

	stored       bool // As in Options.
	measuredFill Step // One whose fill is no shade, and so suits only files of measured values.
}

var errFill = errors.New("the fill must be from 0 to 255, except for measured values: ahead of window, or in a DICOM file that is packed with geometric steps alone")

// advance checks that a step can come next, and notes what it does.
func (f *form) advance(step Step) error {
	b, ok := step.(*builtin)
	if !ok {
		return f.advanceOwn(step)
	}
	f.decoded = f.decoded || !b.decoding
	switch {
	case b.invalid != nil:
		return b.invalid
	case b.needs8 && f.decoded && f.stage == measured:
		return errors.New("this step needs 8-bit pixels, so it must come after window")
	case (b.needs8 || b.fill != nil) && f.stage > shades:
		return errors.New("this step must come before unit or normalize, which make the pixels float32")
	case !b.takes(f.channels):
		return errChannels
	case b.fill != nil && f.stage == shades && (*b.fill < Black || *b.fill > White):
		if f.measuredFill = step; !f.stored {
			return errFill
		}
	}
	if err := b.checkFit(f.size); err != nil {
		return err
	}
	f.reducible = f.reducible || b.reducible
	if b.size != nil {
		f.size = b.size(f.size)
	}
	if err := checkPixels(f.size, f.maxPixels); err != nil || b.plan == nil {
		return err
	}
	return b.plan(f)
}

// A resulter is a user's step that says what it gives.
type resulter interface{ Result(Form) (Form, error) }

// advanceOwn is advance for a user's step.
func (f *form) advanceOwn(step Step) error {
	before := f.public()
	f.size, f.decoded = image.Point{}, true
	declared, ok := step.(resulter)
	if !ok {
		return nil
	}
	after, err := declared.Result(before)
	if err != nil || after.Channels < 1 || min(after.Size.X, after.Size.Y) < 0 {
		return cmp.Or(err, errors.New("its Result has no channels, or a negative size"))
	}
	f.size, f.channels = after.Size, after.Channels
	if !after.Float {
		f.stage = shades
	} else if !before.Float {
		f.stage = units
	}
	return checkPixels(f.size, f.maxPixels)
}

// element returns the type of a tensor's values.
func (f *form) element() string {
	if f.stage == shades {
		return "uint8"
	}
	return cmp.Or(string(f.half), "float32")
}

func (f *form) public() Form { return Form{f.size, f.channels, f.stage != shades} }

// shape appends the shape of a tensor with these axes, and returns which of them hold the image's width and height.
func (f *form) shape(shape []int, axes []axis, depth int, size image.Point) (_ []int, widthAxis, heightAxis int) {
	lengths := [...]int{depthAxis: depth, rowAxis: size.Y, columnAxis: size.X, channelAxis: f.channels, addedAxis: 1}
	for i, a := range axes {
		shape = append(shape, lengths[a])
		if a == columnAxis && !f.transposed || a == rowAxis && f.transposed {
			widthAxis = i
		} else if a == columnAxis || a == rowAxis {
			heightAxis = i
		}
	}
	return shape, widthAxis, heightAxis
}
