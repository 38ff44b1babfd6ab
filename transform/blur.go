package transform

import (
	"cmp"
	"math"
	"strconv"

	"github.com/tfshard/tfshard/internal/kernel"
)

var medianStep = Definition{
	Usage: "median=3", InGo: "Median",
	Help: "OpenCV's `medianBlur`, with a window of up to 99. An even size grows by one; -1, 0 and 1 mean off.",
	New:  func(a *Arguments) Step { return Median(a.Int(a.Next())) },
}

// Median is OpenCV's medianBlur. An even size grows by one, and a size from -1 to 1 changes nothing.
func Median(size int) Step {
	return blurring("median", size, func(b *kernel.Blurrer, dst, src *Image) { b.Median(dst, src, size|1) })
}

var gaussianStep = Definition{
	Usage: "gaussian=3", InGo: "Gaussian",
	Help: "OpenCV's `GaussianBlur` with no sigma given. Sizes are as for `median`.",
	New:  func(a *Arguments) Step { return Gaussian(a.Int(a.Next())) },
}

// Gaussian is OpenCV's GaussianBlur with no sigma given. Its size is as for [Median].
func Gaussian(size int) Step {
	weights := kernel.NewGaussian(min(max(size|1, 3), kernel.MaxBlur))
	return blurring("gaussian", size, func(b *kernel.Blurrer, dst, src *Image) { b.Gaussian(dst, src, weights) })
}

func blurring(name string, size int, blur func(b *kernel.Blurrer, dst, src *Image)) Step {
	return (&builtin{spelling: spell(name, strconv.Itoa(max(size|1, 1))), needs8: true, paint: func(s *Sample) error {
		return s.filter(size, blur)
	}}).require(size >= -1 && size <= kernel.MaxBlur, "the size must be from 1 to %d", kernel.MaxBlur)
}

// filter applies a filter whose window has the given size.
func (s *Sample) filter(size int, filter func(b *kernel.Blurrer, dst, src *Image)) error {
	if size <= 1 {
		return nil
	}
	if err := checkSides(s.image.view.size()); err != nil {
		return err
	}
	return s.image.repaint(func(dst, src *Image) { filter(&s.blurrer, dst, src) })
}

var randomBlurStep = Definition{
	Usage: "random-blur=0.5:sigma=0.1-2", InGo: "RandomBlur",
	Help: "Gives that share of the samples OpenCV's `GaussianBlur`, with a draw from `sigma`, in pixels. `random-blur` alone has these values.",
	New: func(a *Arguments) Step {
		return RandomBlur(a.Number(a.NextOr("0.5")), a.positiveRange("sigma", usualBlur))
	},
}

var usualBlur = Range{0.1, 2}

// RandomBlur gives a share of the samples a Gaussian blur, with a draw from sigma. Zero means 0.1 to 2 pixels.
func RandomBlur(chance float64, sigma Range) Step {
	sigma = cmp.Or(sigma, usualBlur)
	step := &builtin{needs8: true, paint: func(s *Sample) error {
		drawn := sigma.draw(s.Rand)
		size := int(math.RoundToEven(6*drawn)+1) | 1 // OpenCV's choice.
		s.gaussian.Set(size, drawn)
		return s.filter(size, func(b *kernel.Blurrer, dst, src *Image) { b.Gaussian(dst, src, &s.gaussian) })
	}}
	step.require(sigma.within(0, 16), "sigma must be a rising range within 0-16")
	return chanceFirst("random-blur", chance, step, option("sigma=", sigma, usualBlur))
}

var erodeStep = Definition{
	Usage: "erode=2", InGo: "Erode",
	Help: "OpenCV's `erode`: the least value in a square of this size, up to 99. It thickens dark strokes.",
	New:  func(a *Arguments) Step { return Erode(a.Int(a.NextOr("3"))) },
}

// Erode gives each pixel the least value in a square around it, as OpenCV does.
func Erode(size int) Step { return morphing("erode", size, kernel.Least) }

var dilateStep = Definition{
	Usage: "dilate=2", InGo: "Dilate",
	Help: "OpenCV's `dilate`: the greatest value. It thins dark strokes.",
	New:  func(a *Arguments) Step { return Dilate(a.Int(a.NextOr("3"))) },
}

// Dilate is [Erode] with the greatest value.
func Dilate(size int) Step { return morphing("dilate", size, kernel.Greatest) }

func morphing(name string, size int, extreme kernel.Extreme) Step {
	return (&operation{name: name, limits: Range{1, kernel.MaxBlur}, paint: func(s *Sample, _ float64) error {
		return s.filter(size, func(b *kernel.Blurrer, dst, src *Image) { b.Morph(dst, src, size, extreme) })
	}}).painting(only(size))
}
