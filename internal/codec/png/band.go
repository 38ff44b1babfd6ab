//go:build (amd64 || arm64) && !noasm

package png

import (
	"github.com/tfshard/tfshard/internal/kernel/cpu"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// A byte depends on the one to its left, so a row cannot be unfiltered by
// vectors. A band of 32 rows can, if each is shifted one pixel further right
// than the one above:
//
//	a b c d e f . .      Now every byte of a column depends only on earlier
//	. g h i j k l .      columns. Transposed, a column is one vector, with a
//	. . m n o p q r      row in each lane.
//
// All lanes run Paeth's predictor. It equals the filter sub if the bytes above
// are masked to zero, up if those to the left are, and none if all are.

const (
	stripColumns  = 128
	maxPixelBytes = 8
	maxBandStride = 1 << 20 // Room is made for 32 rows, even if the image has 3.
	aboveMargin   = 16      // solveAsm loads the 16 bytes that end at a byte above.
)

type column = [bandRows]byte

// A strip holds as many columns as suit the first-level cache, after the last
// pixel of the strip before. solveAsm knows this layout.
type strip struct {
	columns, uppers [maxPixelBytes + stripColumns]column
}

// laneMasks say what each row's filter uses. solveAsm knows this layout.
type laneMasks struct{ usesLeft, usesAbove, isAverage column }

type bandSolver struct {
	strip   *strip // Allocated alone, which aligns it to cache lines.
	masks   laneMasks
	shifted []byte // The rows of a band, and then the row above it.
}

// undo unfilters up to 32 rows, or reports that plain code is the better choice.
func (s *bandSolver) undo(band, above []byte, pixelBytes int) bool {
	stride := len(above) + 1
	if !cpu.Has(cpu.PNG) || stride > maxBandStride || filteredRows(band, stride) < 3 {
		return false
	}
	if s.strip == nil {
		s.strip = new(strip)
	}
	height := len(band) / stride
	columns := (len(above) + (height-1)*pixelBytes + 15) &^ 15
	pitch := columns | 64 // Far from a power of two, so that rows fall in different cache sets.
	s.shifted = pixel.Resize(s.shifted, bandRows*pitch+aboveMargin+columns)

	copy(s.shifted[bandRows*pitch+aboveMargin:], above)
	for y := range height {
		clear(s.shifted[y*pitch:][:y*pixelBytes])
		copy(s.shifted[y*(pitch+pixelBytes):], band[y*stride+1:(y+1)*stride])
	}
	s.solve(columns, pitch, pixelBytes, s.masks.set(band, stride))
	for y := range height {
		copy(band[y*stride+1:(y+1)*stride], s.shifted[y*(pitch+pixelBytes):])
	}
	return true
}

func filteredRows(band []byte, stride int) (n int) {
	for at := 0; at < len(band); at += stride {
		n += int(min(band[at], 1))
	}
	return n
}

// set describes the filters of a band, and reports whether any is average.
func (m *laneMasks) set(band []byte, stride int) bool {
	var anyAverage byte
	for y := range len(band) / stride {
		filter := byte(1) << (band[y*stride] & 7)
		among := func(filters byte) byte { return -min(filter&filters, 1) }
		m.usesLeft[y], m.usesAbove[y], m.isAverage[y] = among(1<<sub|1<<paeth), among(1<<up|1<<paeth), among(1<<average)
		anyAverage |= m.isAverage[y]
	}
	return anyAverage != 0
}

func (s *bandSolver) solve(columns, pitch, pixelBytes int, anyAverage bool) {
	c, above := s.strip, s.shifted[bandRows*pitch+aboveMargin:]
	clear(c.columns[:maxPixelBytes])
	clear(c.uppers[:maxPixelBytes])
	for x := 0; x < columns; x += stripColumns {
		part := c.columns[maxPixelBytes:][:min(stripColumns, columns-x)]
		rowsToColumnsAsm(part, &s.shifted[x], pitch)
		solveAsm(part, &above[x], &s.masks.usesLeft[0], anyAverage, pixelBytes)
		columnsToRowsAsm(part, &s.shifted[x], pitch)
		copy(c.columns[:], c.columns[stripColumns:])
		copy(c.uppers[:], c.uppers[stripColumns:])
	}
}
