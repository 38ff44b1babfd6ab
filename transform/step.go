// Package transform turns images into tensors.
//
// A [Pipeline] is a list of steps, written in Go or parsed from text such as
// "gray,resize=150x50,transpose,unit". [Compile] checks it, and a [Worker] runs it:
//
//	file ─ decode ─► pixels ─ steps ─► pixels ─ unit, normalize, chw ─► tensor
//
// Each step is declared once, by a [Definition], and [Register] adds your own. A
// geometric step states only a [Move], from which pixels, masks and boxes follow.
//
// Crops, a resize, flips and the conversion to float32 do not each make a pass
// over the pixels. They are noted, and carried out together when another step
// or the tensor needs the result. A leading crop thus reaches the decoder, and
// the last steps write straight into the batch. The result is the same as that
// of one step at a time, except where a photo is decoded at a reduced scale:
// see [Options.FullScale].
//
// docs/transforms.md lists every step with its parameters.
package transform

import (
	"errors"
	"fmt"
	"image"
	"math/rand/v2"
	"slices"
	"strings"
)

// A Step changes a sample. Implement it to add a step of your own.
//
// A step that changes the number of channels or the type of the samples must also
// have this method, which tells [Compile] what it makes of images of a given form:
//
//	Result(Form) (Form, error)
//
// The constructors of the built-in steps never fail: [Compile] and Apply report
// a parameter that is out of range.
type Step interface {
	// String spells the step with all that affects its result, since manifests
	// and cache keys hold it.
	String() string
	// Deterministic reports whether the step leaves Sample.Rand alone, so that
	// its result can be cached.
	Deterministic() bool
	// Apply changes the sample. It is called from several goroutines at once.
	Apply(*Sample) error
}

// A Pipeline is a list of steps, applied in order to an RGB image.
type Pipeline []Step

// String returns the one spelling of the pipeline, which [Parse] accepts if all steps are built in or registered.
func (p Pipeline) String() string {
	names := make([]string, len(p))
	for i, step := range p {
		names[i] = step.String()
	}
	return strings.Join(names, ",")
}

// Visible returns the pipeline without the steps that turn an image into a tensor, such as unit and chw.
func (p Pipeline) Visible() Pipeline {
	definitions := Definitions()
	return slices.DeleteFunc(slices.Clone(p), func(step Step) bool {
		name := Definition{Usage: step.String()}.Name()
		return slices.ContainsFunc(definitions, func(d Definition) bool { return d.Topic == tensorTopic && d.Name() == name })
	})
}

// A builtin is a step of this package. A geometric step has move, one that changes
// values has paint, and one that only directs the decoder or the layout has neither.
type builtin struct {
	spelling string
	invalid  error // What is wrong with the parameters.
	random   bool
	needs8   bool     // The step works on 8-bit samples only.
	fill     *float64 // The value of the pixels that the step adds, if it takes one.
	window   bool     // Files must be decoded at full precision for this step.
	// decoding marks a step that the decoder does if it leads the pipeline.
	decoding bool
	// cheap marks a step that costs no pass of its own, so its result is not worth caching.
	cheap bool
	// reducible marks a resize for which a photo may be decoded at a reduced scale.
	reducible bool

	// fits, if set, refuses a size of image, and size, if set, gives that of the result.
	// While a pipeline is compiled, a side that depends on the sample is zero in both.
	fits func(old image.Point) error
	size func(old image.Point) image.Point
	// plan, if set, notes what else the step does to the form of every sample.
	plan func(*form) error

	move  func(old image.Point, random *rand.Rand) Move
	paint func(*Sample) error
}

func fixedSize(size image.Point) func(image.Point) image.Point {
	return func(image.Point) image.Point { return size }
}

func (b *builtin) String() string      { return b.spelling }
func (b *builtin) Deterministic() bool { return !b.random }

var errChannels = errors.New("this step needs a gray or RGB image")

// Apply runs the step for code outside this package, and leaves nothing pending.
func (b *builtin) Apply(s *Sample) error {
	switch {
	case b.invalid != nil:
		return b.invalid
	case b.random && s.Rand == nil:
		return errors.New("a random step needs Sample.Rand")
	case b.move == nil && b.paint == nil:
		return errors.New("this step works only as part of a pipeline")
	}
	switch err := s.adopt(); {
	case err != nil:
		return err
	case !grayOrRGB(s.Slices[0].Channels):
		return errChannels
	case b.needs8 && !isBytes(&s.Slices[0]):
		return errors.New("this step needs 8-bit samples")
	}
	if err := b.run(s); err != nil {
		return err
	}
	return s.expose()
}

// run does the step, and may leave work pending.
func (b *builtin) run(s *Sample) error {
	old := s.image.view.size()
	switch err := b.checkFit(old); {
	case err != nil:
		return err
	case b.move != nil:
		return s.move(b.move(old, s.Rand))
	case b.paint != nil:
		return b.paint(s)
	}
	return nil
}

func (b *builtin) checkFit(old image.Point) error {
	if b.fits == nil {
		return nil
	}
	return b.fits(old)
}

// require makes the step invalid unless ok. The first failure is the one reported.
func (b *builtin) require(ok bool, format string, args ...any) *builtin {
	if !ok && b.invalid == nil {
		b.invalid = fmt.Errorf(format, args...)
	}
	return b
}

// maxSide bounds every length in a step's parameters, so that no product of two overflows.
const maxSide = 1 << 15

func (b *builtin) requireSides(sides ...int) *builtin {
	for _, side := range sides {
		b.require(side >= 1 && side <= maxSide, "a size must be from 1 to %d pixels, not %d", maxSide, side)
	}
	return b
}
