package kernel

import (
	"math"

	"github.com/tfshard/tfshard/internal/cpu"
	"github.com/tfshard/tfshard/internal/pixel"
)

// A Blurrer applies filters with a square window of odd size to 8-bit images.
type Blurrer struct {
	band    Image // Some rows of the source, with a border all round.
	columns []int // For each pair of border pixels, left and right, the columns that they repeat.
	offsets []int // Of a window's samples in the band.
	sums    []int16
}

// replicate and reflect return the pixel that stands in for number i of n.
func replicate(i, n int) int { return min(max(i, 0), n-1) }

// reflect mirrors without repeating the edge.
func reflect(i, n int) int {
	for n > 1 && (i < 0 || i >= n) {
		if i = max(i, -i); i >= n {
			i = 2*(n-1) - i
		}
	}
	return min(max(i, 0), n-1)
}

// eachRow calls filter for each row of dst, with the band from the top left of
// the row's first window. One more row and one more vector of it may be read.
func (b *Blurrer) eachRow(dst, src *Image, size int, border func(i, n int) int, filter func(dst, band []uint8)) {
	dst.Reset(src.Width, src.Height, src.Channels)
	radius, height := size/2, max(32, 4*size)
	b.columns = b.columns[:0]
	for i := range radius {
		b.columns = append(b.columns, border(i-radius, src.Width), border(src.Width+i, src.Width))
	}
	b.band.Reset(src.Width+2*radius+vector, min(height, src.Height)+size, src.Channels)
	for top := 0; top < src.Height; top += height {
		rows := min(height, src.Height-top)
		for y := range rows + 2*radius {
			b.surround(b.band.Row(y), src.Row(border(top+y-radius, src.Height)), src.Channels)
		}
		for y := range rows {
			filter(dst.Row(top+y), b.band.Uint8[y*b.band.Stride:])
		}
	}
}

// surround copies a row and adds its border.
func (b *Blurrer) surround(dst, src []uint8, channels int) {
	margin := len(b.columns) / 2 * channels
	right := dst[margin+copy(dst[margin:], src):]
	for i := range len(b.columns) / 2 {
		for c := range channels {
			dst[i*channels+c], right[i*channels+c] = src[b.columns[2*i]*channels+c], src[b.columns[2*i+1]*channels+c]
		}
	}
}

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
	b.eachRow(dst, src, g.size, reflect, func(dst, band []uint8) {
		if cpu.AVX2 && len(dst) >= vector {
			gaussianDownAVX2(&b.sums[0], &band[0], length, b.band.Stride, &g.bytes[0], len(g.bytes)/2)
			gaussianAcrossAVX2(&dst[0], &b.sums[0], len(dst), 2*channels, &g.words[0], len(g.words)/2)
			return
		}
		g.down(b.sums[:length], band, b.band.Stride)
		g.across(dst, b.sums, channels)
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
