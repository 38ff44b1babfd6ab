package codec

// Turn returns the map from a place in the stored image to the same in the upright one,
// in pixels from the corner. Its rows a, b, c give a·x + b·y + c for the new x and the new y.
func (h Header) Turn() (x, y [3]float64) {
	t := turns[h.Orientation]
	if x, y = [3]float64{1, 0}, [3]float64{0, 1}; t.transpose {
		x, y = y, x
	}
	if t.mirrorX {
		x = [3]float64{-x[0], -x[1], float64(h.Width)}
	}
	if t.mirrorY {
		y = [3]float64{-y[0], -y[1], float64(h.Height)}
	}
	return x, y
}

// StoredSize returns the size that a decoder gives if it ignores EXIF.
func (h Header) StoredSize() (width, height int) {
	if turns[h.Orientation].transpose {
		return h.Height, h.Width
	}
	return h.Width, h.Height
}
