package transform

import (
	"errors"
	"strconv"

	"github.com/tfshard/tfshard/internal/kernel"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

var thresholdStep = Definition{
	Usage: "threshold=127", InGo: "Threshold",
	Help: "Sets values above this level to 255, and the others to 0.",
	New:  func(a *Arguments) Step { return Threshold(a.Int(a.Next())) },
}

// Threshold makes values above the level 255, and the others 0.
func Threshold(level int) Step {
	return (&builtin{
		spelling: spell("threshold", strconv.Itoa(level)),
		needs8:   true,
		paint:    func(s *Sample) error { return s.cut(kernel.Cut{Least: uint8(level + 1), Set: 255}) },
	}).require(level >= 0 && level < 255, "the level must be from 0 to 254")
}

var invertStep = Definition{
	Usage: "invert", InGo: "Invert",
	Help: "Subtracts each value from 255.",
	New:  func(*Arguments) Step { return Invert() },
}

// Invert takes each value from 255.
func Invert() Step { return invert.painting(Range{}) }

var invert = &operation{name: "invert", paint: func(s *Sample, _ float64) error { return s.cut(kernel.Cut{Flip: 255}) }}

var contrastStep = Definition{
	Usage: "contrast=0-0.25", InGo: "Contrast",
	Help: "Zeroes the values at or below a threshold drawn from this range (the default), where 1 is white. It may follow `unit`. For " +
		"torchvision's contrast, see `adjust-contrast`.",
	New: func(a *Arguments) Step { return Contrast(a.Range(a.NextOr(usualContrast.String()), nil)) },
}

var usualContrast = Range{0, 0.25}

// Contrast draws a threshold from a range on the scale of 0 to 1, and zeroes the
// values at or below it. Handwriting models use 0 to 0.25. See also [AdjustContrast].
func Contrast(threshold Range) Step {
	return (&builtin{
		spelling: spell("contrast", option("", threshold, usualContrast)),
		random:   true,
		plan: func(f *form) error {
			if f.stage != shades && f.stage != units {
				return errors.New("this step must come after window, and before normalize")
			}
			return nil
		},
		paint: func(s *Sample) error { return s.zeroFaint(threshold.draw(s.Rand)) },
	}).require(threshold.within(0, 1) && threshold.Max < 1,
		"the threshold must be a rising range from 0 to below 1; for a factor of contrast, use adjust-contrast")
}

func (s *Sample) zeroFaint(threshold float64) error {
	if images := s.image.images; len(images) == 0 || isBytes(&images[0]) {
		return s.cut(kernel.Cut{Least: uint8(255*threshold) + 1}) // The table comes before a pending unit.
	}
	if err := s.image.settle(); err != nil {
		return err
	}
	for i := range s.image.images {
		for y := range s.image.images[i].Height {
			row := pixel.Row[float32](&s.image.images[i], y)
			for x, v := range row {
				if v <= float32(threshold) {
					row[x] = 0
				}
			}
		}
	}
	return nil
}

var posterizeStep = Definition{
	Usage: "posterize=4", InGo: "Posterize",
	Help: "Keeps this many of each value's top bits, from 0 to 8.",
	New:  func(a *Arguments) Step { return Posterize(a.Int(a.Next())) },
}

// Posterize keeps so many of each value's top bits.
func Posterize(bits int) Step { return posterize.painting(only(bits)) }

var posterize = &operation{name: "posterize", limits: Range{0, 8}, paint: func(s *Sample, bits float64) error {
	s.foldFunc(func(v uint8) uint8 { return v &^ (255 >> int(bits)) })
	return nil
}}

var solarizeStep = Definition{
	Usage: "solarize=128", InGo: "Solarize",
	Help: "Inverts the values at or above a level, from 0 to 256.",
	New:  func(a *Arguments) Step { return Solarize(a.Int(a.Next())) },
}

// Solarize inverts the values at or above a level.
func Solarize(level int) Step { return solarize.painting(only(level)) }

var solarize = &operation{name: "solarize", limits: Range{0, 256}, paint: func(s *Sample, level float64) error {
	s.foldFunc(func(v uint8) uint8 {
		if float64(v) >= level {
			return 255 - v
		}
		return v
	})
	return nil
}}

// solarizeAdd lightens the darker half of the values. Only timm's policy has it.
var solarizeAdd = &operation{name: "solarize-add", paint: func(s *Sample, amount float64) error {
	s.foldFunc(func(v uint8) uint8 { return v + uint8(amount)*(1-v/128) })
	return nil
}}

var equalizeStep = Definition{
	Usage: "equalize", InGo: "Equalize",
	Help: "Flattens the histogram of each channel.",
	New:  func(*Arguments) Step { return Equalize() },
}

// Equalize flattens the histogram of each channel, as Pillow and torchvision do.
func Equalize() Step { return equalize.painting(Range{}) }

var equalize = &operation{name: "equalize", paint: func(s *Sample, _ float64) error { return s.remap(s.table.Equalize) }}

var autoContrastStep = Definition{
	Usage: "autocontrast", InGo: "AutoContrast",
	Help: "Stretches each channel so that its darkest value is 0 and its lightest 255.",
	New:  func(*Arguments) Step { return AutoContrast() },
}

// AutoContrast stretches each channel so that its darkest value is 0 and its lightest 255.
func AutoContrast() Step { return autoContrast.painting(Range{}) }

var autoContrast = &operation{name: "autocontrast", paint: func(s *Sample, _ float64) error {
	return s.remap(func(src *Image) {
		least, greatest := s.blurrer.Find(src, kernel.Least), s.blurrer.Find(src, kernel.Greatest)
		s.table.Stretch(least[:src.Channels], greatest[:])
	})
}}
