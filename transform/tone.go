package transform

import (
	"math"
	"strconv"

	"github.com/tfshard/tfshard/internal/kernel"
)

var thresholdStep = Definition{
	Usage: "threshold=127", InGo: "Threshold",
	Help: "Makes values above the level 255, and the others 0. The level is from 0 to 254.",
	New:  func(a *Arguments) Step { return Threshold(a.Int(a.Next())) },
}

// Threshold makes values above the level 255, and the others 0.
func Threshold(level int) Step {
	return cutting(spell("threshold", strconv.Itoa(level)), kernel.Cut{Least: uint8(level + 1), Set: 255}).
		require(level >= 0 && level < 255, "the level must be from 0 to 254")
}

var invertStep = Definition{
	Usage: "invert", InGo: "Invert",
	Help: "Takes each value from 255.",
	New:  func(*Arguments) Step { return Invert() },
}

// Invert takes each value from 255.
func Invert() Step { return cutting("invert", kernel.Cut{Flip: 255}) }

func cutting(spelling string, cut kernel.Cut) *builtin {
	return &builtin{spelling: spelling, needs8: true, paint: func(s *Sample) error { return s.image.repaint(cut.Apply) }}
}

var contrastStep = Definition{
	Usage: "contrast=0-0.25", InGo: "Contrast",
	Help: "Draws a threshold on the scale of 0 to 1, and zeroes the values at or below it. `contrast` alone has this range.",
	New:  func(a *Arguments) Step { return Contrast(a.Range(a.NextOr(usualContrast.String()), nil)) },
}

var usualContrast = Range{0, 0.25}

// Contrast draws a threshold from a range on the scale of 0 to 1, and zeroes the
// values at or below it. Handwriting models use 0 to 0.25.
func Contrast(threshold Range) Step {
	return (&builtin{
		spelling: spell("contrast", option("", threshold, usualContrast)),
		random:   true,
		needs8:   true,
		paint: func(s *Sample) error {
			cut := kernel.Cut{Least: uint8(255*threshold.draw(s.Rand)) + 1}
			return s.image.repaint(cut.Apply)
		},
	}).require(threshold.within(0, 1) && threshold.Max < 1, "the threshold must be a rising range from 0 to below 1")
}

var colorJitterStep = Definition{
	Usage: "color-jitter=brightness=0.4:contrast=0.4:saturation=0.4:hue=0.1", InGo: "ColorJitter",
	Help: "torchvision's `ColorJitter`: those of the four that are given, in a random order. Each takes a range. One number `N` " +
		"means factors from 1−N to 1+N, or for `hue` a turn from −N to N, at most 0.5.",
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

// The adjustments of a colour jitter.
const (
	brightness = iota
	contrast
	saturation
	hue
	adjustments
)

// ColorJitter draws an amount for each adjustment and applies them in a random order, as torchvision does.
func ColorJitter(options ColorOptions) Step {
	ranges := [adjustments]Range{options.Brightness, options.Contrast, options.Saturation, options.Hue}
	step := &builtin{
		spelling: spell("color-jitter", option("brightness=", options.Brightness, Range{}), option("contrast=", options.Contrast, Range{}),
			option("saturation=", options.Saturation, Range{}), option("hue=", options.Hue, Range{})),
		random: true,
		needs8: true,
		paint:  func(s *Sample) error { return s.jitterColors(&ranges) },
	}
	for _, factors := range ranges[:hue] {
		step.require(factors.within(0, 100), "factors must be a rising range within 0-100")
	}
	return step.require(options.Hue.within(-0.5, 0.5), "hue must be a rising range from -0.5 to 0.5").
		require(options != ColorOptions{}, "give at least one of brightness, contrast, saturation and hue, as in color-jitter=brightness=0.4")
}

func (s *Sample) jitterColors(ranges *[adjustments]Range) error {
	if err := s.image.flush(); err != nil {
		return err
	}
	order := [adjustments]int{brightness, contrast, saturation, hue}
	s.Rand.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	for _, adjustment := range order {
		amount := ranges[adjustment].draw(s.Rand)
		if ranges[adjustment] == (Range{}) || adjustment >= saturation && s.image.images[0].Channels == 1 {
			continue
		}
		if err := s.image.repaint(func(dst, src *Image) { s.adjust(dst, src, adjustment, amount) }); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sample) adjust(dst, src *Image, adjustment int, amount float64) {
	switch adjustment {
	case brightness:
		s.toner.Scale(dst, src, 0, float32(amount))
	case contrast:
		s.toner.Scale(dst, src, s.toner.MeanGray(src), float32(amount))
	case saturation:
		s.toner.Saturation(dst, src, float32(amount))
	case hue:
		kernel.Hue(dst, src, amount)
	}
}
