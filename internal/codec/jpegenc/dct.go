package jpegenc

import "github.com/tfshard/tfshard/internal/codec/jpegspec"

// A pair holds the coefficients of two blocks, transposed and side by side, as
// a vector kernel leaves them.
type pair [8 * 16]int16

// place returns where a pair holds coefficient 8·row + column of its left
// block. That of the right block is 8 further on.
func place(i int) int { return i%8*16 + i/8 }

// zigzagPlaces are the places of the coefficients in the order of the stream.
var zigzagPlaces = func() (places [64]uint8) {
	for k, i := range jpegspec.Zigzag {
		places[k] = uint8(place(int(i)))
	}
	return places
}()

// fractionBits is as much precision as keeps every sum of the transform in 16 bits.
const fractionBits = 4

// The factors of the transform: cN is cos(Nπ/16) / 2, in units of 2^-15.
const c1, c2, c3, c4, c5, c6, c7 = 16069, 15137, 13623, 11585, 9102, 6270, 3196

// transform sets p to the quantised coefficients of 8 rows of 16 samples. For
// each block it returns a bit a coefficient, in the order of the stream, that
// is set where the coefficient is not zero.
func (p *pair) transform(samples []uint8, stride int, q *quantizer) (nonzero [2]uint64) {
	if transformVector(p, &nonzero, samples, stride, q) {
		return nonzero
	}
	for side := range 2 {
		var columns [8][8]int16
		for x := range columns {
			for y := range 8 {
				columns[x][y] = (int16(samples[y*stride+8*side+x]) - 128) << fractionBits
			}
			dct(&columns[x])
		}
		for v := range 8 {
			var row [8]int16
			for x := range row {
				row[x] = columns[x][v]
			}
			dct(&row)
			for u, coefficient := range row {
				at := 16*u + 8*side + v
				p[at] = q.quantize(coefficient, at)
			}
		}
		for k, at := range zigzagPlaces {
			nonzero[side] |= uint64(min(uint16(p[int(at)+8*side]), 1)) << k
		}
	}
	return nonzero
}

// dct is the orthonormal cosine transform of eight values, in place.
func dct(v *[8]int16) {
	times := func(x int16, factor int32) int16 { return int16((int32(x)*factor + 1<<14) >> 15) }
	s0, s1, s2, s3 := v[0]+v[7], v[1]+v[6], v[2]+v[5], v[3]+v[4]
	d0, d1, d2, d3 := v[0]-v[7], v[1]-v[6], v[2]-v[5], v[3]-v[4]
	outer, inner := times(s0+s3, c4), times(s1+s2, c4)
	v[0], v[4] = outer+inner, outer-inner
	v[2] = times(s0-s3, c2) + times(s1-s2, c6)
	v[6] = times(s0-s3, c6) + times(s1-s2, -c2)
	v[1] = times(d0, c1) + times(d1, c3) + times(d2, c5) + times(d3, c7)
	v[3] = times(d0, c3) + times(d1, -c7) + times(d2, -c1) + times(d3, -c5)
	v[5] = times(d0, c5) + times(d1, -c1) + times(d2, c7) + times(d3, c3)
	v[7] = times(d0, c7) + times(d1, -c5) + times(d2, c3) + times(d3, -c1)
}
