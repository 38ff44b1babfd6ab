package transform

import (
	"cmp"
	"fmt"
	"image"
	"strconv"

	"github.com/tfshard/tfshard/internal/kernel"
)

// A Filter says how pixels are blended when an image is resized.
type Filter int

// The filters. Bilinear, Bicubic and Lanczos are antialiased, as in Pillow and torchvision.
const (
	Bilinear = Filter(kernel.Bilinear)
	OpenCV   = Filter(kernel.OpenCV)  // OpenCV's INTER_LINEAR, which blends two pixels at any scale.
	Nearest  = Filter(kernel.Nearest) // PyTorch's "nearest".
	Bicubic  = Filter(kernel.Bicubic)
	Lanczos  = Filter(kernel.Lanczos)
)

var filterNames = []string{Bilinear: "bilinear", OpenCV: "opencv", Nearest: "nearest", Bicubic: "bicubic", Lanczos: "lanczos"}

// String returns the filter's name in a pipeline.
func (f Filter) String() string {
	if !f.known() {
		return fmt.Sprintf("Filter(%d)", int(f))
	}
	return filterNames[f]
}

func (f Filter) known() bool       { return f >= 0 && int(f) < len(filterNames) }
func (f Filter) antialiased() bool { return kernel.Filter(f).Antialiased() }
func (f Filter) option() string    { return option("", f, Bilinear) }

// Resize gives the image a size, whatever its proportions.
func Resize(width, height int, filter Filter) Step {
	size := image.Pt(width, height)
	return resizeStep("resize", spellSize(width, height), filter, func(image.Point) image.Point { return size }).
		requireSides(width, height)
}

// ResizeShort sets the shorter side and keeps the proportions. The longer side
// is rounded down, as in torchvision.
func ResizeShort(side int, filter Filter) Step {
	return resizeStep("resize-short", strconv.Itoa(side), filter, func(old image.Point) image.Point {
		switch {
		case old.X == 0 || old.Y == 0:
			return image.Point{}
		case old.X <= old.Y:
			return image.Pt(side, side*old.Y/old.X)
		default:
			return image.Pt(side*old.X/old.Y, side)
		}
	}).requireSides(side)
}

// ResizeHeight sets the height and keeps the proportions, to the nearest pixel.
func ResizeHeight(height int, filter Filter) Step {
	return resizeStep("resize-height", strconv.Itoa(height), filter, func(old image.Point) image.Point {
		if old.X == 0 || old.Y == 0 {
			return image.Pt(0, height)
		}
		return image.Pt(max((old.X*height+old.Y/2)/old.Y, 1), height)
	}).requireSides(height)
}

// ResizeWidth stretches a line of text to a width. The height stays as it is.
func ResizeWidth(width int, filter Filter) Step {
	return resizeStep("resize-width", strconv.Itoa(width), filter, func(old image.Point) image.Point {
		return image.Pt(width, old.Y)
	}).requireSides(width)
}

// resizeStep returns a step that resizes to what target makes of the old size.
// While a pipeline is planned, a side that is not known is zero in both.
func resizeStep(name, size string, filter Filter, target func(old image.Point) image.Point) *builtin {
	return (&builtin{
		spelling: spell(name, size, filter.option()),
		plan:     func(f *form) error { return f.resize(target(f.size), filter) },
		run:      func(s *Sample) error { return s.resize(target(s.view.size()), filter) },
	}).require(filter.known(), "unknown filter")
}

func (s *Sample) resize(size image.Point, filter Filter) error {
	old := s.view.size()
	if size == old {
		return nil
	}
	// The first pass gives the new width at the old height.
	across := image.Pt(size.X, old.Y)
	if err := cmp.Or(checkSides(old), checkSides(size), checkPixels(size, s.maxPixels), checkPixels(across, s.maxPixels)); err != nil {
		return err
	}
	if !s.view.onlyCrops() {
		if err := s.flush(); err != nil {
			return err
		}
	}
	s.view.resized, s.view.filter, s.view.keep = size, filter, image.Rectangle{Max: size}
	return nil
}
