package kernel

import (
	"math"

	"github.com/tfshard/tfshard/internal/kernel/cpu"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// A Gaussian is the weights of a blur along one axis, which add up to 256.
type Gaussian struct {
	size  int
	bytes []uint8 // Both end in a zero, to make whole pairs.
	words []int16
}

// Up to size 9, OpenCV has fixed weights. These are the ones before the middle.
var smallGaussians = map[int][]uint8{3: {64}, 5: {16, 64}, 7: {8, 28, 56}, 9: {4, 13, 30, 51}}

// NewGaussian returns OpenCV's weights for an odd size of at least 3, when no sigma is given.
func NewGaussian(size int) *Gaussian {
	g := new(Gaussian)
	if side, ok := smallGaussians[size]; ok {
		g.mirror(side)
	} else {
		g.Set(size, float64(0.15*float64(size))+0.35)
	}
	return g
}

// MaxBlur bounds a blur's window, since the time a pixel takes grows with it.
const MaxBlur = 99

// Set gives g OpenCV's weights for an odd size and a sigma. It rounds those before the middle, and carries each error on to the next.
func (g *Gaussian) Set(size int, sigma float64) {
	heights, total := make([]float64, size/2, MaxBlur/2), 1.0
	for i := range heights {
		x := float64(i-size/2) / sigma
		heights[i] = math.Exp(-x * x / 2)
		total += float64(2 * heights[i])
	}
	side, carried := make([]uint8, len(heights), MaxBlur/2), 0.0
	for i, height := range heights {
		due := 256*height/total + carried
		side[i] = uint8(math.RoundToEven(due))
		carried = due - float64(side[i])
	}
	for len(side) > 0 && side[0] == 0 {
		side = side[1:]
	}
	g.mirror(side)
}

// mirror sets the weights from those before the middle.
func (g *Gaussian) mirror(side []uint8) {
	g.size = 2*len(side) + 1
	g.bytes, g.words = pixel.Resize(g.bytes, g.size+1), g.words[:0]
	clear(g.bytes)
	for i, weight := range side {
		g.bytes[i], g.bytes[g.size-1-i] = weight, weight
		g.bytes[len(side)] -= 2 * weight // The rest of 256, by wrapping round.
	}
	for _, weight := range g.bytes {
		g.words = append(g.words, int16(weight))
	}
}

// Gaussian is OpenCV's GaussianBlur: it mirrors at the edges, and rounds only once.
func (b *Blurrer) Gaussian(dst, src *Image, g *Gaussian) {
	if g.size == 1 {
		Frame(dst, src, src.Bounds(), 0)
		return
	}
	channels := src.Channels
	length := (src.Width + g.size - 1) * channels
	b.sums = pixel.Resize(b.sums, length+channels+vector)
	b.eachBand(dst, src, g.size, reflect, func(dst *Image) {
		vectors := cpu.Has(cpu.Blur) && dst.Stride >= vector
		if vectors && g.size == 3 && g.bytes[0] == smallGaussians[3][0] {
			gaussian3Asm(&dst.Uint8[0], &b.band.Uint8[0], dst.Stride, dst.Height, b.band.Stride, channels)
			return
		}
		for y := range dst.Height {
			if vectors {
				gaussianDownAsm(&b.sums[0], &b.window(y)[0], length, b.band.Stride, &g.bytes[0], len(g.bytes)/2)
				gaussianAcrossAsm(&dst.Row(y)[0], &b.sums[0], dst.Stride, 2*channels, &g.words[0], len(g.words)/2)
			} else {
				g.down(b.sums[:length], b.window(y), b.band.Stride)
				g.across(dst.Row(y), b.sums, channels)
			}
		}
	})
}

// down takes 128 from each sample, so that the sums fit in signed 16 bits.
func (g *Gaussian) down(sums []int16, band []uint8, stride int) {
	clear(sums)
	for k, weight := range g.words[:g.size] {
		for i, v := range band[k*stride:][:len(sums)] {
			sums[i] += weight * (int16(v) - 128)
		}
	}
}

func (g *Gaussian) across(dst []uint8, sums []int16, channels int) {
	for i := range dst {
		total := int32(128<<16 + 1<<15)
		for k, weight := range g.words[:g.size] {
			total += int32(weight) * int32(sums[i+k*channels])
		}
		dst[i] = uint8(total >> 16)
	}
}
