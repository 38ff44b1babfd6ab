package kernel

import "github.com/tfshard/tfshard/internal/cpu"

// A Shuffle rearranges the samples of a row: it mirrors the row, repeats a gray
// channel, or takes one channel out.
type Shuffle struct {
	in     int    // Channels of a source pixel.
	out    int    // Channels of a result pixel.
	picks  [3]int // For each channel of the result, its channel in the source.
	mirror bool

	// The vector form moves a block of as many whole pixels as fit in a lane.
	block int
	mask  [lane]uint8
}

// NewShuffle returns the shuffle whose result has the picked channels, at most
// three, of a source with so many.
func NewShuffle(channels int, picks []int, mirror bool) Shuffle {
	s := Shuffle{in: channels, out: len(picks), mirror: mirror, block: lane / max(channels, len(picks))}
	copy(s.picks[:], picks)
	for x := range s.block {
		start := x * s.in
		if mirror {
			start = lane - (x+1)*s.in
		}
		for c, pick := range picks {
			s.mask[x*s.out+c] = uint8(start + pick)
		}
	}
	return s
}

// Copies reports whether the shuffle leaves a row as it is.
func (s *Shuffle) Copies() bool { return s.in == s.out && !s.mirror }

// Row fills dst from a row of as many pixels.
func (s *Shuffle) Row(dst, src []uint8) {
	if s.Copies() {
		copy(dst, src)
		return
	}
	if cpu.AVX2 && min(len(dst), len(src)) >= lane {
		start, step := 0, s.block*s.in
		if s.mirror {
			start, step = len(src)-lane, -step
		}
		blocks := shuffleAVX2(&dst[0], &src[start], len(dst)-lane, len(src)-lane, s.block*s.out, step, s.block*s.in, &s.mask)
		if dst = dst[blocks*s.block*s.out:]; s.mirror {
			src = src[:len(src)+blocks*step]
		} else {
			src = src[blocks*step:]
		}
	}
	ShuffleRow(s, dst, src)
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
