package transform

import (
	"cmp"
	"fmt"
	"image"
	"strconv"
)

// Values for new pixels. A fill is the same in every channel. It is a shade from
// 0 to 255, or ahead of a window step a measured value.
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

// Pad adds a margin on each side.
func Pad(left, top, right, bottom int, fill float64) Step {
	margins := fmt.Sprintf("%d/%d/%d/%d", left, top, right, bottom)
	if min(left, top, right, bottom) == max(left, top, right, bottom) {
		margins = strconv.Itoa(left)
	}
	grow := func(side, by int) int { return side + by*min(side, 1) } // An unknown side stays so.
	return (&builtin{
		spelling: spell("pad", margins, spellFill(fill, Black)),
		plan: func(f *form) error {
			return f.setSize(image.Pt(grow(f.size.X, left+right), grow(f.size.Y, top+bottom)))
		},
		run: func(s *Sample) error {
			size := s.view.size()
			return s.frame(image.Rect(-left, -top, size.X+right, size.Y+bottom), fill)
		},
	}).filling(fill).requireMargins(left, top, right, bottom)
}

func (b *builtin) requireMargins(margins ...int) *builtin {
	for _, margin := range margins {
		b.require(margin >= 0 && margin <= maxSide, "a margin must be from 0 to %d pixels, not %d", maxSide, margin)
	}
	return b
}

// PadTo adds to the right and the bottom until the image has a size. A larger image is an error.
func PadTo(width, height int, fill float64) Step {
	size := image.Pt(width, height)
	fits := func(old image.Point) error {
		if old.X > width || old.Y > height {
			return fmt.Errorf("the image has %dx%d pixels already; pad to more, or resize it first", old.X, old.Y)
		}
		return nil
	}
	return (&builtin{
		spelling: spell("pad-to", spellSize(width, height), spellFill(fill, Black)),
		plan:     func(f *form) error { return cmp.Or(fits(f.size), f.setSize(size)) },
		run: func(s *Sample) error {
			if err := fits(s.view.size()); err != nil {
				return err
			}
			return s.frame(image.Rectangle{Max: size}, fill)
		},
	}).filling(fill).requireSides(width, height)
}

const usualShift = 10

var usualStretch = Range{0.5, 1.5}

// Jitter varies a line of handwriting. It shifts the image by up to so many
// pixels each way, with fill coming in at the edges, and then multiplies its
// width by a draw from stretch, rounding down. The usual values are 10, 0.5 to
// 1.5, and [White].
func Jitter(shift int, stretch Range, fill float64) Step {
	return (&builtin{
		spelling: spell("jitter", option("", shift, usualShift), option("stretch=", stretch, usualStretch), spellFill(fill, White)),
		random:   true,
		plan:     func(f *form) error { return f.resize(image.Pt(0, f.size.Y), Bilinear) },
		run: func(s *Sample) error {
			size := s.view.size()
			if err := s.frame(rectAt(s.Rand.IntN(2*shift+1)-shift, s.Rand.IntN(2*shift+1)-shift, size), fill); err != nil {
				return err
			}
			return s.resize(image.Pt(max(int(float64(size.X)*stretch.draw(s.Rand)), 1), size.Y), Bilinear)
		},
	}).filling(fill).requireMargins(shift).require(stretch.within(0.01, 100), "stretch must be a rising range within 0.01-100")
}
