package transform

import (
	"cmp"
	"fmt"
	"image"
	"math"
	"math/rand/v2"

	"github.com/tfshard/tfshard/internal/kernel"
)

// CenterCrop cuts out the middle of the image, and rounds as torchvision does.
// An image that is too small is padded with zeros.
func CenterCrop(width, height int) Step {
	size := image.Pt(width, height)
	return (&builtin{
		spelling: spell("center-crop", spellSize(width, height)),
		plan:     func(f *form) error { return f.setSize(size) },
		run: func(s *Sample) error {
			old := s.view.size()
			return s.frame(rectAt(centerOffset(old.X, width), centerOffset(old.Y, height), size), 0)
		},
	}).requireSides(width, height)
}

func centerOffset(length, crop int) int {
	if crop > length {
		return (length - crop) / 2 // The odd pixel of padding goes last.
	}
	return int(math.RoundToEven(float64(length-crop) / 2))
}

// RandomCrop cuts out a part at a uniformly random place. An image that is too small is an error.
func RandomCrop(width, height int) Step {
	size := image.Pt(width, height)
	fits := func(old image.Point) error {
		if old.X < width || old.Y < height {
			return fmt.Errorf("the image has only %dx%d pixels; put resize-short or pad-to before this step", old.X, old.Y)
		}
		return nil
	}
	return (&builtin{
		spelling: spell("random-crop", spellSize(width, height)),
		random:   true,
		plan: func(f *form) error {
			return cmp.Or(fits(image.Pt(cmp.Or(f.size.X, width), cmp.Or(f.size.Y, height))), f.setSize(size))
		},
		run: func(s *Sample) error {
			old := s.view.size()
			if err := fits(old); err != nil {
				return err
			}
			s.view.cut(placeAtRandom(s.Rand, size, old))
			return nil
		},
	}).requireSides(width, height)
}

// CropOptions are the choices of [RandomResizedCrop]. The zero value gives torchvision's.
type CropOptions struct {
	Scale  Range // The part's share of the image's area. Zero means 0.08 to 1.
	Ratio  Range // The part's width over its height. Zero means 3/4 to 4/3.
	Filter Filter
}

// RandomResizedCrop cuts out a part of random area and proportions, with
// torchvision's distribution, and resizes it.
func RandomResizedCrop(width, height int, options CropOptions) Step {
	usualScale, usualRatio := Range{0.08, 1}, Range{3.0 / 4, 4.0 / 3}
	scale, ratio, filter := cmp.Or(options.Scale, usualScale), cmp.Or(options.Ratio, usualRatio), options.Filter
	size := image.Pt(width, height)
	return (&builtin{
		spelling: spell("random-resized-crop", spellSize(width, height), filter.option(),
			option("scale=", scale, usualScale), option("ratio=", ratio, usualRatio)),
		random: true,
		plan:   func(f *form) error { return f.resize(size, filter) },
		run: func(s *Sample) error {
			s.view.cut(randomPart(s.Rand, s.view.size(), scale, ratio))
			return s.resize(size, filter)
		},
	}).requireSides(width, height).require(filter.known(), "unknown filter").
		require(scale.within(0, 1) && scale.Max > 0, "scale must be a rising range within 0-1").
		require(ratio.within(0.001, 1000), "ratio must be a rising range within 0.001-1000")
}

func randomPart(random *rand.Rand, whole image.Point, scale, ratio Range) image.Rectangle {
	round := func(v float64) int { return int(math.RoundToEven(v)) }
	width, height := float64(whole.X), float64(whole.Y)
	logRatio := Range{math.Log(ratio.Min), math.Log(ratio.Max)}
	for range 10 {
		area, aspect := width*height*scale.draw(random), math.Exp(logRatio.draw(random))
		size := image.Pt(round(math.Sqrt(area*aspect)), round(math.Sqrt(area/aspect)))
		if size.X > 0 && size.X <= whole.X && size.Y > 0 && size.Y <= whole.Y {
			return placeAtRandom(random, size, whole)
		}
	}
	size := whole
	if width/height < ratio.Min {
		size.Y = max(round(width/ratio.Min), 1)
	} else if width/height > ratio.Max {
		size.X = max(round(height*ratio.Max), 1)
	}
	return rectAt((whole.X-size.X)/2, (whole.Y-size.Y)/2, size)
}

func placeAtRandom(random *rand.Rand, size, whole image.Point) image.Rectangle {
	return rectAt(random.IntN(whole.X-size.X+1), random.IntN(whole.Y-size.Y+1), size)
}

func rectAt(x, y int, size image.Point) image.Rectangle { return image.Rect(x, y, x+size.X, y+size.Y) }

// frame cuts out a rectangle, and fills whatever of it lies outside the image.
func (s *Sample) frame(r image.Rectangle, fill float64) error {
	if r.In(image.Rectangle{Max: s.view.size()}) {
		s.view.cut(r)
		return nil
	}
	shift := func(x, y float64) (float64, float64) { return x - float64(r.Min.X), y - float64(r.Min.Y) }
	return s.reshape(r.Size(), shift, func(dst, src *Image, mask bool) { kernel.Frame(dst, src, r, fillFor(mask, fill)) })
}

// fillFor returns the value of new pixels, which in a mask is always zero.
func fillFor(mask bool, fill float64) float32 {
	if mask {
		return 0
	}
	return float32(fill)
}

// Flip mirrors half of the samples from left to right.
func Flip() Step {
	return &builtin{spelling: "flip", random: true, run: func(s *Sample) error {
		if s.Rand.IntN(2) == 1 {
			s.view.mirror()
		}
		return nil
	}}
}

// Transpose swaps rows and columns, so that a tensor's first axis runs along a line of text.
func Transpose() Step {
	return &builtin{
		spelling: "transpose",
		cheap:    true,
		plan: func(f *form) error {
			f.size, f.transposed = image.Pt(f.size.Y, f.size.X), !f.transposed
			return nil
		},
		run: func(s *Sample) error {
			s.view.transpose()
			return nil
		},
	}
}
