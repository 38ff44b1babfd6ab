//go:build (amd64 || arm64) && !noasm

package png

import (
	"github.com/tfshard/tfshard/internal/kernel/cpu"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// A byte depends on the one to its left, so a row cannot be unfiltered by
// vectors. A band of 32 rows (64 with AVX-512) can, if each is shifted one pixel further right
// than the one above:
//
//	a b c d e f . .      Now every byte of a column depends only on earlier
//	. g h i j k l .      columns. Transposed, a column is one vector, with a
//	. . m n o p q r      row in each lane.
//
// All lanes run Paeth's predictor. It equals the filter sub if the bytes above
// are masked to zero, up if those to the left are, and none if all are.

const (
	vectorRows    = 32
	stripColumns  = 128
	maxPixelBytes = 8
	maxBandStride = 1 << 20 // Room is made for a whole band, even if the image has 3.
	aboveMargin   = 16      // solveAsm loads the 16 bytes that end at a byte above.
	// uppersOffset is the bytes from a column of one vector to the bytes above it. The NEON solveAsm uses it.
	uppersOffset = (maxPixelBytes + stripColumns) * vectorRows //nolint:unused // Only assembly does.
)

// A column takes one vector, or two with AVX-512.
type vector = [vectorRows]byte

// A strip holds as many columns as suit the first-level cache, after the last
// pixel of the strip before, and then as many of the bytes above them. solveAsm knows this layout.
type strip [2 * 2 * (maxPixelBytes + stripColumns)]vector

// laneMasks has three columns, which say whether each row's filter uses
// the byte to the left, uses the one above, and is average. solveAsm knows this layout.
type laneMasks [3 * 2 * vectorRows]byte

type bandSolver struct {
	strip   *strip // Allocated alone, which aligns it to cache lines.
	masks   laneMasks
	shifted []byte // The rows of a band, and then the row above it.
}

// bandRows returns how many rows the vector kernels unfilter at once.
func bandRows() int {
	if cpu.Wide {
		return 2 * vectorRows
	}
	return vectorRows
}

// undo returns a band's rows unfiltered, in memory of its own, or reports that plain code is the better choice.
func (s *bandSolver) undo(band, above []byte, pixelBytes int) (_ plainRows, ok bool) {
	stride := len(above) + 1
	if !cpu.Has(cpu.PNG) || stride > maxBandStride || filteredRows(band, stride) < 3 {
		return plainRows{}, false
	}
	if s.strip == nil {
		s.strip = new(strip)
	}
	height := len(band) / stride
	lanes := (height + vectorRows - 1) &^ (vectorRows - 1)
	columns := (len(above) + (height-1)*pixelBytes + 15) &^ 15
	pitch := columns | 64 // Far from a power of two, so that rows fall in different cache sets.
	s.shifted = pixel.Resize(s.shifted, lanes*pitch+aboveMargin+columns)

	copy(s.shifted[lanes*pitch+aboveMargin:], above)
	for y := range height {
		clear(s.shifted[y*pitch:][:y*pixelBytes])
		copy(s.shifted[y*(pitch+pixelBytes):], band[y*stride+1:(y+1)*stride])
	}
	s.solve(lanes, columns, pitch, pixelBytes, s.masks.set(band, stride, lanes))
	return plainRows{s.shifted, pitch + pixelBytes, len(above)}, true
}

func filteredRows(band []byte, stride int) (n int) {
	for at := 0; at < len(band); at += stride {
		n += (int(band[at]) + 255) >> 8
	}
	return n
}

// set describes the filters of a band, and reports whether any is average.
func (m *laneMasks) set(band []byte, stride, lanes int) bool {
	var anyAverage byte
	for y := range len(band) / stride {
		filter := byte(1) << (band[y*stride] & 7)
		among := func(filters byte) byte { return byte(-int(filter&filters) >> 8) }
		m[y], m[lanes+y], m[2*lanes+y] = among(1<<sub|1<<paeth), among(1<<up|1<<paeth), among(1<<average)
		anyAverage |= m[2*lanes+y]
	}
	return anyAverage != 0
}

func (s *bandSolver) solve(lanes, columns, pitch, pixelBytes int, anyAverage bool) {
	toColumns, solve, toRows, size := rowsToColumnsAsm, solveAsm, columnsToRowsAsm, lanes/vectorRows
	if size == 2 {
		toColumns, solve, toRows = rowsToColumnsWideAsm, solveWideAsm, columnsToRowsWideAsm
	}
	margin, width := size*maxPixelBytes, size*stripColumns
	solved, uppers, above := s.strip[:margin+width], s.strip[margin+width:][:margin+width], s.shifted[lanes*pitch+aboveMargin:]
	clear(solved[:margin])
	clear(uppers[:margin])
	for x := 0; x < columns; x += stripColumns {
		part := solved[margin:][:size*min(stripColumns, columns-x)]
		toColumns(part, &s.shifted[x], pitch)
		solve(part, &above[x], &s.masks[0], anyAverage, pixelBytes)
		toRows(part, &s.shifted[x], pitch)
		copy(solved, solved[width:])
		copy(uppers, uppers[width:])
	}
}
