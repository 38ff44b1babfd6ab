package transform

import (
	"cmp"
	"slices"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
)

// Options are the settings of a [Plan]. The zero value is a good default.
type Options struct {
	// MaxPixels bounds each image that is decoded or made. Zero means 2^28.
	MaxPixels int
	// FullScale keeps a JPEG photo from being decoded at a half, a quarter or an
	// eighth of its size. That is otherwise done when the first thing to happen
	// to its pixels, crops aside, is an antialiased resize to a far smaller size.
	FullScale bool
	// Masks turns each job's boxes into a mask that moves with the image.
	Masks bool
	// Boxes moves [Job.Boxes] with the image. The fields of [Job.Sample] always move,
	// but need this too if a pipeline with a step of your own is cached.
	Boxes bool
	// Depth, if set, makes each sample a volume, padded with blank slices to so many.
	Depth int
	// Stored says that the plan is only for [Worker.Image], which keeps measured values. A fill may then be one of those.
	Stored bool
}

// A Plan is a checked pipeline. It does not change, and any number of workers may share it.
type Plan struct {
	options     Options
	decoding    decoding
	steps       Pipeline // Those that are left after decoding.
	forms       []Form   // What each of the steps gives.
	result      form
	maskAxes    []axis
	checkpoints []checkpoint
	mosaic      *mosaic // Nil unless the first of the steps is one.
	views       []*Plan // Those after the first, which is this plan's own result.
	mixing      *Mixing // Nil unless the pipeline ends with a batch step.
	keepsDepth  bool    // The steps are geometric or the decoder's, so a deep image can stay deep.
}

// decoding is what the leading steps ask of the decoder.
type decoding struct {
	gray       bool
	deep       bool
	bands      int
	background codec.Background
}

// Compile checks that the steps can follow each other. An empty pipeline gives
// 8-bit RGB. Errors are of the kind [problem.Usage].
func Compile(pipeline Pipeline, options Options) (*Plan, error) {
	if options.MaxPixels < 0 || options.Depth < 0 || options.Depth > maxSide {
		return nil, problem.Optionf("the pixel limit must not be negative, and the depth must be from 0 to %d", maxSide)
	}
	if slices.Contains(pipeline, nil) {
		return nil, problem.Optionf("the pipeline holds a nil step")
	}
	options.MaxPixels = cmp.Or(options.MaxPixels, codec.DefaultMaxPixels)
	views := pipeline.Views()
	p, err := compile(views[0], options)
	if err == nil {
		err = p.addViews(views[1:])
	}
	if err != nil {
		return nil, err
	}
	return p, nil
}

// compile is Compile for one view.
func compile(pipeline Pipeline, options Options) (*Plan, error) {
	p := &Plan{options: options, maskAxes: []axis{rowAxis, columnAxis}}
	pipeline, err := p.takeMixing(pipeline)
	if err != nil {
		return nil, err
	}
	if options.Depth > 0 {
		p.maskAxes = slices.Insert(p.maskAxes, 0, depthAxis)
	}
	f := form{channels: 3, stage: shades, axes: append(slices.Clone(p.maskAxes), channelAxis), maxPixels: options.MaxPixels, stored: options.Stored}
	if windows := windowsIn(pipeline); windows > 0 {
		f.stage, p.decoding.deep = measured, true
		if windows > 1 {
			f.channels, p.decoding.gray = 1, true
		}
	}

	for i, step := range pipeline {
		if bands := traits(step).bands; bands > 0 && i > 0 {
			return nil, problem.Optionf("transform %s: this step must lead the pipeline", step)
		} else if bands > 0 {
			f.stage, p.decoding.bands = measured, bands
		}
		if traits(step).spelling == "rgb" && f.channels == 3 {
			continue
		}
		before := f
		err := f.advance(step)
		if m := traits(step).mosaic; m != nil && err == nil {
			err = p.startMosaic(*m, &f)
		}
		if err != nil {
			return nil, problem.Optionf("transform %s: %w", step, err)
		}
		if f.decoded {
			p.offerCheckpoint(&before)
			p.steps, p.forms = append(p.steps, p.merging(step)), append(p.forms, f.public())
		} else {
			p.decoding.gray, p.decoding.background = f.channels == 1, f.background
		}
	}
	p.offerCheckpoint(&f)
	if f.channels != 1 && !slices.Contains(f.axes, channelAxis) {
		return nil, problem.Optionf("transform rgb: this step must come before squeeze")
	}
	if f.half != "" && f.stage == shades {
		return nil, problem.Optionf("transform %s: a later step makes the values 8-bit; put this step last", f.half)
	}
	p.result = f
	p.keepsDepth = !slices.ContainsFunc(pipeline, func(step Step) bool {
		b := traits(step)
		return !b.moves() && !b.decoding && b.bands == 0 || b.needs8 && slices.Contains(p.steps, step)
	})
	if f.measuredFill != nil && !p.keepsDepth {
		return nil, problem.Optionf("transform %s: %w", f.measuredFill, errFill)
	}
	return p, nil
}

