package pixel

// Window is DICOM's linear map from a range of measured values to the shades
// of a display (PS3.3, C.11.2.1.2).
type Window struct {
	Center, Width float64 // Width is at least 1.
	Invert        bool    // Low values are white, as in a MONOCHROME1 file.
}

// ApplyWindow maps each sample of src to a byte of dst. The window spans 0 to
// 65535, of which the high byte is kept.
func ApplyWindow[T Sample](dst []uint8, src []T, w Window) {
	center, span := w.Center-0.5, w.Width-1
	var flip uint8
	if w.Invert {
		flip = 255
	}
	for i, v := range src[:len(dst)] {
		var shade uint8
		if offset := float64(v) - center; offset > span/2 {
			shade = 255
		} else if offset > -span/2 {
			shade = uint8(int32((offset/span+0.5)*65535) >> 8)
		}
		dst[i] = shade ^ flip
	}
}
