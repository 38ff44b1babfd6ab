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
// In the source, plan.go compiles a pipeline and job.go runs it. A layer holds the
// pixels, its view is the work pending on them, and render.go does that work.
// table.go folds changes of values, and chance.go and views.go run steps within steps.
//
// docs/transforms.md lists every step with its parameters.
package transform

import (
	"slices"
	"strings"
)

// A Step changes a sample. Implement it to add a step of your own.
// It must keep the number of slices, and move pixels only with [Sample.Move], so that annotations follow.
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

// Visible returns the pipeline without the steps that turn an image into a tensor, such as unit and chw, or work on batches.
// It has the steps of the first epoch.
func (p Pipeline) Visible() Pipeline {
	definitions := Definitions()
	return slices.DeleteFunc(p.At(0), func(step Step) bool {
		name := Definition{Usage: step.String()}.Name()
		return slices.ContainsFunc(definitions, func(d Definition) bool { return (d.Topic == tensorTopic || d.Topic == batchTopic) && d.Name() == name })
	})
}
