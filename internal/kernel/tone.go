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
