package transform

import (
	"github.com/tfshard/tfshard/internal/kernel"
)

var usualContrast = Range{0, 0.25}

// Contrast draws a threshold from a range on the scale of 0 to 1, and zeroes the
// values at or below it. Handwriting models use 0 to 0.25.
func Contrast(threshold Range) Step {
	return (&builtin{
		spelling: spell("contrast", option("", threshold, usualContrast)),
		random:   true,
		needs8:   true,
		run: func(s *Sample) error {
			cut := kernel.Cut{Least: uint8(255*threshold.draw(s.Rand)) + 1}
			return s.repaint(cut.Apply)
		},
	}).require(threshold.within(0, 1) && threshold.Max < 1, "the threshold must be a rising range from 0 to below 1")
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
		run:    func(s *Sample) error { return s.jitterColors(&ranges) },
	}
	for _, factors := range ranges[:hue] {
		step.require(factors.within(0, 100), "factors must be a rising range within 0-100")
	}
	return step.require(options.Hue.within(-0.5, 0.5), "hue must be a rising range from -0.5 to 0.5").
		require(options != ColorOptions{}, "give at least one of brightness, contrast, saturation and hue, as in color-jitter=brightness=0.4")
}

func (s *Sample) jitterColors(ranges *[adjustments]Range) error {
	if err := s.flush(); err != nil {
		return err
	}
	order := [adjustments]int{brightness, contrast, saturation, hue}
	s.Rand.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	for _, adjustment := range order {
		amount := ranges[adjustment].draw(s.Rand)
		if ranges[adjustment] == (Range{}) || adjustment >= saturation && s.Slices[0].Channels == 1 {
			continue
		}
		if err := s.repaint(func(dst, src *Image) { s.adjust(dst, src, adjustment, amount) }); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sample) adjust(dst, src *Image, adjustment int, amount float64) {
	switch adjustment {
	case brightness:
		s.toner.Brightness(dst, src, float32(amount))
	case contrast:
		s.toner.Contrast(dst, src, float32(amount))
	case saturation:
		s.toner.Saturation(dst, src, float32(amount))
	case hue:
		kernel.Hue(dst, src, amount)
	}
}
