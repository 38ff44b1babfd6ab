package audit

import (
	"maps"
	"math"
	"slices"
)

// Flaw is what is wrong with a single sample. Its value is its name in JSON.
type Flaw string

// The flaws. All but Blank are measured against the rest of the set, so a set of digits has no tiny images.
// An outlier lies two interquartile ranges beyond the quartiles on a log scale. Of a volume, only the middle slice is examined.
const (
	Blank       Flaw = "blank"            // Its thumbnail spans at most 6 of 255 levels.
	Dark        Flaw = "dark"             // Its highlights are below level 60, and below half the set's upper quartile.
	Blurred     Flaw = "blurred"          // Even its strongest edges are soft, as after a blur of 0.5% of the width.
	Tiny        Flaw = "tiny"             // Both sides are under a fifth of the median, or under both 32 pixels and half the median.
	OddShape    Flaw = "odd_shape"        // An outlier, at least 2.5 times off the median.
	LabelLength Flaw = "odd_label_length" // An outlier, at least twice off the median.
	BoxSize     Flaw = "odd_box_size"     // An outlier, at least 4 times off the median.
)

// norms is what is usual in a set.
type norms struct {
	highlight, sharpness, longSide, shortSide, elongation, textLength, boxSide spread
}

func (s *norms) add(n *note) {
	if !n.Blank {
		s.highlight.add(float64(n.Highlight))
		s.sharpness.add(n.Sharpness)
	}
	s.longSide.add(float64(max(n.Width, n.Height)))
	s.shortSide.add(float64(min(n.Width, n.Height)))
	s.elongation.add(n.elongation())
	if n.HasText {
		s.textLength.add(n.textLength())
	}
	for _, side := range n.Boxes {
		s.boxSide.add(float64(side))
	}
}

type rule struct {
	flaw   Flaw
	breaks func(*note) bool
}

const (
	darkLevel    = 60   // A picture whose highlights are below it may be dark.
	blurredBelow = 0.78 // The sharpness below which a picture may be blurred.
)

// rules returns the test for each flaw.
func (s *norms) rules() []rule {
	dark := min(darkLevel, s.highlight.quantile(0.75)/2)
	blurred := min(blurredBelow, s.sharpness.quantile(0.75)*0.75)
	tiny := func(sides spread) float64 { return max(sides.quantile(0.5)/5, min(32, sides.quantile(0.5)/2)) }
	tinyLong, tinyShort := tiny(s.longSide), tiny(s.shortSide)
	oddShape, oddLength, oddBox := s.elongation.outlier(2.5), s.textLength.outlier(2), s.boxSide.outlier(4)
	return []rule{
		{Blank, func(n *note) bool { return n.Blank }},
		{Dark, func(n *note) bool { return !n.Blank && float64(n.Highlight) < dark }},
		{Blurred, func(n *note) bool { return !n.Blank && n.Sharpness < blurred }},
		{Tiny, func(n *note) bool {
			return float64(max(n.Width, n.Height)) < tinyLong && float64(min(n.Width, n.Height)) < tinyShort
		}},
		{OddShape, func(n *note) bool { return oddShape(n.elongation()) }},
		{LabelLength, func(n *note) bool { return n.HasText && oddLength(n.textLength()) }},
		{BoxSize, func(n *note) bool {
			return slices.ContainsFunc(n.Boxes, func(side float32) bool { return oddBox(float64(side)) })
		}},
	}
}

// spread counts values in bins of about 1% each.
type spread map[int]int64

const binsPerOctave = 64

func (s *spread) add(value float64) {
	if *s == nil {
		*s = spread{}
	}
	(*s)[int(math.Round(binsPerOctave*math.Log2(max(value, 1e-9))))]++
}

// quantile returns the value that a share of them do not exceed, or 0 if there are none.
func (s spread) quantile(share float64) float64 {
	var left float64
	for _, count := range s {
		left += float64(count)
	}
	left *= share
	for _, bin := range slices.Sorted(maps.Keys(s)) {
		if left -= float64(s[bin]); left <= 0 {
			return math.Exp2(float64(bin) / binsPerOctave)
		}
	}
	return 0
}

// outlier returns a test for values that differ from the median by more than a factor, and
// also lie beyond Tukey's fences, twice the quartiles' distance out on a scale of logarithms.
func (s spread) outlier(factor float64) func(float64) bool {
	low, median, high := s.quantile(0.25), s.quantile(0.5), s.quantile(0.75)
	reach := (high / low) * (high / low)
	least, most := min(median/factor, low/reach), max(median*factor, high*reach)
	return func(value float64) bool { return value < least || value > most }
}
