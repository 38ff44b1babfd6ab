package kernel

import (
	"github.com/tfshard/tfshard/internal/kernel/cpu"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// A Cut maps a sample v below Least to Flip, and any other to (v | Set) ^ Flip.
// That covers a threshold, an inversion, and the removal of faint values.
type Cut struct{ Least, Set, Flip uint8 }

// Apply makes dst the result of the cut on an 8-bit image.
func (c Cut) Apply(dst, src *Image) { EachRun(dst, src, src.Channels, c.run) }

func (c Cut) run(dst, src []uint8) {
	if cpu.Has(cpu.Tone) && len(src) >= vector {
		cutAsm(&dst[0], &src[0], len(src), c.Least, c.Set, c.Flip)
		return
	}
	for i, v := range src {
		if dst[i] = c.Flip; v >= c.Least {
			dst[i] ^= v | c.Set
		}
	}
}

// Window makes dst the 8-bit shades of an 8-bit or float32 image.
func Window(dst, src *Image, w pixel.Window) {
	dst.Reset(src.Width, src.Height, src.Channels)
	var flip uint8
	if w.Invert {
		flip = 255
	}
	for y := range src.Height {
		switch row := dst.Row(y); {
		case len(src.Uint8) > 0:
			pixel.ApplyWindow(row, src.Row(y), w)
		case cpu.Has(cpu.Tone) && len(row) >= floatsInVector:
			windowAsm(&row[0], &pixel.Row[float32](src, y)[0], len(row), w.Center-0.5, w.Width-1, 0.5, 65535, flip)
		default:
			pixel.ApplyWindow(row, pixel.Row[float32](src, y), w)
		}
	}
}

// runPixels bounds a run, so that what is derived from it stays in the cache.
const runPixels = 4096

// EachRun makes dst an 8-bit image of src's size with so many channels, and
// calls f for matching runs of pixels. Short rows with no gap are joined.
func EachRun(dst, src *Image, channels int, f func(dst, src []uint8)) {
	dst.Reset(src.Width, src.Height, channels)
	width, height := src.Width, src.Height
	if src.Stride == width*src.Channels {
		width, height = width*height, 1
	}
	for y := range height {
		for x := 0; x < width; x += runPixels {
			n := min(runPixels, width-x)
			f(dst.Uint8[(y*width+x)*channels:][:n*channels], src.Uint8[y*src.Stride+x*src.Channels:][:n*src.Channels])
		}
	}
}

// A Toner adjusts 8-bit images as Pillow's ImageEnhance does. A factor of 1 changes nothing.
type Toner struct {
	base [3 * runPixels]uint8 // What a factor of 0 gives.
	gray Image
}

// MeanGray returns the level from which a change of contrast scales.
func (t *Toner) MeanGray(src *Image) uint8 {
	gray, total := src, 0
	if src.Channels == 3 {
		gray = &t.gray
		EachRun(gray, src, 1, pixel.RGBToGray)
	}
	for y := range gray.Height {
		total += sum(gray.Row(y))
	}
	count := src.Width * src.Height
	return uint8((total + count/2) / count)
}

// Scale scales each sample's distance from a level: black for brightness, and the mean gray for contrast.
func (t *Toner) Scale(dst, src *Image, level uint8, factor float32) {
	pixel.Fill(t.base[:min(len(t.base), len(src.Uint8))], level)
	EachRun(dst, src, src.Channels, func(dst, src []uint8) { mix(dst, src, t.base[:], factor) })
}

// Saturation scales each sample's distance from the gray of its RGB pixel.
func (t *Toner) Saturation(dst, src *Image, factor float32) {
	repeat := NewShuffle(1, []int{0, 0, 0}, false)
	EachRun(dst, src, 3, func(dst, src []uint8) {
		t.gray.Reset(len(src)/3, 1, 1)
		pixel.RGBToGray(t.gray.Uint8, src)
		repeat.Row(t.base[:len(src)], t.gray.Uint8)
		mix(dst, src, t.base[:], factor)
	})
}

func mix(dst, src, base []uint8, factor float32) {
	if cpu.Has(cpu.Tone) && len(src) >= vector {
		if cpu.Wide {
			mixWideAsm(&dst[0], &src[0], &base[0], len(src), factor)
		} else {
			mixAsm(&dst[0], &src[0], &base[0], len(src), factor)
		}
		return
	}
	for i, v := range src {
		dst[i] = clampByte(int32(float32(base[i]) + float32(factor*float32(int32(v)-int32(base[i])))))
	}
}

func sum(samples []uint8) (total int) {
	if whole := len(samples) / vector * vector; cpu.Has(cpu.Tone) && whole > 0 {
		total, samples = sumAsm(&samples[0], whole), samples[whole:]
	}
	for _, v := range samples {
		total += int(v)
	}
	return total
}

// hueBits is the number of fractional bits in a turn of the hue, counted in sixths.
const hueBits = 12

// Hue turns each RGB pixel's hue by a fraction of the colour wheel, from -1 to 1.
// The pixel's greatest and least samples keep their values.
func Hue(dst, src *Image, turn float64) {
	const wheel = 6 << hueBits
	sixths := int32(float64(turn*wheel)+(wheel+0.5)) % wheel
	EachRun(dst, src, 3, func(dst, src []uint8) {
		if cpu.Has(cpu.Tone) && len(src) >= 3*floatsInVector {
			hueAsm(&dst[0], &src[0], len(src), sixths)
			return
		}
		for i := 0; i < len(src); i += 3 {
			turnHue(dst[i:i+3], int32(src[i]), int32(src[i+1]), int32(src[i+2]), sixths)
		}
	})
}

// turnHue measures the hue on a wheel that is six chromas round, which needs no division.
func turnHue(dst []uint8, r, g, b, sixths int32) {
	top := max(r, g, b)
	chroma := top - min(r, g, b)
	hue := 4*chroma + r - g
	switch top {
	case r:
		hue = 6*chroma + g - b
	case g:
		hue = 2*chroma + b - r
	}
	wrap := func(v int32) int32 { return int32(min(uint32(v), uint32(v-6*chroma))) }
	hue = wrap(wrap(hue) + (chroma*sixths+1<<(hueBits-1))>>hueBits)
	for c := range dst {
		k := wrap(hue + int32(5-2*c)*chroma)
		dst[c] = uint8(top - max(min(k, 4*chroma-k, chroma), 0))
	}
}
