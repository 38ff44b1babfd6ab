package jpeg

import "math"

// The inverse DCT runs down the columns and then along the rows, with the
// 13-bit weights and the rounding of libjpeg's accurate method. A smaller
// transform of the low frequencies alone gives a shrunk block.
const (
	columnShift = 11
	rowShift    = 18

	columnRounding = 1 << (columnShift - 1)
	rowRounding    = 1<<(rowShift-1) + 128<<rowShift // It also centres the samples on 128.
)

// inverseDCT multiplies blocks by the steps of their quantizer, and writes
// their samples side by side, in rows stride bytes apart. The blocks come in whole groups.
func inverseDCT(out []byte, stride int, blocks []*block, q *block, l *layout) {
	if inverseDCTVector(out, stride, blocks, q, l.side) {
		return
	}
	for i, b := range blocks {
		out := out[i*l.side:]
		switch l.side {
		case 1:
			out[0] = sample((int32(b[0]*q[0]) + 4) >> 3)
		case 2:
			inverse2x2(out, stride, b, q)
		default:
			inverseBlock(out, stride, b, q, l)
		}
	}
}

// inverse2x2 needs no weights, as they are all 1 or -1.
func inverse2x2(out []byte, stride int, b, q *block) {
	mean, down := int32(b[0]*q[0])+4, int32(b[1]*q[1])
	across, both := int32(b[2]*q[2]), int32(b[3]*q[3])
	top, topSlope, bottom, bottomSlope := mean+down, across+both, mean-down, across-both
	out[0], out[1] = sample((top+topSlope)>>3), sample((top-topSlope)>>3)
	out[stride], out[stride+1] = sample((bottom+bottomSlope)>>3), sample((bottom-bottomSlope)>>3)
}

func inverseBlock(out []byte, stride int, b, q *block, l *layout) {
	var rows [8][8]int32
	below := l.place(2, 0) // From each two rows to the next.
	for x := range l.side {
		top := l.place(0, x)
		at := func(i uint8) int32 { return int32(b[i%64] * q[i%64]) }
		e0, e1, e2, e3 := evenHalf(at(top), at(top+1), at(top+below), at(top+below+1), columnRounding)
		var o0, o1, o2, o3 int32
		if l.side == 8 {
			o0, o1, o2, o3 = oddHalf(at(top+2*below), at(top+2*below+1), at(top+3*below), at(top+3*below+1))
		}
		rows[0][x], rows[1][x], rows[2][x], rows[3][x] = narrow(e0+o0), narrow(e1+o1), narrow(e2+o2), narrow(e3+o3)
		rows[7][x], rows[6][x], rows[5][x], rows[4][x] = narrow(e0-o0), narrow(e1-o1), narrow(e2-o2), narrow(e3-o3)
	}
	for y := range l.side {
		v, line := &rows[y], out[y*stride:]
		e0, e1, e2, e3 := evenHalf(v[0], v[1], v[2], v[3], rowRounding)
		o0, o1, o2, o3 := oddHalf(v[4], v[5], v[6], v[7])
		line[3], line[2], line[1], line[0] = scale(e3+o3), scale(e2+o2), scale(e1+o1), scale(e0+o0)
		if l.side == 8 {
			line[7], line[6], line[5], line[4] = scale(e0-o0), scale(e1-o1), scale(e2-o2), scale(e3-o3)
		}
	}
}

// evenHalf gives what the even frequencies add to each of the first four samples,
// and to their mirror images. By itself it is the transform of size 4.
func evenHalf(f0, f4, f2, f6, rounding int32) (_, _, _, _ int32) {
	sum, difference := (f0+f4)<<13+rounding, (f0-f4)<<13+rounding
	outer, inner := 10703*f2+4433*f6, 4433*f2-10704*f6
	return sum + outer, difference + inner, difference - inner, sum - outer
}

// oddHalf gives what the odd frequencies add to the first four samples, and take from their mirror images.
func oddHalf(f1, f3, f5, f7 int32) (_, _, _, _ int32) {
	return 11363*f1 + 9633*f3 + 6437*f5 + 2260*f7,
		9633*f1 - 2259*f3 - 11362*f5 - 6436*f7,
		6437*f1 - 11362*f3 + 2261*f5 + 9633*f7,
		2260*f1 - 6436*f3 + 9633*f5 - 11363*f7
}

// narrow ends the pass down the columns, and scale the one along the rows.
func narrow(sum int32) int32 { return min(max(sum>>columnShift, math.MinInt16), math.MaxInt16) }
func scale(sum int32) byte   { return clamp(sum >> rowShift) }

// sample moves a value centred on zero into the range of a byte.
func sample(centred int32) byte { return clamp(centred + 128) }

func clamp(value int32) byte { return byte(min(max(value, 0), 255)) }
