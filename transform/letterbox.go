package transform

import (
	"image"
	"math"
	"math/rand/v2"
)

// LetterboxGray is the usual fill of [Letterbox], on which YOLO models are trained.
const LetterboxGray = 114

var letterboxStep = Definition{
	Usage: "letterbox=640 or letterbox=640x384:fill=black", InGo: "Letterbox",
	Help: "Resizes the image until it just fits the size, and fills the rest evenly, with 114 unless given. It rounds as Ultralytics does.",
	New: func(a *Arguments) Step {
		width, height := a.Size()
		return Letterbox(width, height, a.filter(), a.fill(spellNumber(LetterboxGray)))
	},
}

// Letterbox keeps the proportions, resizes the image until it just fits a size, and
// centres it there. An odd pixel of fill goes to the right or the bottom.
func Letterbox(width, height int, filter Filter, fill float64) Step {
	size := image.Pt(width, height)
	step := fitting(size, filter)
	step.spelling = spell("letterbox", spellSize(width, height), filter.option(), spellFill(fill, LetterboxGray))
	step.size = fixedSize(size)
	step.then = &builtin{move: func(old image.Point, _ *rand.Rand) Move {
		return Move{Window: rectAt((old.X-width)/2, (old.Y-height)/2, size), Fill: fill}
	}}
	return step.filling(fill)
}

// fitting returns a step that keeps the proportions, and resizes the image until it just fits a size.
func fitting(size image.Point, filter Filter) *builtin {
	step := resizing("", "", filter, func(old image.Point) image.Point {
		return scaled(old, scaleToFit(old, size), math.RoundToEven)
	})
	step.size, step.invitesMerge = fixedSize(image.Point{}), true
	return step.requireSides(size.X, size.Y)
}

func scaleToFit(old, size image.Point) float64 {
	return min(float64(size.X)/float64(old.X), float64(size.Y)/float64(old.Y))
}

// scaled multiplies a size, and leaves at least one pixel.
func scaled(size image.Point, scale float64, round func(float64) float64) image.Point {
	return image.Pt(max(int(round(float64(size.X)*scale)), 1), max(int(round(float64(size.Y)*scale)), 1))
}

var scaleJitterStep = Definition{
	Usage: "scale-jitter=1024:scale=0.1-2", InGo: "ScaleJitter",
	Help: "torchvision's `ScaleJitter`. Resizes the image to fit this size times a draw from `scale` (default 0.1-2).",
	New: func(a *Arguments) Step {
		width, height := a.Size()
		return ScaleJitter(width, height, a.positiveRange("scale", usualJitter), a.filter())
	},
}

var usualJitter = Range{0.1, 2}

// ScaleJitter keeps the proportions, and gives the image the size that just fits the
// given one, times a draw from scale. The sides are rounded down, as in torchvision.
func ScaleJitter(width, height int, scale Range, filter Filter) Step {
	size := image.Pt(width, height)
	step := fitting(size, filter)
	step.spelling = spell("scale-jitter", spellSize(width, height), filter.option(), option("scale=", scale, usualJitter))
	step.random = true
	step.move = func(old image.Point, random *rand.Rand) Move {
		const slack = 1e-9 // Keeps a side that should be whole from rounding down.
		return Move{Size: scaled(old, scaleToFit(old, size)*scale.draw(random)+slack, math.Floor), Filter: filter}
	}
	return step.require(scale.within(0.01, 100), "scale must be a rising range within 0.01-100")
}
