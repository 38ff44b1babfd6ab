package transform

import (
	"fmt"
	"image"
	"math/rand/v2"
	"strconv"
)

// Values for new pixels. A fill is the same in every channel. It is a shade from
// 0 to 255, or ahead of a window step a measured value. So it is in a gray DICOM file that
// [Worker.Image] keeps deep, except that Black and White are then the file's darkest and lightest values.
const (
	Black = 0
	White = 255
)

// filling marks a step as one that adds pixels of a value.
func (b *builtin) filling(fill float64) *builtin {
	b.fill = &fill
	return b.require(finite(fill), "the fill must be finite")
}

func spellFill(fill, usual float64) string {
	return option("fill=", spellNumber(fill), spellNumber(usual))
}

var padStep = Definition{
	Usage: "pad=10 or pad=1/2/3/4:fill=white", InGo: "Pad",
	Help: "Adds a margin all round, or `LEFT/TOP/RIGHT/BOTTOM`.",
	New: func(a *Arguments) Step {
		m := a.oneOrAll(a.Next(), 4)
		return Pad(a.Int(m[0]), a.Int(m[1]), a.Int(m[2]), a.Int(m[3]), a.fill("black"))
	},
}

// Pad adds a margin on each side.
func Pad(left, top, right, bottom int, fill float64) Step {
	margins := fmt.Sprintf("%d/%d/%d/%d", left, top, right, bottom)
	if min(left, top, right, bottom) == max(left, top, right, bottom) {
		margins = strconv.Itoa(left)
	}
	grow := func(side, by int) int { return side + by*min(side, 1) } // An unknown side stays so.
	return (&builtin{
		spelling: spell("pad", margins, spellFill(fill, Black)),
		size:     func(old image.Point) image.Point { return image.Pt(grow(old.X, left+right), grow(old.Y, top+bottom)) },
		move: func(old image.Point, _ *rand.Rand) Move {
			return Move{Window: image.Rect(-left, -top, old.X+right, old.Y+bottom), Fill: fill}
		},
	}).filling(fill).requireMargins(left, top, right, bottom)
}

func (b *builtin) requireMargins(margins ...int) *builtin {
	for _, margin := range margins {
		b.require(margin >= 0 && margin <= maxSide, "a margin must be from 0 to %d pixels, not %d", maxSide, margin)
	}
	return b
}

var padToStep = Definition{
	Usage: "pad-to=200x32", InGo: "PadTo",
	Help: "Adds to the right and the bottom up to a size. A larger image is an error.",
	New: func(a *Arguments) Step {
		width, height := a.Size()
		return PadTo(width, height, a.fill("black"))
	},
}

// PadTo adds to the right and the bottom until the image has a size. A larger image is an error.
func PadTo(width, height int, fill float64) Step {
	size := image.Pt(width, height)
	return (&builtin{
		spelling: spell("pad-to", spellSize(width, height), spellFill(fill, Black)),
		fits: func(old image.Point) error {
			if old.X > width || old.Y > height {
				return fmt.Errorf("the image has %s pixels already; pad to more, or resize it first", spellKnown(old))
			}
			return nil
		},
		size: fixedSize(size),
		move: func(image.Point, *rand.Rand) Move { return Move{Window: image.Rectangle{Max: size}, Fill: fill} },
	}).filling(fill).requireSides(width, height)
}

var jitterStep = Definition{
	Usage: "jitter=10:stretch=0.5-1.5", InGo: "Jitter",
	Help: "Shifts a line of handwriting by up to 10 pixels each way, then multiplies its width by a draw from `stretch`, rounding " +
		"down. `jitter` alone has these values.",
	New: func(a *Arguments) Step {
		return Jitter(a.Int(a.NextOr(strconv.Itoa(usualShift))), a.positiveRange("stretch", usualStretch), a.fill("white"))
	},
}

const usualShift = 10

var usualStretch = Range{0.5, 1.5}

// Jitter varies a line of handwriting. It shifts the image by up to so many
// pixels each way, with fill coming in at the edges, and then multiplies its
// width by a draw from stretch, rounding down. The usual values are 10, 0.5 to
// 1.5, and [White].
func Jitter(shift int, stretch Range, fill float64) Step {
	return (&builtin{
		spelling:  spell("jitter", option("", shift, usualShift), option("stretch=", stretch, usualStretch), spellFill(fill, White)),
		random:    true,
		reducible: true,
		size:      func(old image.Point) image.Point { return image.Pt(0, old.Y) },
		move: func(old image.Point, random *rand.Rand) Move {
			window := rectAt(random.IntN(2*shift+1)-shift, random.IntN(2*shift+1)-shift, old)
			return Move{Window: window, Size: image.Pt(max(int(float64(old.X)*stretch.draw(random)), 1), old.Y), Fill: fill}
		},
	}).filling(fill).requireMargins(shift).require(stretch.within(0.01, 100), "stretch must be a rising range within 0.01-100")
}
