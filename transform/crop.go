package transform

import (
	"cmp"
	"fmt"
	"image"
	"math"
	"math/rand/v2"
)

var centerCropStep = Definition{
	Usage: "center-crop=224", InGo: "CenterCrop",
	Help: "Cuts out the middle, with an offset rounded half to even. A smaller image is padded with zeros.",
	New:  func(a *Arguments) Step { return CenterCrop(a.Size()) },
}

// CenterCrop cuts out the middle of the image, and rounds as torchvision does.
// An image that is too small is padded with zeros.
func CenterCrop(width, height int) Step {
	size := image.Pt(width, height)
	return (&builtin{
		spelling: spell("center-crop", spellSize(width, height)),
		size:     fixedSize(size),
		move: func(old image.Point, _ *rand.Rand) Move {
			return Move{Window: rectAt(centerOffset(old.X, width), centerOffset(old.Y, height), size)}
		},
	}).requireSides(width, height)
}

func centerOffset(length, crop int) int {
	if crop > length {
		return (length - crop) / 2 // The odd pixel of padding goes last.
	}
	return int(math.RoundToEven(float64(length-crop) / 2))
}

var randomCropStep = Definition{
	Usage: "random-crop=224", InGo: "RandomCrop",
	Help: "Crops at a random place. A smaller image is an error.",
	New:  func(a *Arguments) Step { return RandomCrop(a.Size()) },
}

// RandomCrop cuts out a part at a uniformly random place. An image that is too small is an error.
func RandomCrop(width, height int) Step {
	size := image.Pt(width, height)
	return (&builtin{
		spelling: spell("random-crop", spellSize(width, height)),
		random:   true,
		fits: func(old image.Point) error {
			if cmp.Or(old.X, width) < width || cmp.Or(old.Y, height) < height {
				return fmt.Errorf("the image has only %s pixels; put resize-short or pad-to before this step", spellKnown(old))
			}
			return nil
		},
		size: fixedSize(size),
		move: func(old image.Point, random *rand.Rand) Move { return Move{Window: placeAtRandom(random, size, old)} },
	}).requireSides(width, height)
}

var cropOrPadStep = Definition{
	Usage: "crop-or-pad=1024", InGo: "CropOrPad",
	Help: "Cuts a side that is too long at a random place, and pads one that is too short at its end. It usually follows `scale-jitter`.",
	New: func(a *Arguments) Step {
		width, height := a.Size()
		return CropOrPad(width, height, a.fill("black"))
	},
}

// CropOrPad is [RandomCrop] for images of any size: one that is too small is padded at the right and the bottom.
func CropOrPad(width, height int, fill float64) Step {
	size := image.Pt(width, height)
	return (&builtin{
		spelling: spell("crop-or-pad", spellSize(width, height), spellFill(fill, Black)),
		random:   true,
		size:     fixedSize(size),
		move: func(old image.Point, random *rand.Rand) Move {
			return Move{Window: placeAtRandom(random, size, image.Pt(max(old.X, width), max(old.Y, height))), Fill: fill}
		},
	}).filling(fill).requireSides(width, height)
}

var randomResizedCropStep = Definition{
	Usage: "random-resized-crop=224:scale=0.08-1:ratio=0.75-1.33", InGo: "RandomResizedCrop",
	Help: "torchvision's `RandomResizedCrop`. `scale` is the part's share of the area (default 0.08-1), and `ratio` its width over its height" +
		" (default 3/4 to 4/3).",
	New: func(a *Arguments) Step {
		width, height := a.Size()
		return RandomResizedCrop(width, height, CropOptions{a.positiveRange("scale", usualScale), a.positiveRange("ratio", usualRatio), a.filter()})
	},
}

var usualScale, usualRatio = Range{0.08, 1}, Range{3.0 / 4, 4.0 / 3}

// CropOptions are the choices of [RandomResizedCrop]. The zero value gives torchvision's.
type CropOptions struct {
	Scale  Range // The part's share of the image's area. Zero means 0.08 to 1.
	Ratio  Range // The part's width over its height. Zero means 3/4 to 4/3.
	Filter Filter
}

// RandomResizedCrop cuts out a part of random area and proportions, with
// torchvision's distribution, and resizes it.
func RandomResizedCrop(width, height int, options CropOptions) Step {
	scale, ratio, filter := cmp.Or(options.Scale, usualScale), cmp.Or(options.Ratio, usualRatio), options.Filter
	size := image.Pt(width, height)
	return (&builtin{
		spelling: spell("random-resized-crop", spellSize(width, height), filter.option(),
			option("scale=", scale, usualScale), option("ratio=", ratio, usualRatio)),
		random:    true,
		reducible: filter.antialiased(),
		size:      fixedSize(size),
		move: func(old image.Point, random *rand.Rand) Move {
			return Move{Window: randomPart(random, old, scale, ratio), Size: size, Filter: filter}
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