// traits returns the description of a built-in step, or an empty one for a user's step.
func traits(step Step) *builtin {
	if b, ok := step.(*builtin); ok {
		return b
	}
	return &builtin{}
}

// Type returns the type of the tensors' values: uint8, float32, float16 or bfloat16.
func (p *Plan) Type() string { return p.result.element() }

// Float reports whether tensors hold floating-point values. Otherwise they are uint8.
func (p *Plan) Float() bool { return p.result.stage != shades }

// Shape returns the shape of one sample's tensor, if the pipeline fixes it.
func (p *Plan) Shape() ([]int, bool) {
	shape, _, _ := p.result.shape(nil, p.result.axes, p.options.Depth, p.result.size)
	if slices.Contains(shape, 0) {
		return nil, false
	}
	return shape, true
}

// Storable returns nil if the result is an image that a file can hold, as
// [Worker.Image] needs. Otherwise it says why not.
func (p *Plan) Storable() error {
	switch {
	case len(p.views) > 0:
		return problem.Optionf("an image file cannot hold several views; make them when reading")
	case p.mosaic != nil || p.mixing != nil:
		return problem.Optionf("a mosaic or a mix is drawn anew for each epoch; apply it when reading")
	case p.result.stage > shades || p.result.half != "":
		return problem.Optionf("an image file cannot hold the result of unit or normalize; apply them when reading")
	case p.result.planar || p.result.reshaped:
		return problem.Optionf("an image file cannot hold the result of chw, squeeze or unsqueeze; apply them when reading")
	case p.options.Depth > 0 || !grayOrRGB(p.result.channels) && !p.Float():
		return problem.Optionf("an image file cannot hold a volume, or shades in other channels than gray or RGB")
	}
	return nil
}

// CheckFields returns an error if a step needs a field that the samples lack, or cannot serve one that they have.
func (p *Plan) CheckFields(spec sample.Spec) error {
	if p.mosaic != nil {
		return cmp.Or(p.mosaic.tile.CheckFields(spec), checkFields(p.steps, spec))
	}
	return checkFields(p.steps, spec)
}

func checkFields(steps []Step, spec sample.Spec) error {
	for _, step := range steps {
		if err := checkFields(traits(step).choices, spec); err != nil {
			return err
		}
		if serves := traits(step).serves; serves != nil {
			if err := serves(spec); err != nil {
				return problem.Optionf("transform %s: %w", step, err)
			}
		}
	}
	return nil
}

// CheckAfter returns an error if the plan has a window or raw, and the steps with which
// a set was packed have already reduced its images to 8 bits.
func (p *Plan) CheckAfter(packed string) error {
	if !p.decoding.deep && p.decoding.bands == 0 {
		return nil
	}
	if steps, err := Parse(packed); err == nil {
		if earlier, err := Compile(steps, Options{Stored: true}); err == nil && earlier.keepsDepth {
			return nil
		}
	}
	return problem.Optionf("transform window or raw: the set was packed with %s, which left 8-bit shades in place of the measured values; "+
		"leave that step out, or pack again with only gray and geometric steps", packed)
}
