package transform

import (
	"cmp"
	"image"
	"math"
	"math/rand/v2"
)

// WarpOptions are what the rotations and [RandomAffine] have in common. The
// zero value blends bilinearly, and fills with black.
type WarpOptions struct {
	Filter Filter  // Bilinear or Nearest.
	Fill   float64 // The value outside the image: see [White].
}

func (a *Arguments) warpOptions() WarpOptions { return WarpOptions{a.filter(), a.fill("black")} }

// warping returns a step with the options' spelling after its own parameters.
func warping(name string, options WarpOptions, parameters ...string) *builtin {
	step := &builtin{spelling: spell(name, append(parameters, options.Filter.option(), spellFill(options.Fill, Black))...), warps: true}
	return step.filling(options.Fill).
		require(options.Filter == Bilinear || options.Filter == Nearest, "the filter must be bilinear or nearest")
}

var rotateStep = Definition{
	Usage: "rotate=90:expand or rotate=-5:nearest:fill=white", InGo: "Rotate",
	Help: "Turns counter-clockwise by degrees. The size stays, unless `expand` makes room for the corners.",
	New:  func(a *Arguments) Step { return Rotate(a.Number(a.Next()), a.Flag("expand"), a.warpOptions()) },
}

// Rotate turns the image counter-clockwise about its centre. With expand the
// image grows to hold its corners; without, it keeps its size.
func Rotate(degrees float64, expand bool, options WarpOptions) Step {
	size, flag := func(old image.Point) image.Point { return old }, ""
	if expand {
		size, flag = func(old image.Point) image.Point { return turnedSize(old, degrees) }, "expand"
	}
	step := warping("rotate", options, spellNumber(degrees), flag)
	step.size = size
	step.move = func(old image.Point, _ *rand.Rand) Move {
		return motion{degrees: degrees, scale: 1}.move(size(old), options)
	}
	return step.requireDegrees(Range{degrees, degrees})
}

func (b *builtin) requireDegrees(degrees Range) *builtin {
	return b.require(degrees.within(-360, 360), "degrees must be from -360 to 360, and a range of them must rise")
}

var randomRotateStep = Definition{
	Usage: "random-rotate=20:chance=0.5", InGo: "RandomRotate",
	Help: "Turns by a draw from a range, or from −N to N. `chance` is the share of samples that are turned, 1 unless given.",
	New: func(a *Arguments) Step {
		return RandomRotate(a.Range(a.Next(), aroundZero), a.Number(a.Named("chance", "1")), a.warpOptions())
	},
}

// RandomRotate is [Rotate] by a draw from degrees, for the given share of the samples.
func RandomRotate(degrees Range, chance float64, options WarpOptions) Step {
	step := warping("random-rotate", options, degrees.String(), option("chance=", spellNumber(chance), "1"))
	step.random = true
	step.withChance = func(chance float64) Step { return RandomRotate(degrees, chance, options) }
	step.move = func(old image.Point, random *rand.Rand) Move {
		if random.Float64() >= chance {
			return Move{}
		}
		return motion{degrees: degrees.draw(random), scale: 1}.move(old, options)
	}
	return step.requireDegrees(degrees).require(chance >= 0 && chance <= 1, "chance must be from 0 to 1")
}

var randomAffineStep = Definition{
	Usage: "random-affine=degrees=5:translate=0.1/0.05:scale=0.9-1.1:shear=10", InGo: "RandomAffine",
	Help: "torchvision's `RandomAffine`. Each parameter is optional. `degrees` (clockwise) and `shear` take a range, or N for −N to N. " +
		"`translate` is the greatest shift as a share of the width and of the height.",
	New: func(a *Arguments) Step {
		shifts := a.oneOrAll(a.Named("translate", "0"), 2)
		return RandomAffine(AffineOptions{
			Degrees: a.Range(a.Named("degrees", "0"), aroundZero), TranslateX: a.Number(shifts[0]), TranslateY: a.Number(shifts[1]),
			Scale: a.positiveRange("scale", Range{1, 1}), Shear: a.Range(a.Named("shear", "0"), aroundZero), WarpOptions: a.warpOptions(),
		})
	},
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
	step := warping("random-affine", o.WarpOptions, option("degrees=", o.Degrees, Range{}),
		option("translate=", spellNumbers(o.TranslateX, o.TranslateY), "0/0"),
		option("scale=", o.Scale, Range{1, 1}), option("shear=", o.Shear, Range{}))
	step.random = true
	step.move = func(old image.Point, random *rand.Rand) Move {
		shift := func(fraction float64, side int) float64 {
			return math.RoundToEven(Range{-fraction, fraction}.draw(random) * float64(side))
		}
		return motion{
			degrees: -o.Degrees.draw(random), x: shift(o.TranslateX, old.X), y: shift(o.TranslateY, old.Y),
			scale: o.Scale.draw(random), shear: o.Shear.draw(random),
		}.move(old, o.WarpOptions)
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

// turnedSize returns the size that holds an image after a turn.
func turnedSize(old image.Point, degrees float64) image.Point {
	sin, cos := sincos(degrees)
	switch {
	case sin == 0:
		return old
	case cos == 0:
		return swapped(old)
	case old.X == 0 || old.Y == 0:
		return image.Point{}
	}
	// As in torchvision, each end grows by whole pixels, and a tiny overhang does not count.
	side := func(along, across int) int {
		overhang := (math.Abs(float64(along)*cos) + math.Abs(float64(across)*sin) - float64(along)) / 2
		return along + 2*int(math.Ceil(overhang-1e-4))
	}
	return image.Pt(side(old.X, old.Y), side(old.Y, old.X))
}

// move returns the motion as a move to a result of the given size.
func (m motion) move(size image.Point, options WarpOptions) Move {
	sin, cos := sincos(m.degrees)
	slant := math.Tan(m.shear * math.Pi / 180)
	row := func(a, b float64) [3]float64 {
		a, b = a/m.scale, b/m.scale
		return [3]float64{a, b, -float64(a*m.x) - float64(b*m.y)}
	}
	back := [2][3]float64{row(cos+float64(slant*sin), float64(slant*cos)-sin), row(sin, cos)}
	return Move{Size: size, Back: back, Filter: options.Filter, Fill: options.Fill}
}
