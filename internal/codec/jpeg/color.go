package jpeg

// A colorModel says what the components mean.
type colorModel int

const (
	modelGray colorModel = iota
	modelYCC
	modelRGB
	modelCMYK
	modelYCCK
)

// colorModel infers the colours from markers and component ids as libjpeg does, since the standard does not
// state them.
func (f *frame) colorModel() colorModel {
	c := &f.components
	switch {
	case f.count == 1:
		return modelGray
	case f.count == 4 && f.adobeYCC:
		return modelYCCK
	case f.count == 4:
		return modelCMYK
	case f.jfif || f.adobeYCC:
		return modelYCC
	case f.adobe || c[0].id == 'R' && c[1].id == 'G' && c[2].id == 'B':
		return modelRGB
	}
	return modelYCC
}

// toRGB converts a line of each component to interleaved pixels.
func (m colorModel) toRGB(out []byte, lines *[maxComponents][]byte) {
	switch m {
	case modelGray:
		interleave(out, lines[0], lines[0], lines[0])
	case modelYCC:
		convertYCC(out, lines[0], lines[1], lines[2])
	case modelRGB:
		interleave(out, lines[0], lines[1], lines[2])
	case modelCMYK:
		interleave(out, lines[0], lines[1], lines[2])
		applyBlack(out, lines[3], 0xFF) // Adobe's programs store 255 for no ink.
	case modelYCCK:
		convertYCC(out, lines[0], lines[1], lines[2])
		applyBlack(out, lines[3], 0)
	}
}

func interleave(out, r, g, b []byte) {
	if interleaveVector(out, r, g, b) {
		return
	}
	for i := range r {
		out[3*i], out[3*i+1], out[3*i+2] = r[i], g[i], b[i]
	}
}

// convertYCC applies the JFIF equations, with weights of 16 fractional bits.
func convertYCC(out, luma, blue, red []byte) {
	if convertYCCVector(out, luma, blue, red) {
		return
	}
	const half = 1 << 15
	for i := range luma {
		y, cb, cr := int32(luma[i]), int32(blue[i])-128, int32(red[i])-128
		out[3*i] = clamp(y + (91881*cr+half)>>16)
		out[3*i+1] = clamp(y + (-22554*cb-46802*cr+half)>>16)
		out[3*i+2] = clamp(y + (116130*cb+half)>>16)
	}
}

// applyBlack converts CMYK to RGB as Pillow does. The mask inverts the three inks, and white is the inverse of
// the black ink.
func applyBlack(inks, white []byte, invert byte) {
	for i, w := range white {
		for j := 3 * i; j < 3*i+3; j++ {
			inks[j] = w - byte((int(inks[j]^invert)*int(w)+127)/255)
		}
	}
}
