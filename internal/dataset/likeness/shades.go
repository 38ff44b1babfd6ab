package likeness

import "github.com/tfshard/tfshard/internal/kernel/pixel"

// Shades holds, for each level, the number of a gray picture's pixels that are no brighter.
type Shades [256]int32

func (s *Shades) count(gray *pixel.Image) {
	clear(s[:])
	for y := range gray.Height {
		for _, level := range gray.Row(y) {
			s[level]++
		}
	}
	for level := 1; level < len(s); level++ {
		s[level] += s[level-1]
	}
}

// Level returns the lowest level that the given share of the pixels, and at least one, do not exceed.
func (s *Shades) Level(share float64) (level int) {
	for wanted := max(1, int32(share*float64(s[255]))); s[level] < wanted; {
		level++
	}
	return level
}

// Blank reports whether the picture has practically one shade.
func (s *Shades) Blank() bool { return s.Level(1)-s.Level(0) <= blankRange }

// mostlyOne reports whether half of the pixels have about one shade.
func (s *Shades) mostlyOne() bool {
	return min(s.Level(0.5)-s.Level(0), s.Level(0.75)-s.Level(0.25), s.Level(1)-s.Level(0.5)) <= 2*blankRange
}

// curveTo returns the change of levels that gives the picture the shades of another with as many pixels.
func (s *Shades) curveTo(other *Shades) (curve [256]uint8) {
	to, below := 0, int32(0)
	for level, upTo := range s {
		for other[to] < (below+upTo+1)/2 {
			to++
		}
		curve[level], below = uint8(to), upTo
	}
	return curve
}
