package codec

// Upright returns where a point of the stored image lies in the upright one.
// Both are fractions of the width and height.
func (h Header) Upright(x, y float32) (float32, float32) {
	t := turns[h.Orientation]
	if t.transpose {
		x, y = y, x
	}
	return mirrored(x, t.mirrorX), mirrored(y, t.mirrorY)
}

// Stored is the inverse of [Header.Upright].
func (h Header) Stored(x, y float32) (float32, float32) {
	t := turns[h.Orientation]
	if x, y = mirrored(x, t.mirrorX), mirrored(y, t.mirrorY); t.transpose {
		return y, x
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

func mirrored(fraction float32, mirror bool) float32 {
	if mirror {
		return 1 - fraction
	}
	return fraction
}
