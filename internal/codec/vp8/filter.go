package vp8

import "github.com/tfshard/tfshard/internal/kernel/cpu"

// A strength says where the loop filter smooths the edge between two blocks.
// The zero value does so nowhere.
type strength struct {
	// The step across an edge must be below outer between macroblocks, and below inner within one.
	outer, inner uint8
	rough        uint8 // No step on either side may be above this.
	busy         uint8 // From this step beside the edge on, only the nearest pixels change.
}

func newStrength(level, sharpness int, simple bool) strength {
	if level = min(level, 63); level <= 0 {
		return strength{}
	}
	rough := level
	if sharpness > 0 {
		rough = max(min(level>>((sharpness+3)/4), 9-sharpness), 1)
	}
	s := strength{outer: uint8(2*level + rough + 5), inner: uint8(2*level + rough + 1), rough: uint8(rough), busy: 1}
	switch {
	case simple:
		s.rough, s.busy = 255, 0
	case level >= 40:
		s.busy = 3
	case level >= 15:
		s.busy = 2
	}
	return s
}

// filter smooths the macroblock at (x, y): its left edge and those parallel to
// it, and then its top edge and those parallel to that.
func (p *planes) filter(x, y int, s strength, withChroma bool) {
	luma, blue, red := p.macroblock(x, y)
	for direction, place := range [2]int{x, y} {
		across, along, s := 1, p.stride, s
		if direction == 1 {
			across, along = along, across
		}
		if place == 0 {
			s.outer = 0
		}
		inner := min(int(s.inner), 1)
		if p.smooth(luma, luma+8*along, across, 3*inner, s); withChroma {
			p.smooth(blue, red, across, inner, s)
		}
	}
}

// smooth filters an outer edge and then so many inner ones, four pixels apart.
// The outer edge is two runs of eight pixels, which start at first and second.
func (p *planes) smooth(first, second, across, inner int, s strength) {
	switch {
	case !cpu.Has(cpu.WebP):
		along := p.stride + 1 - across
		for i := range 8 {
			for edge := range 1 + inner {
				s.smooth(p.samples, first+i*along+4*edge*across, across, edge == 0)
				s.smooth(p.samples, second+i*along+4*edge*across, across, edge == 0)
			}
		}
	case across == 1:
		smoothColumnsAVX2(&p.samples[first], &p.samples[second], p.stride, inner, s.outer, s.inner, s.rough, s.busy)
	default:
		smoothRowsAVX2(&p.samples[first], &p.samples[second], p.stride, inner, s.outer, s.inner, s.rough, s.busy)
	}
}

// smooth filters one line of pixels across the edge that lies just before at.
func (s strength) smooth(samples []uint8, at, across int, outer bool) {
	sample := func(i int) int32 { return int32(samples[at+i*across]) }
	gap := func(a, b int32) int32 { return max(a-b, b-a) }
	signedByte := func(v int32) int32 { return min(max(v, -128), 127) }
	p1, p0, q0, q1, limit := sample(-2), sample(-1), sample(0), sample(1), s.inner
	if outer {
		limit = s.outer
	}
	if 2*gap(p0, q0)+gap(p1, q1)>>1 >= int32(limit) {
		return
	}
	p2, q2, beside := sample(-3), sample(2), max(gap(p1, p0), gap(q1, q0))
	if max(beside, gap(sample(-4), p2), gap(p2, p1), gap(q1, q2), gap(q2, sample(3))) > int32(s.rough) {
		return
	}
	busy, step := beside >= int32(s.busy), 3*(q0-p0)
	if busy || outer {
		step += signedByte(p1 - q1)
	}
	step = signedByte(step)
	rise, fall := min(step+3, 127)>>3, min(step+4, 127)>>3
	if !busy {
		second := (fall + 1) >> 1
		if outer {
			third := (9*step + 63) >> 7
			samples[at-3*across], samples[at+2*across] = clampByte(p2+third), clampByte(q2-third)
			second, rise, fall = (18*step+63)>>7, (27*step+63)>>7, (27*step+63)>>7
		}
		samples[at-2*across], samples[at+across] = clampByte(p1+second), clampByte(q1-second)
	}
	samples[at-across], samples[at] = clampByte(p0+rise), clampByte(q0-fall)
}
