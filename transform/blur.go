package transform

import (
	"strconv"

	"github.com/tfshard/tfshard/internal/kernel"
)

// maxBlur bounds a blur's window, since the time a pixel takes grows with it.
const maxBlur = 99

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
	weights := kernel.NewGaussian(min(max(size|1, 3), maxBlur))
	return blurring("gaussian", size, func(b *kernel.Blurrer, dst, src *Image) { b.Gaussian(dst, src, weights) })
}

func blurring(name string, size int, blur func(b *kernel.Blurrer, dst, src *Image)) Step {
	return (&builtin{spelling: spell(name, strconv.Itoa(max(size|1, 1))), needs8: true, paint: func(s *Sample) error {
		if size <= 1 {
			return nil
		}
		if err := checkSides(s.image.view.size()); err != nil {
			return err
		}
		return s.image.repaint(func(dst, src *Image) { blur(&s.blurrer, dst, src) })
	}}).require(size >= -1 && size <= maxBlur, "the size must be from 1 to %d", maxBlur)
}
