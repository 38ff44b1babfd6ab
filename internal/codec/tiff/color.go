package tiff

import (
	"crypto/subtle"
	"errors"
	"image"
	"slices"

	"github.com/tfshard/tfshard/internal/codec/unread"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// colorCounts gives, for each photometric interpretation that is read, the channels that come before any extra ones.
var colorCounts = map[int]int{whiteIsZero: 1, blackIsZero: 1, additive: 3, indexed: 1, inks: 4, lumaChroma: 3}

var unreadColors = map[int]string{
	4: "a transparency mask", 8: "CIELAB colours", 9: "CIELAB colours", 10: "CIELAB colours",
	32803: "camera raw", 34892: "camera raw", 32844: "LogL colours", 32845: "LogLuv colours",
}

func (p *Page) checkColors() error {
	count, known := colorCounts[p.photometric]
	switch unit := p.subsampling; {
	case !known && unreadColors[p.photometric] != "":
		return unread.Feature("%s", unreadColors[p.photometric])
	case !known:
		return unread.Feature("the photometric interpretation %d", p.photometric)
	case p.photometric == inks && (p.Channels < count || p.number(tagInkSet, 1) != 1):
		return unread.Feature("inks other than CMYK")
	case p.Channels < count:
		return errors.New("there are fewer samples a pixel than colours")
	case p.photometric == indexed && p.Measured():
		return unread.Feature("a palette with signed, floating-point or very deep samples")
	case p.photometric == indexed && p.field(tagColorMap).count() < 3<<p.Bits:
		return errors.New("the palette is missing or too short")
	case p.photometric == lumaChroma && (p.Bits != 8 || p.Channels != 3 || !unit.In(image.Rect(1, 1, 5, 5))):
		return unread.Feature("YCbCr that is not three 8-bit channels")
	case p.isSubsampled() && (p.planar || p.predictor != noPredictor):
		return unread.Feature("subsampled YCbCr in separate planes or with a predictor")
	}
	return nil
}

func (p *Page) isSubsampled() bool { return p.subsampling.X*p.subsampling.Y > 1 }

// hasAlpha reports whether alpha follows the colours. A lone extra sample that
// the file does not describe is alpha, as OpenCV writes it.
func (p *Page) hasAlpha() bool {
	extra := p.Channels - colorCounts[p.photometric]
	return extra > 0 && p.number(tagExtraSamples, 2*max(2-extra, 0)) != unusedSample
}

// appendPalette appends the RGBA colours of a page that has indexes.
func (p *Page) appendPalette(rgba []uint8) []uint8 {
	colors, count, shift := p.field(tagColorMap), 1<<p.Bits, 0
	for i := range 3 * count {
		if colors.at(i) > 255 { // As in libtiff, a map that has no such value is taken to be 8-bit.
			shift = 8
		}
	}
	for i := range count {
		rgba = append(rgba, uint8(colors.at(i)>>shift), uint8(colors.at(count+i)>>shift), uint8(colors.at(2*count+i)>>shift), 255)
	}
	return rgba
}

// render turns the stored samples of img into what is asked for. Its rows have no gap between them.
func render[T pixel.Integer](p *Page, img *pixel.Image, how Rendering) {
	if p.photometric == indexed {
		lookUp[T](p, img)
		return
	}
	if setLevels[T](p, img, how); how == Stored {
		return
	}
	if p.photometric == lumaChroma {
		convertYCbCr(p, img.Uint8)
	}
	colors, alpha := colorCounts[p.photometric], p.hasAlpha()
	samples, channels := pixel.Samples[T](img), p.Channels
	if alpha && p.number(tagExtraSamples, 0) == premultipliedAlpha {
		divideByAlpha(samples, colors, channels)
	}
	if p.photometric == inks {
		mixInks(samples, channels)
		colors, channels = colors-1, channels-1
	}
	kept := colors
	if alpha {
		kept++
	}
	for x := 0; kept < channels && x < img.Width*img.Height; x++ {
		copy(samples[x*kept:][:kept], samples[x*channels:])
	}
	pixel.Reset[T](img, img.Width, img.Height, kept) // It keeps the samples.
}

// divideByAlpha undoes the premultiplication of each pixel's colours by the sample that follows them.
func divideByAlpha[T pixel.Integer](samples []T, colors, channels int) {
	full := uint32(^T(0))
	for v := range slices.Chunk(samples, channels) {
		for c, alpha := 0, max(uint32(v[colors]), 1); c < colors && alpha < full; c++ {
			v[c] = T(min(uint32(v[c])*full/alpha, full))
		}
	}
}

var allOnes = slices.Repeat([]byte{0xFF}, 4096)

// mixInks replaces each pixel's CMYK by RGB as Pillow does, which leaves it a channel less. With
// all four inks inverted, that is to lay RGBA on black.
func mixInks[T pixel.Integer](samples []T, channels int) {
	var inverted [512 * 4]T
	step, black := len(inverted)/4, pixel.NewBackground(0, 0, 0)
	if channels > 4 { // Further samples lie between the pixels.
		step = 1
	}
	for x, all := 0, len(samples)/channels; x < all; x += step {
		n, from, to := min(step, all-x), samples[x*channels:], samples[x*(channels-1):]
		subtle.XORBytes(pixel.Cast[byte](inverted[:]), pixel.Cast[byte](from[:4*n]), allOnes)
		pixel.Flatten(to[:3*n], inverted[:4*n], black)
		copy(to[3:channels-1], from[4:])
	}
}

// setLevels makes zero black, and stretches samples of an odd depth to fill their type.
func setLevels[T pixel.Integer](p *Page, img *pixel.Image, how Rendering) {
	samples, white := pixel.Samples[T](img), T(1<<p.Bits-1)
	for i := 0; how != Stored && p.Inverted() && i < len(samples); i += p.Channels {
		samples[i] = white - samples[i]
	}
	if how == Shown {
		pixel.Stretch(samples, white)
	}
}

// lookUp replaces indexes that have more than 8 bits, or extra samples, by RGBA.
func lookUp[T pixel.Integer](p *Page, img *pixel.Image) {
	palette, stored, alpha := p.appendPalette(nil), slices.Clone(pixel.Samples[T](img)), p.hasAlpha()
	img.Reset(img.Width, img.Height, 4)
	for i := range img.Width * img.Height {
		if copy(img.Uint8[4*i:][:4], palette[4*int(stored[i*p.Channels]):]); alpha {
			img.Uint8[4*i+3] = uint8(int(stored[i*p.Channels+1]) * 255 / (1<<p.Bits - 1))
		}
	}
}

// convertYCbCr makes pixels RGB by the equations of TIFF 6, section 21, in libtiff's 16-bit fractions.
func convertYCbCr(p *Page, pixels []uint8) {
	weights, ends := []float32{0.299, 0.587, 0.114}, []float32{0, 255, 128, 255, 128, 255}
	p.field(tagLumaWeights).fractions(weights)
	p.field(tagBlackAndWhite).fractions(ends)
	var levels [3][256]int64
	for c, span := range [3]float32{255, 127, 127} {
		for code := range levels[c] {
			levels[c][code] = int64(float32(code-int(ends[2*c])) * span / max(ends[2*c+1]-ends[2*c], 1))
		}
	}
	const half = 1 << 15
	fixed := func(v float32) int64 { return int64(min(max(v, 0), 2)*(1<<16) + 0.5) }
	clamp := func(v int64) uint8 { return uint8(min(max(v, 0), 255)) }
	red, blue, green := 2-2*weights[0], 2-2*weights[2], max(weights[1], 1e-6)
	crToRed, crToGreen, cbToGreen, cbToBlue := fixed(red), fixed(weights[0]*red/green), fixed(weights[2]*blue/green), fixed(blue)
	for v := range slices.Chunk(pixels, 3) {
		y, cb, cr := levels[0][v[0]], levels[1][v[1]], levels[2][v[2]]
		v[0] = clamp(y + (crToRed*cr+half)>>16)
		v[1] = clamp(y + (half-cbToGreen*cb-crToGreen*cr)>>16)
		v[2] = clamp(y + (cbToBlue*cb+half)>>16)
	}
}
