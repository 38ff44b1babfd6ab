package pixel

// Background is the colour that shows through transparent pixels. The zero
// value is white.
type Background struct {
	ink [3]uint8 // Red, green and blue, each as its distance from white.
}

// NewBackground returns the background of the given colour.
func NewBackground(r, g, b uint8) Background { return Background{[3]uint8{^r, ^g, ^b}} }

// RGB returns the background's colour.
func (c Background) RGB() (r, g, b uint8) { return ^c.ink[0], ^c.ink[1], ^c.ink[2] }

// IsGray reports whether red, green and blue are equal.
func (c Background) IsGray() bool { return c.ink[0] == c.ink[1] && c.ink[1] == c.ink[2] }

// Flatten lays the pixels of rgba, whose alpha is not premultiplied, on a
// background, and rounds as Pillow's paste does.
func Flatten[T Integer](rgb, rgba []T, background Background) {
	if flattenVector(bytesOf(rgb), bytesOf(rgba), background) {
		return
	}
	opaque := uint32(^T(0))
	r, g, b := background.RGB()
	behind := [3]uint32{uint32(r) * (opaque / 255), uint32(g) * (opaque / 255), uint32(b) * (opaque / 255)}
	for x := range len(rgba) / 4 {
		alpha := uint32(rgba[4*x+3])
		for c, back := range behind {
			rgb[3*x+c] = T((uint32(rgba[4*x+c])*alpha + back*(opaque-alpha) + opaque/2) / opaque)
		}
	}
}

// GrayAlphaToRGBA turns pairs of gray and alpha into pixels of four samples.
func GrayAlphaToRGBA[T Integer](rgba, pairs []T) {
	if grayAlphaToRGBAVector(bytesOf(rgba), bytesOf(pairs)) {
		return
	}
	for x := range len(pairs) / 2 {
		p, gray := rgba[4*x:4*x+4], pairs[2*x]
		p[0], p[1], p[2], p[3] = gray, gray, gray, pairs[2*x+1]
	}
}
