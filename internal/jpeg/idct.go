package jpeg

import "math"

// The inverse DCT runs down the columns and then along the rows, with the
// 13-bit weights and the rounding of libjpeg's accurate method. A smaller
// transform of the low frequencies alone gives a shrunk block.
const (
	columnShift = 11
	rowShift    = 18
)

// inverseDCT multiplies blocks by the steps of their quantizer, and writes
// their samples side by side, in rows stride bytes apart.
func inverseDCT(out []byte, stride int, pairs []pair, steps *[1]pair, l *layout) {
	if inverseDCTVector(out, stride, pairs, steps, l.side) {
		return
	}
	for i := range 2 * len(pairs) {
		block, q, out := blockOf(pairs, i), blockOf(steps[:], 0), out[i*l.side:]
		switch l.side {
		case 1:
			out[0] = sample((int32(block[0]*q[0]) + 4) >> 3)
		case 2:
			inverse2x2(out, stride, block, q)
		default:
			inverseBlock(out, stride, block, q, l)
		}
	}
}

// inverse2x2 needs no weights, as they are all 1 or -1.
func inverse2x2(out []byte, stride int, block, q *[discard + 1]int16) {
	mean, down := int32(block[0]*q[0])+4, int32(block[1]*q[1])
	across, both := int32(block[2]*q[2]), int32(block[3]*q[3])
	top, topSlope, bottom, bottomSlope := mean+down, across+both, mean-down, across-both
	out[0], out[1] = sample((top+topSlope)>>3), sample((top-topSlope)>>3)
	out[stride], out[stride+1] = sample((bottom+bottomSlope)>>3), sample((bottom-bottomSlope)>>3)
}

func inverseBlock(out []byte, stride int, block, q *[discard + 1]int16, l *layout) {
	var rows [8][8]int32
	for x := range l.side {
		var column [8]int32
		for y := range l.side {
			place := l.place(y, x)
			column[y] = int32(block[place] * q[place])
		}
		inverseLine(&column, l.side, 1<<(columnShift-1))
		for y, value := range column[:l.side] {
			rows[y][x] = min(max(value>>columnShift, math.MinInt16), math.MaxInt16)
		}
	}
	for y := range l.side {
		inverseLine(&rows[y], l.side, 1<<(rowShift-1)+128<<rowShift)
		line := out[y*stride:][:l.side]
		for x := range line {
			line[x] = clamp(rows[y][x] >> rowShift)
		}
	}
}

// inverseLine turns 4 or 8 frequencies, in a layout's order, into samples.
func inverseLine(v *[8]int32, side int, rounding int32) {
	sum, difference := (v[0]+v[1])<<13+rounding, (v[0]-v[1])<<13+rounding
	outer, inner := 10703*v[2]+4433*v[3], 4433*v[2]-10704*v[3]
	v[0], v[1], v[2], v[3] = sum+outer, difference+inner, difference-inner, sum-outer
	if side == 4 {
		return
	}
	a := 11363*v[4] + 9633*v[5] + 6437*v[6] + 2260*v[7]
	b := 9633*v[4] - 2259*v[5] - 11362*v[6] - 6436*v[7]
	c := 6437*v[4] - 11362*v[5] + 2261*v[6] + 9633*v[7]
	d := 2260*v[4] - 6436*v[5] + 9633*v[6] - 11363*v[7]
	*v = [8]int32{v[0] + a, v[1] + b, v[2] + c, v[3] + d, v[3] - d, v[2] - c, v[1] - b, v[0] - a}
}

// sample moves a value centred on zero into the range of a byte.
func sample(centred int32) byte { return clamp(centred + 128) }

func clamp(value int32) byte { return byte(min(max(value, 0), 255)) }
