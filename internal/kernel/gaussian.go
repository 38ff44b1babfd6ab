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
	side, ok := smallGaussians[size]
	if !ok {
		side = gaussianSide(size)
	}
	g := &Gaussian{size: size, bytes: make([]uint8, size+1)}
	for i, weight := range side {
		g.bytes[i], g.bytes[size-1-i] = weight, weight
		g.bytes[size/2] -= 2 * weight // The rest of 256, by wrapping round.
	}
	for _, weight := range g.bytes {
		g.words = append(g.words, int16(weight))
	}
	return g
}

// gaussianSide rounds the weights before the middle, and carries each error on to the next.
func gaussianSide(size int) []uint8 {
	sigma, heights, total := float64(0.15*float64(size))+0.35, make([]float64, size/2), 1.0
	for i := range heights {
		x := float64(i-size/2) / sigma
		heights[i] = math.Exp(-x * x / 2)
		total += float64(2 * heights[i])
	}
	side, carried := make([]uint8, len(heights)), 0.0
	for i, height := range heights {
		due := 256*height/total + carried
		side[i] = uint8(math.RoundToEven(due))
		carried = due - float64(side[i])
	}
	return side
}

// Gaussian is OpenCV's GaussianBlur: it mirrors at the edges, and rounds only once.
func (b *Blurrer) Gaussian(dst, src *Image, g *Gaussian) {
	channels := src.Channels
	length := (src.Width + g.size - 1) * channels
	b.sums = pixel.Resize(b.sums, length+channels+vector)
	b.eachBand(dst, src, g.size, reflect, func(dst *Image) {
		vectors := cpu.Has(cpu.Blur) && dst.Stride >= vector
		if vectors && g.size == 3 {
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
