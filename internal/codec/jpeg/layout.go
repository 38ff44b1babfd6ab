package jpeg

import (
	"github.com/tfshard/tfshard/internal/codec/jpegspec"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// A block holds 64 coefficients, in the places that a layout gives them.
type block [64]int16

const (
	blockBytes = 128

	// unused is the place of the coefficients that a shrunk transform leaves out.
	unused = 63
	// pastTheBlock is the place of an end of block, and of a value that lies beyond the last coefficient. In a
	// row of blocks it is the next one's DC coefficient, which is written later.
	pastTheBlock = 64
)

// A layout says where the coefficients go for one size of transform. Those that
// the transform multiplies and adds in one instruction lie side by side.
type layout struct {
	side int
	last uint32 // The last coefficient that is used, in zigzag order.

	places  [64]uint8  // By zigzag order.
	sources [64]uint16 // The inverse of places.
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
	pixel.Fill(natural[:], unused)
	for row, v := range order {
		for column, u := range order {
			natural[8*v+u] = l.place(row, column)
		}
	}
	for k, i := range jpegspec.Zigzag {
		if l.places[k] = natural[i]; int(i/8) < l.side && int(i%8) < l.side {
			l.last, l.sources[natural[i]] = uint32(k), uint16(k)
		}
	}
	return l
}

// place interleaves each two rows. Both numbers count in the transform's order.
func (l *layout) place(row, column int) uint8 {
	return uint8((row/2*l.side+column)*2 + row%2)
}

// arrangeSteps lays a quantizer out like the blocks that it multiplies.
func (l *layout) arrangeSteps(steps *block, q quantizer) {
	for k, place := range l.places[:l.last+1] {
		steps[place] = q.step(k)
	}
}
