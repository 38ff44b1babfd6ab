package kernel

import "image"

// A Blurrer applies filters with a square window to 8-bit images.
type Blurrer struct {
	band    Image // Some rows of the source, with a border all round.
	out     Image // The rows of the result that they make.
	edges   []edge
	sums    []int16
	line    []uint8
	columns []columnCounts
}

// An edge says which samples of a row stand in for one of its left border, and one of its right.
type edge struct{ left, right int }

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

// eachBand calls filter with rows of dst, while b.band holds the same rows of src
// and their border. One more row, and one more vector of each, may be read.
func (b *Blurrer) eachBand(dst, src *Image, size int, border func(i, n int) int, filter func(dst *Image)) {
	dst.Reset(src.Width, src.Height, src.Channels)
	radius, height := size/2, 6*size
	b.edges = b.edges[:0]
	for i := range radius * src.Channels {
		x, c := i/src.Channels, i%src.Channels
		b.edges = append(b.edges, edge{border(x-radius, src.Width)*src.Channels + c, border(src.Width+x, src.Width)*src.Channels + c})
	}
	b.band.Reset(src.Width+2*radius+vector, min(height, src.Height)+size, src.Channels)
	for top := 0; top < src.Height; top += height {
		b.out = dst.View(image.Rect(0, top, src.Width, min(top+height, src.Height)))
		for y := range b.out.Height + 2*radius {
			b.surround(b.band.Row(y), src.Row(border(top+y-radius, src.Height)))
		}
		filter(&b.out)
	}
}

// window returns the band from the top left of the first window of row y.
func (b *Blurrer) window(y int) []uint8 { return b.band.Uint8[y*b.band.Stride:] }

// surround copies a row and adds its border.
func (b *Blurrer) surround(dst, src []uint8) {
	right := dst[len(b.edges)+copy(dst[len(b.edges):], src):]
	for i, e := range b.edges {
		dst[i], right[i] = src[e.left], src[e.right]
	}
}
