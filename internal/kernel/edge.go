package kernel

import "math"

// shadeEdge corrects the pixels of row y that lie partly outside the source, so
// that they equal torchvision's. It weighs the source's part of such a pixel by
// its coverage a second time, where a plain blend with the fill weighs it once.
func (w *Warp) shadeEdge(row []uint8, y int, src *Image) {
	originX, originY := w.origin(&w.X, y), w.origin(&w.Y, y)
	// columns returns the part of the row that is within a margin of the source's outer pixel centres.
	columns := func(margin float64) (from, to int) {
		fromX, toX := solveBetween(originX, w.X[0], -margin, float64(src.Width-1)+margin)
		fromY, toY := solveBetween(originY, w.Y[0], -margin, float64(src.Height-1)+margin)
		width := float64(w.Size.X)
		return int(math.Ceil(min(max(fromX, fromY, 0), width))), int(max(min(toX+1, toY+1, width), 0))
	}
	from, to := columns(1)
	innerFrom, innerTo := columns(0)
	fix := func(place float64) int64 { return int64(place * (1 << cornerBits)) }
	startX, stepX, startY, stepY, fill := fix(originX), fix(w.X[0]), fix(originY), fix(w.Y[0]), int64(fillByte(w.Fill))
	for x := from; x < to; x++ {
		if x >= innerFrom && x < innerTo {
			x = innerTo - 1
			continue
		}
		covered := coverage(startX+stepX*int64(x), src.Width) * coverage(startY+stepY*int64(x), src.Height) >> cornerBits
		open := 1<<cornerBits - covered
		filled := open*open>>cornerBits*fill + 1<<(cornerBits-1)
		for i := x * src.Channels; i < (x+1)*src.Channels; i++ {
			row[i] = uint8((covered*int64(row[i]) + filled) >> cornerBits)
		}
	}
}

// solveBetween returns the range of x in which origin + slope·x lies from low to high.
func solveBetween(origin, slope, low, high float64) (from, to float64) {
	switch {
	case slope != 0:
		from, to = (low-origin)/slope, (high-origin)/slope
		return min(from, to), max(from, to)
	case origin < low || origin > high:
		return math.Inf(1), math.Inf(-1)
	}
	return math.Inf(-1), math.Inf(1)
}

// coverage returns the weight that the pixels of a side have in a blend at a place. Both have cornerBits fractional bits.
func coverage(place int64, side int) int64 {
	const one = 1 << cornerBits
	return max(min(place+one, int64(side)*one-place, one), 0)
}
