package kernel

import "github.com/tfshard/tfshard/internal/kernel/cpu"

// A Shuffle rearranges the samples of a row: it mirrors the row, repeats a gray
// channel, takes one channel out, or exchanges red and blue.
type Shuffle struct {
	in     int    // Channels of a source pixel.
	out    int    // Channels of a result pixel.
	picks  [3]int // For each channel of the result, its channel in the source.
	mirror bool

	// The vector form moves blocks of 16 pixels, which fill a lane for each channel. For each lane
	// of the result and each of the source, this says which bytes to take: 0x80 for none.
	masks [3][3][lane]uint8
	// order has, for each sample of such a block in the result, its place in the source's block.
	order [3 * lane]uint8
}

// NewShuffle returns the shuffle whose result has the picked channels, one or
// three, of a source with so many.
func NewShuffle(channels int, picks []int, mirror bool) Shuffle {
	s := Shuffle{in: channels, out: len(picks), mirror: mirror}
	copy(s.picks[:], picks)
	for x := range lane {
		source := x
		if mirror {
			source = lane - 1 - x
		}
		for c, pick := range picks {
			to, from := x*s.out+c, source*s.in+pick
			s.order[to] = uint8(from)
			masks := &s.masks[to/lane]
			masks[0][to%lane], masks[1][to%lane], masks[2][to%lane] = 0x80, 0x80, 0x80
			masks[from/lane][to%lane] = uint8(from % lane)
		}
	}
	return s
}

// Copies reports whether the shuffle leaves a row as it is.
func (s *Shuffle) Copies() bool { return s.in == s.out && !s.mirror && s.picks[0] == 0 }

// blocksOf returns the pixels in a row, where the block that comes first in the result starts, and which way the others lie.
func (s *Shuffle) blocksOf(src []uint8) (width, first, direction int) {
	if width = len(src); s.in == 3 {
		width /= 3
	}
	if s.mirror {
		return width, len(src) - lane*s.in, -1
	}
	return width, 0, 1
}

// Row fills dst from a row of as many pixels.
func (s *Shuffle) Row(dst, src []uint8) {
	width, first, direction := s.blocksOf(src)
	switch masks := &s.masks[0][0][0]; {
	case s.Copies():
		copy(dst, src)
	case !cpu.Has(cpu.Geometry) || width < vector:
		ShuffleRow(s, dst, src)
	case s.in == 1 && s.out == 1:
		shuffle1to1Asm(&dst[0], &src[first], width, direction, masks)
	case s.in == 1:
		shuffle1to3Asm(&dst[0], &src[first], width, direction, masks)
	case s.out == 1:
		shuffle3to1Asm(&dst[0], &src[first], width, 3*direction, masks)
	default:
		shuffle3to3Asm(&dst[0], &src[first], width, 3*direction, masks)
	}
}

// ShuffleRow is [Shuffle.Row] for any type of sample.
func ShuffleRow[T any](s *Shuffle, dst, src []T) {
	from, step := 0, s.in
	if s.mirror {
		from, step = len(src)-s.in, -s.in
	}
	for to := 0; to < len(dst); to, from = to+s.out, from+step {
		dst[to] = src[from+s.picks[0]]
		if s.out == 3 {
			dst[to+1], dst[to+2] = src[from+s.picks[1]], src[from+s.picks[2]]
		}
	}
}
