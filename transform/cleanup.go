package transform

import (
	"strconv"

	"github.com/tfshard/tfshard/internal/kernel"
)

// Threshold makes values above the level 255, and the others 0.
func Threshold(level int) Step {
	cut := kernel.Cut{Least: uint8(level + 1), Set: 255}
	return paintStep(spell("threshold", strconv.Itoa(level)), func(_ *Sample, dst, src *Image) { cut.Apply(dst, src) }).
		require(level >= 0 && level < 255, "the level must be from 0 to 254")
}

// Invert takes each value from 255.
func Invert() Step {
	return paintStep("invert", func(_ *Sample, dst, src *Image) { kernel.Cut{Flip: 255}.Apply(dst, src) })
}

// maxBlur bounds a blur's window, since the time a pixel takes grows with it.
const maxBlur = 99

// Median is OpenCV's medianBlur. An even size grows by one, and a size from -1 to 1 changes nothing.
func Median(size int) Step {
	return blurStep("median", size, func(s *Sample, dst, src *Image) { s.blurrer.Median(dst, src, size|1) })
}

// Gaussian is OpenCV's GaussianBlur with no sigma given. Its size is as for [Median].
func Gaussian(size int) Step {
	weights := kernel.NewGaussian(min(max(size|1, 3), maxBlur))
	return blurStep("gaussian", size, func(s *Sample, dst, src *Image) { s.blurrer.Gaussian(dst, src, weights) })
}

func blurStep(name string, size int, paint func(s *Sample, dst, src *Image)) Step {
	step := paintStep(spell(name, strconv.Itoa(max(size|1, 1))), paint)
	blur := step.run
	step.run = func(s *Sample) error {
		if size <= 1 {
			return nil
		}
		if err := checkSides(s.view.size()); err != nil {
			return err
		}
		return blur(s)
	}
	return step.require(size >= -1 && size <= maxBlur, "the size must be from 1 to %d", maxBlur)
}

// paintStep returns a step that changes the values of each 8-bit slice, in all channels alike.
func paintStep(spelling string, paint func(s *Sample, dst, src *Image)) *builtin {
	return &builtin{spelling: spelling, needs8: true, run: func(s *Sample) error {
		return s.repaint(func(dst, src *Image) { paint(s, dst, src) })
	}}
}
