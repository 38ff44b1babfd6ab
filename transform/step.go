// Package transform turns encoded images into tensors.
//
// A [Pipeline] is a list of steps, written in Go or parsed from text such as
// "gray,resize=150x50,transpose,unit". [Compile] checks it, and a [Worker] runs it:
//
//	file ─ decode ─► pixels ─ steps ─► pixels ─ unit, normalize, chw ─► tensor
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
	"strings"
)

// A Step changes a sample. Implement it to add a step of your own.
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

// String returns the one spelling of the pipeline, which [Parse] accepts if all steps are built in.
func (p Pipeline) String() string {
	names := make([]string, len(p))
	for i, step := range p {
		names[i] = step.String()
	}
	return strings.Join(names, ",")
}

// A builtin is a step of this package.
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

	// plan, if set, works out what the step does to the form of every sample.
	plan func(*form) error
	// run, if set, does the step. It may leave work pending, and returns
	// errNotDecoded if it needs pixels that are not there yet.
	run func(*Sample) error
}

func (b *builtin) String() string      { return b.spelling }
func (b *builtin) Deterministic() bool { return !b.random }

func (b *builtin) Apply(s *Sample) error {
	switch {
	case b.invalid != nil:
		return b.invalid
	case b.random && s.Rand == nil:
		return errors.New("a random step needs Sample.Rand")
	case b.run == nil:
		return errors.New("this step works only as part of a pipeline")
	}
	if err := s.adopt(); err != nil {
		return err
	}
	if b.needs8 && len(s.Slices[0].Uint8) == 0 {
		return errors.New("this step needs 8-bit samples")
	}
	if err := b.run(s); err != nil {
		return err
	}
	return s.settle()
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
