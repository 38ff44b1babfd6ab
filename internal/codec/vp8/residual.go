package vp8

import "github.com/tfshard/tfshard/internal/kernel/cpu"

// coefficients hold a 4x4 grid of blocks, so that a vector has one coefficient
// of each: coefficient i of a block is at lanes·i + its lane. Chroma takes the
// top half of the grid, with blue on the left.
type coefficients [gridSize]int16

const (
	lanes    = 16
	gridSize = 16 * lanes
)

// laneOf orders the blocks so that unpacking four vectors gives rows of pixels.
func laneOf(x, y int) int { return 2*y + x&1 + x&2*4 }

// A residual holds what is added to each predicted pixel of such a grid.
type residual [16][16]int16

// steps are what the first coefficient and the others are multiplied by.
type steps struct{ dc, ac int16 }

// spread undoes the Walsh-Hadamard transform of c's first block, which holds
// the first coefficient of each block of luma. It clears c.
func (c *coefficients) spread(luma *coefficients, by steps) {
	var t [16]int32
	for i := range t {
		t[i] = int32(c[lanes*i] * by.ac)
	}
	t[0] = int32(c[0] * by.dc)
	*c = coefficients{}
	mix := func(a, b, c, d int32) (_, _, _, _ int32) {
		return a + d + b + c, a - d + b - c, a + d - b - c, a - d - b + c
	}
	for x := range 4 {
		t[x], t[4+x], t[8+x], t[12+x] = mix(t[x], t[4+x], t[8+x], t[12+x])
	}
	for y := range 4 {
		a, b, c, d := mix(t[4*y]+3, t[4*y+1], t[4*y+2], t[4*y+3])
		luma[laneOf(0, y)], luma[laneOf(1, y)], luma[laneOf(2, y)], luma[laneOf(3, y)] = int16(a>>3), int16(b>>3), int16(c>>3), int16(d>>3)
	}
}

// invert undoes the cosine transform of the top rows of blocks, and clears c.
func (c *coefficients) invert(dst *residual, by steps, rows int) {
	if cpu.Has(cpu.WebP) {
		invertAVX2(&dst[0][0], &c[0], by.dc, by.ac)
		return
	}
	for i := range 4 * rows {
		block := (*[15*lanes + 1]int16)(c[laneOf(i%4, i/4):])
		var t [16]int16
		for x, step := range [4]int16{by.dc, by.ac, by.ac, by.ac} {
			if a, b, c, d := block[lanes*x], block[lanes*(4+x)], block[lanes*(8+x)], block[lanes*(12+x)]; a|b|c|d != 0 {
				t[x], t[4+x], t[8+x], t[12+x] = cosines(a*step, b*by.ac, c*by.ac, d*by.ac)
			}
		}
		for y := range 4 {
			a, b, c, d := cosines(t[4*y]+4, t[4*y+1], t[4*y+2], t[4*y+3])
			*(*[4]int16)(dst[i/4*4+y][i%4*4:]) = [4]int16{a >> 3, b >> 3, c >> 3, d >> 3}
		}
	}
	*c = coefficients{}
}

// cosines is the inverse transform in one direction. Its factors are √2·cos(π/8) - 1 and √2·sin(π/8).
func cosines(a, b, c, d int16) (_, _, _, _ int16) {
	outer := b + int16(int32(b)*20091>>16+int32(d)*35468>>16)
	inner := int16(int32(b)*35468>>16-int32(d)*20091>>16) - d
	return a + c + outer, a - c + inner, a - c - inner, a + c - outer
}
