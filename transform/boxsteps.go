package transform

import (
	"errors"
	"image"
	"math/rand/v2"
	"slices"

	"github.com/tfshard/tfshard/sample"
)

var minBoxStep = Definition{
	Usage: "min-box=2:visible=0.1", InGo: "MinBox",
	Help: "Removes objects whose box is narrower or lower than this many pixels, or has less than the share `visible` left in view.",
	New:  func(a *Arguments) Step { return MinBox(a.Number(a.NextOr("1")), a.Number(a.Named("visible", "0"))) },
}

// MinBox removes each object whose box has a side of under so many pixels, and each of whose
// box the earlier steps have left less than the share visible. The share needs a [Job.Sample].
func MinBox(side, visible float64) Step {
	const slack = 1e-5 // Boxes are float32 fractions, so one that is just at a floor may seem to be under it.
	sift := func(s *Sample, size image.Point) Move {
		small := func(b Box) bool {
			return min(float64(b.Width)*float64(size.X), float64(b.Height)*float64(size.Y)) < side*(1-slack)
		}
		for _, mover := range s.movers {
			switch v := mover.(type) {
			case *boxList:
				markGone(*v, func(_ int, b Box) bool { return small(b) })
			case *sample.Objects:
				markGone(v.Boxes, func(i int, b Box) bool { return small(b) || float64(v.Visible(i)) < visible-slack })
				v.Prune()
			}
		}
		return Move{}
	}
	return (&builtin{
		spelling: spell("min-box", spellNumber(side), option("visible=", spellNumber(visible), "0")),
		cheap:    true, moveFor: sift, serves: needBoxes,
	}).require(side >= 0 && side <= maxSide, "the size must be from 0 to %d pixels", maxSide).
		require(visible >= 0 && visible <= 1, "visible must be from 0 to 1")
}

func markGone(boxes []Box, gone func(row int, b Box) bool) {
	for i, b := range boxes {
		boxes[i].Gone = b.Gone || gone(i, b)
	}
}

func needBoxes(spec sample.Spec) error {
	if !slices.ContainsFunc(spec, func(f sample.Field) bool { return is[*sample.Objects](&f) }) {
		return errors.New("this step needs boxes, and the samples have none")
	}
	return nil
}

// is reports whether a field's values have the type V.
func is[V any](field *sample.Field) bool {
	_, ok := field.New().(V)
	return ok
}

var iouCropStep = Definition{
	Usage: "iou-crop or iou-crop=scale=0.3-1:ratio=0.5-2", InGo: "IoUCrop",
	Help: "torchvision's `RandomIoUCrop`, from SSD. Each side of the crop is a draw from `scale` times the image's, and `ratio` " +
		"bounds its width over its height. An object whose centre is outside the part is removed.",
	New: func(a *Arguments) Step {
		return IoUCrop(a.positiveRange("scale", usualSides), a.positiveRange("ratio", usualProportions))
	},
}

var usualSides, usualProportions = Range{0.3, 1}, Range{0.5, 2}

// IoUCrop cuts out a part that overlaps some box well, with the distribution of torchvision's
// RandomIoUCrop, whose ranges are 0.3 to 1 and 0.5 to 2. An image with no boxes stays whole.
func IoUCrop(scale, ratio Range) Step {
	crop := func(s *Sample, size image.Point) Move {
		if s.boxes == nil || len(*s.boxes) == 0 {
			return Move{}
		}
		part, found := overlappingPart(s.Rand, size, *s.boxes, scale, ratio)
		if !found {
			return Move{}
		}
		markGone(*s.boxes, func(_ int, b Box) bool { return overlap(b, size, part) < 0 })
		return Move{Window: part}
	}
	return (&builtin{
		spelling: spell("iou-crop", option("scale=", scale, usualSides), option("ratio=", ratio, usualProportions)),
		random:   true, size: fixedSize(image.Point{}), moveFor: crop, serves: needBoxes,
	}).require(scale.within(0, 1) && scale.Max > 0, "scale must be a rising range within 0-1").
		require(ratio.within(0.001, 1000), "ratio must be a rising range within 0.001-1000")
}

// leastOverlaps are the demands on a part, among which IoUCrop draws. One more choice keeps the whole image.
var leastOverlaps = []float64{0, 0.1, 0.3, 0.5, 0.7, 0.9}

// overlappingPart draws demands until a part meets one, or the whole image is drawn.
func overlappingPart(random *rand.Rand, whole image.Point, boxes []Box, scale, ratio Range) (image.Rectangle, bool) {
	const trials = 40
	share := func(side int, r Range) int { return int(float64(side) * r.draw(random)) }
	for {
		demand := random.IntN(len(leastOverlaps) + 1)
		if demand == len(leastOverlaps) {
			return image.Rectangle{}, false
		}
		for range trials {
			size := image.Pt(share(whole.X, scale), share(whole.Y, scale))
			if aspect := float64(size.X) / float64(size.Y); !(Range{aspect, aspect}).within(ratio.Min, ratio.Max) {
				continue
			}
			part := rectAt(share(whole.X-size.X, Range{0, 1}), share(whole.Y-size.Y, Range{0, 1}), size)
			if slices.ContainsFunc(boxes, func(b Box) bool { return overlap(b, whole, part) >= leastOverlaps[demand] }) {
				return part, true
			}
		}
	}
}

// overlap returns the intersection of a box and a part of the image over their union, or -1 if the box's centre is not in the part.
func overlap(b Box, size image.Point, part image.Rectangle) float64 {
	across, down := extent(b.X, b.Width, size.X), extent(b.Y, b.Height, size.Y)
	shared := func(side Range, from, to int) float64 {
		if centre := (side.Min + side.Max) / 2; centre <= float64(from) || centre >= float64(to) {
			return 0
		}
		return min(side.Max, float64(to)) - max(side.Min, float64(from))
	}
	both := float64(shared(across, part.Min.X, part.Max.X) * shared(down, part.Min.Y, part.Max.Y))
	if b.Gone || both == 0 {
		return -1
	}
	return both / (float64(across.length()*down.length()) + float64(part.Dx()*part.Dy()) - both)
}
