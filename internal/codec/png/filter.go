package png

import "github.com/tfshard/tfshard/internal/kernel/pixel"

// A row's filter says what was subtracted from each of its bytes.
const (
	none    = iota
	sub     // The byte one pixel to the left.
	up      // The byte above.
	average // The mean of those two.
	paeth   // One of those two and the byte above the left one.
)

// An unfilterer undoes filters, and keeps its memory between images.
type unfilterer struct {
	zeros []byte // The row above the first.
	bands bandSolver
}

// plainRows are unfiltered rows of length bytes, which start stride bytes apart.
type plainRows struct {
	data           []byte
	stride, length int
}

func (p plainRows) row(y int) []byte { return p.data[y*p.stride:][:p.length] }

// undo unfilters rows, which it may overwrite. Each starts with a valid filter's number.
func (u *unfilterer) undo(rows []byte, stride, pixelBytes int) plainRows {
	u.zeros = pixel.Resize(u.zeros, stride-1)
	above, height, inPlace := u.zeros, len(rows)/stride, plainRows{rows[1:], stride, stride - 1}
	for top := 0; top < height; top += bandRows() {
		bottom := min(top+bandRows(), height)
		solved, ok := u.bands.undo(rows[top*stride:bottom*stride], above, pixelBytes)
		if ok && bottom-top == height { // The only band need not be copied back.
			return solved
		}
		for y := top; y < bottom; y++ {
			if ok {
				copy(inPlace.row(y), solved.row(y-top))
			} else {
				undoRow(rows[y*stride], inPlace.row(y), above, pixelBytes)
			}
			above = inPlace.row(y)
		}
	}
	return inPlace
}

func undoRow(filter byte, row, above []byte, n int) {
	above = above[:len(row)]
	switch filter {
	case sub:
		for i := n; i < len(row); i++ {
			row[i] += row[i-n]
		}
	case up:
		for i, b := range above {
			row[i] += b
		}
	case average:
		for first := range n {
			for i, a := first, byte(0); i < len(row); i += n {
				a = row[i] + byte((int(a)+int(above[i]))>>1)
				row[i] = a
			}
		}
	case paeth:
		for first := range n {
			for i, a, c := first, byte(0), byte(0); i < len(row); i += n {
				a, c = row[i]+predict(a, above[i], c), above[i]
				row[i] = a
			}
		}
	}
}

// predict returns whichever of left, above and corner is nearest to
// left + above - corner, preferring them in that order.
func predict(left, above, corner byte) byte {
	low, high, nearest := min(int(left), int(above)), max(int(left), int(above)), int(corner)
	rise, fall := high-nearest, nearest-low
	if fall >= 2*rise {
		nearest = low
	}
	if rise >= 2*fall {
		nearest = high
	}
	return byte(nearest)
}
