package jpeg

import "github.com/tfshard/tfshard/internal/codec/jpegspec"

// A pair holds the coefficients of two blocks, eight of one and then eight of
// the other, so that each block fills one half of a vector register.
type pair [discard + 16]int16

// discard is the place of the coefficients that a transform does not use.
const discard = 128

// blockOf returns the i'th block of some pairs, to be indexed by a layout's places.
func blockOf(pairs []pair, i int) *[discard + 1]int16 {
	return (*[discard + 1]int16)(pairs[i/2][i%2*8:])
}

// A layout says where the coefficients go for one size of transform. Those that
// the transform multiplies and adds in one instruction lie side by side.
type layout struct {
	side int
	last uint32 // The last coefficient that is used, in zigzag order.

	places [2 * 64]uint8 // By zigzag order, as far as an end of block can lead.
}

// layouts is indexed by the side of the transform.
var layouts = [...]*layout{
	1: newLayout(0),
	2: newLayout(0, 1),
	4: newLayout(0, 2, 1, 3),
	8: newLayout(0, 4, 2, 6, 1, 3, 5, 7),
}

// newLayout takes the frequencies in the order that the transform wants them.
func newLayout(order ...int) *layout {
	l := &layout{side: len(order)}
	var natural [64]uint8
	fill(natural[:], discard)
	for row, v := range order {
		for column, u := range order {
			natural[8*v+u] = l.place(row, column)
		}
	}
	fill(l.places[:], discard)
	for k, i := range jpegspec.Zigzag {
		if l.places[k] = natural[i]; natural[i] != discard {
			l.last = uint32(k)
		}
	}
	return l
}

// place interleaves each two rows. Both numbers count in the transform's order.
func (l *layout) place(row, column int) uint8 {
	i := (row/2*l.side+column)*2 + row%2
	return uint8(i/8*16 + i%8)
}

// arrange lays a quantizer out like the blocks that it multiplies.
func (l *layout) arrange(steps *[1]pair, q quantizer) {
	left, right := blockOf(steps[:], 0), blockOf(steps[:], 1)
	for k, place := range l.places[:l.last+1] {
		left[place], right[place] = q.step(k), q.step(k)
	}
}
