package transform

import (
	"math"

	"github.com/tfshard/tfshard/internal/kernel"
)

// factorLimits bound a factor, of which 1 changes nothing.
var factorLimits = Range{0, 100}

var brightnessStep = Definition{
	Usage: "brightness=1.2 or brightness=0.6-1.4", InGo: "Brightness",
	Help: "Multiplies each value by a factor, or by a draw from a range of them.",
	New:  func(a *Arguments) Step { return Brightness(a.amounts()) },
}

// Brightness multiplies each value by a draw from factors.
func Brightness(factors Range) Step { return brightness.painting(factors) }

var brightness = &operation{name: "brightness", limits: factorLimits, paint: func(s *Sample, factor float64) error {
	return s.foldOrRun(func(dst, src *Image) { s.toner.Scale(dst, src, 0, float32(factor)) })
}}

var adjustContrastStep = Definition{
	Usage: "adjust-contrast=1.2", InGo: "AdjustContrast",
	Help: "Multiplies each value's distance from the image's mean gray.",
	New:  func(a *Arguments) Step { return AdjustContrast(a.amounts()) },
}

// AdjustContrast multiplies each value's distance from the image's mean gray by a draw from factors.
func AdjustContrast(factors Range) Step { return adjustContrast.painting(factors) }

var adjustContrast = &operation{name: "adjust-contrast", limits: factorLimits, paint: func(s *Sample, factor float64) error {
	if kernel.TablesAreSlow() {
		return s.image.repaint(func(dst, src *Image) { s.toner.Scale(dst, src, s.toner.MeanGray(src), float32(factor)) })
	}
	return s.remap(func(src *Image) {
		mean := s.toner.MeanGray(src)
		s.table.Reset()
		s.table.Then(func(dst, src *Image) { s.toner.Scale(dst, src, mean, float32(factor)) })
	})
}}

var saturationStep = Definition{
	Usage: "saturation=1.2", InGo: "Saturation",
	Help: "Multiplies each value's distance from the gray of its pixel.",
	New:  func(a *Arguments) Step { return Saturation(a.amounts()) },
}

// Saturation multiplies each value's distance from the gray of its pixel by a draw from factors.
func Saturation(factors Range) Step { return saturation.painting(factors) }

var saturation = &operation{name: "saturation", limits: factorLimits, paint: func(s *Sample, factor float64) error {
	return s.repaintColors(func(dst, src *Image) { s.toner.Saturation(dst, src, float32(factor)) })
}}

var sharpnessStep = Definition{
	Usage: "sharpness=2", InGo: "Sharpness",
	Help: "Multiplies each value's distance from a smoothed image, so 0 blurs and 2 sharpens.",
	New:  func(a *Arguments) Step { return Sharpness(a.amounts()) },
}

// Sharpness multiplies each value's distance from a smoothed image by a draw from factors.
func Sharpness(factors Range) Step { return sharpness.painting(factors) }

var sharpness = &operation{name: "sharpness", limits: factorLimits, paint: func(s *Sample, factor float64) error {
	return s.image.repaint(func(dst, src *Image) { s.toner.Sharpness(dst, src, float32(factor)) })
}}

var hueStep = Definition{
	Usage: "hue=0.1 or hue=-0.1-0.1", InGo: "Hue",
	Help: "Turns the colour wheel by a share of it, from −0.5 to 0.5.",
	New:  func(a *Arguments) Step { return Hue(a.amounts()) },
}

// Hue turns the colour wheel by a draw from turns, which are shares of it.
func Hue(turns Range) Step { return hue.painting(turns) }

var hue = &operation{name: "hue", limits: Range{-0.5, 0.5}, paint: func(s *Sample, turn float64) error {
	return s.repaintColors(func(dst, src *Image) { kernel.Hue(dst, src, turn) })
}}

// repaintColors changes an RGB image, and leaves a gray one alone.
func (s *Sample) repaintColors(change func(dst, src *Image)) error {
	if err := s.image.load(); err != nil || s.image.images[0].Channels == 1 {
		return err
	}
	return s.image.repaint(change)
}

var colorJitterStep = Definition{
	Usage: "color-jitter=brightness=0.4:contrast=0.4:saturation=0.4:hue=0.1", InGo: "ColorJitter",
	Help: "torchvision's `ColorJitter`. Each parameter is optional, and takes a range. One number `N` means 1−N to 1+N, or for `hue` −N to N.",
	New: func(a *Arguments) Step {
		factors := func(name string) Range { return a.Range(a.Named(name, "0"), aroundOne) }
		return ColorJitter(ColorOptions{factors("brightness"), factors("contrast"), factors("saturation"), a.Range(a.Named("hue", "0"), aroundZero)})
	},
}

func aroundOne(v float64) Range {
	if v == 0 {
		return Range{}
	}
	// Twelve decimals keep the spelling of 1 - 0.9 short.
	return Range{math.Round(max(1-v, 0)*1e12) / 1e12, math.Round((1+v)*1e12) / 1e12}
}

// ColorOptions are the ranges of [ColorJitter]. A zero range leaves its property alone.
type ColorOptions struct {
	Brightness, Contrast, Saturation Range // Factors, of which 1 changes nothing.
	Hue                              Range // A turn of the colour wheel, within -0.5 to 0.5.
}

// adjustments are those of a colour jitter, in the order of ColorOptions.
var adjustments = [...]*operation{brightness, adjustContrast, saturation, hue}

// ColorJitter draws an amount for each adjustment and applies them in a random order, as torchvision does.
func ColorJitter(options ColorOptions) Step {
	ranges := [len(adjustments)]Range{options.Brightness, options.Contrast, options.Saturation, options.Hue}
	step := &builtin{
		spelling: spell("color-jitter", option("brightness=", options.Brightness, Range{}), option("contrast=", options.Contrast, Range{}),
			option("saturation=", options.Saturation, Range{}), option("hue=", options.Hue, Range{})),
		random: true,
		needs8: true,
		paint:  func(s *Sample) error { return s.jitterColors(&ranges) },
	}
	for _, factors := range ranges[:3] {
		step.require(factors.within(factorLimits.Min, factorLimits.Max), "factors must be a rising range within %s", factorLimits)
	}
	return step.require(options.Hue.within(-0.5, 0.5), "hue must be a rising range from -0.5 to 0.5").
		require(options != ColorOptions{}, "give at least one of brightness, contrast, saturation and hue, as in color-jitter=brightness=0.4")
}

func (s *Sample) jitterColors(ranges *[len(adjustments)]Range) error {
	if err := s.image.flush(); err != nil {
		return err
	}
	order := [...]int{0, 1, 2, 3}
	s.Rand.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	for _, i := range order {
		if amount := ranges[i].draw(s.Rand); ranges[i] != (Range{}) {
			if err := adjustments[i].paint(s, amount); err != nil {
				return err
			}
		}
	}
	return nil
}
