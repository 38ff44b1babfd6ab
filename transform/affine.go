package transform

import (
	"cmp"
	"image"
	"math"

	"github.com/tfshard/tfshard/internal/kernel"
)

// WarpOptions are what the rotations and [RandomAffine] have in common. The
// zero value blends bilinearly, and fills with black.
type WarpOptions struct {
	Filter Filter  // Bilinear or Nearest.
	Fill   float64 // The value outside the image: see [White].
}

// warpStep returns a step with the options' spelling after its own parameters.
func warpStep(name string, options WarpOptions, parameters ...string) *builtin {
	step := &builtin{spelling: spell(name, append(parameters, options.Filter.option(), spellFill(options.Fill, Black))...)}
	return step.filling(options.Fill).
		require(options.Filter == Bilinear || options.Filter == Nearest, "the filter must be bilinear or nearest")
}

// Rotate turns the image counter-clockwise about its centre. With expand the
// image grows to hold its corners; without, it keeps its size.
func Rotate(degrees float64, expand bool, options WarpOptions) Step {
	m := motion{degrees: degrees, scale: 1}
	resize, flag := func(size image.Point) image.Point { return size }, ""
	if expand {
		resize, flag = m.bounds, "expand"
	}
	step := warpStep("rotate", options, spellNumber(degrees), flag)
	step.plan = func(f *form) error {
		if expand && (f.size.X == 0 || f.size.Y == 0) {
			f.size = image.Point{}
		}
		return f.setSize(resize(f.size))
	}
	step.run = func(s *Sample) error {
		if size := resize(s.view.size()); math.Mod(degrees, 90) != 0 || size != m.bounds(s.view.size()) {
			return s.warp(m, size, options)
		}
		for range int(degrees+360) / 90 % 4 {
			s.view.mirror()
			s.view.transpose()
		}
		return nil
	}
	return step.requireDegrees(Range{degrees, degrees})
}

func (b *builtin) requireDegrees(degrees Range) *builtin {
	return b.require(degrees.within(-360, 360), "degrees must be from -360 to 360, and a range of them must rise")
}

// RandomRotate is [Rotate] by a draw from degrees, for the given share of the samples.
func RandomRotate(degrees Range, chance float64, options WarpOptions) Step {
	step := warpStep("random-rotate", options, degrees.String(), option("chance=", spellNumber(chance), "1"))
	step.random = true
	step.run = func(s *Sample) error {
		if s.Rand.Float64() >= chance {
			return nil
		}
		return s.warp(motion{degrees: degrees.draw(s.Rand), scale: 1}, s.view.size(), options)
	}
	return step.requireDegrees(degrees).require(chance >= 0 && chance <= 1, "chance must be from 0 to 1")
}

// AffineOptions are the ranges of [RandomAffine]. Each changes nothing if it is zero.
type AffineOptions struct {
	Degrees Range // Clockwise, as in torchvision.
	// The greatest shifts each way, as fractions of the width and the height.
	TranslateX, TranslateY float64
	Scale                  Range
	Shear                  Range // In degrees, along the rows.
	WarpOptions
}

// RandomAffine shears, rotates and scales the image about its centre, and shifts
// it by whole pixels, with the distribution of torchvision's. The size stays.
func RandomAffine(o AffineOptions) Step {
	o.Scale = cmp.Or(o.Scale, Range{1, 1})
	step := warpStep("random-affine", o.WarpOptions, option("degrees=", o.Degrees, Range{}),
		option("translate=", spellNumbers(o.TranslateX, o.TranslateY), "0/0"),
		option("scale=", o.Scale, Range{1, 1}), option("shear=", o.Shear, Range{}))
	step.random = true
	step.run = func(s *Sample) error {
		size := s.view.size()
		shift := func(fraction float64, side int) float64 {
			return math.RoundToEven(Range{-fraction, fraction}.draw(s.Rand) * float64(side))
		}
		return s.warp(motion{
			degrees: -o.Degrees.draw(s.Rand), x: shift(o.TranslateX, size.X), y: shift(o.TranslateY, size.Y),
			scale: o.Scale.draw(s.Rand), shear: o.Shear.draw(s.Rand),
		}, size, o.WarpOptions)
	}
	return step.requireDegrees(o.Degrees).
		require(min(o.TranslateX, o.TranslateY) >= 0 && max(o.TranslateX, o.TranslateY) <= 1, "translate must be from 0 to 1").
		require(o.Scale.within(0.01, 100), "scale must be a rising range within 0.01-100").
		require(o.Shear.within(-89, 89), "shear must be a rising range from -89 to 89 degrees").
		require(o != AffineOptions{Scale: Range{1, 1}, WarpOptions: o.WarpOptions},
			"give at least one of degrees, translate, scale and shear, as in random-affine=degrees=5")
}

// A motion shears, turns counter-clockwise and scales about the centre, and then shifts.
type motion struct {
	shear, degrees, scale float64
	x, y                  float64
}

// sincos is exact at right angles, so that they move whole pixels.
func sincos(degrees float64) (sin, cos float64) {
	sin, cos = math.Sincos(degrees * math.Pi / 180)
	if math.Mod(degrees, 90) == 0 {
		return math.Round(sin), math.Round(cos)
	}
	return sin, cos
}

// bounds returns the least size that holds an image after the motion's turn.
func (m motion) bounds(size image.Point) image.Point {
	sin, cos := sincos(m.degrees)
	side := func(along, across int) int {
		if sin*cos == 0 {
			return int(math.Abs(float64(along)*cos + float64(across)*sin))
		}
		// As in torchvision, each end grows by whole pixels, and a tiny overhang does not count.
		overhang := (math.Abs(float64(along)*cos) + math.Abs(float64(across)*sin) - float64(along)) / 2
		return along + 2*int(math.Ceil(overhang-1e-4))
	}
	return image.Pt(side(size.X, size.Y), side(size.Y, size.X))
}

// inverse returns the map from a result of one size back to a source of another.
func (m motion) inverse(source, result image.Point) kernel.Warp {
	sin, cos := sincos(m.degrees)
	slant := math.Tan(m.shear * math.Pi / 180)
	centre := func(side int) float64 { return float64(float64(side-1) / 2) }
	row := func(a, b float64, side int) [3]float64 {
		a, b = a/m.scale, b/m.scale
		return [3]float64{a, b, centre(side) - float64(a*(centre(result.X)+m.x)) - float64(b*(centre(result.Y)+m.y))}
	}
	return kernel.Warp{Size: result, X: row(cos+float64(slant*sin), float64(slant*cos)-sin, source.X), Y: row(sin, cos, source.Y)}
}

func (s *Sample) warp(m motion, size image.Point, options WarpOptions) error {
	old := s.view.size()
	if err := checkSides(old); err != nil {
		return err
	}
	warp := m.inverse(old, size)
	forward := func(x, y float64) (float64, float64) { return unwarp(&warp, x, y) }
	return s.reshape(size, forward, func(dst, src *Image, mask bool) {
		warp.Nearest, warp.Fill = mask || options.Filter == Nearest, fillFor(mask, options.Fill)
		s.warper.Apply(dst, src, &warp)
	})
}
