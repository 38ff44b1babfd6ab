package transform

import (
	"fmt"
	"image"
	"math/rand/v2"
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

var resizeStep = Definition{
	Usage: "resize=150x50 or resize=256:bicubic", InGo: "Resize",
	Help: "Sets the size.",
	New: func(a *Arguments) Step {
		width, height := a.Size()
		return Resize(width, height, a.filter())
	},
}

// Resize gives the image a size, whatever its proportions.
func Resize(width, height int, filter Filter) Step {
	size := image.Pt(width, height)
	return resizing("resize", spellSize(width, height), filter, func(image.Point) image.Point { return size }).
		requireSides(width, height)
}

var resizeShortStep = Definition{
	Usage: "resize-short=256", InGo: "ResizeShort",
	Help: "Sets the shorter side and keeps the proportions. The longer side is rounded down.",
	New:  func(a *Arguments) Step { return ResizeShort(a.Int(a.Next()), a.filter()) },
}

// ResizeShort sets the shorter side and keeps the proportions. The longer side
// is rounded down, as in torchvision.
func ResizeShort(side int, filter Filter) Step {
	return resizing("resize-short", strconv.Itoa(side), filter, func(old image.Point) image.Point {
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

var resizeHeightStep = Definition{
	Usage: "resize-height=32", InGo: "ResizeHeight",
	Help: "Sets the height and keeps the proportions, to the nearest pixel.",
	New:  func(a *Arguments) Step { return ResizeHeight(a.Int(a.Next()), a.filter()) },
}

// ResizeHeight sets the height and keeps the proportions, to the nearest pixel.
func ResizeHeight(height int, filter Filter) Step {
	return resizing("resize-height", strconv.Itoa(height), filter, func(old image.Point) image.Point {
		if old.X == 0 || old.Y == 0 {
			return image.Pt(0, height)
		}
		return image.Pt(max((old.X*height+old.Y/2)/old.Y, 1), height)
	}).requireSides(height)
}

var resizeWidthStep = Definition{
	Usage: "resize-width=952:nearest", InGo: "ResizeWidth",
	Help: "Stretches a line to a width. **The height stays.**",
	New:  func(a *Arguments) Step { return ResizeWidth(a.Int(a.Next()), a.filter()) },
}

// ResizeWidth stretches a line of text to a width. The height stays as it is.
func ResizeWidth(width int, filter Filter) Step {
	return resizing("resize-width", strconv.Itoa(width), filter, func(old image.Point) image.Point {
		return image.Pt(width, old.Y)
	}).requireSides(width)
}

// resizing returns a step that stretches the image to the size that target gives.
func resizing(name, size string, filter Filter, target func(old image.Point) image.Point) *builtin {
	return (&builtin{
		spelling:  spell(name, size, filter.option()),
		reducible: filter.antialiased(),
		size:      target,
		move:      func(old image.Point, _ *rand.Rand) Move { return Move{Size: target(old), Filter: filter} },
	}).require(filter.known(), "unknown filter")
}
