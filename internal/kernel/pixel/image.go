// Package pixel holds the image type that codecs and transforms pass to each
// other, and the row kernels that they share. A kernel's input and output must
// not overlap.
package pixel

import "image"

// Image is a grid of pixels whose channels are interleaved. Exactly one of its
// three slices holds samples; the others are empty, but may keep memory for a
// later Reset.
type Image struct {
	Width, Height int
	Channels      int // 1 for gray, 3 for RGB.
	Stride        int // Samples from the start of one row to the next.

	Uint8   []uint8
	Uint16  []uint16
	Float32 []float32
}

// Sample is the type of one channel of one pixel.
type Sample interface{ uint8 | uint16 | float32 }

// Reset makes m an 8-bit image with no gap between rows. It reuses m's memory
// where that is large enough, so the samples are arbitrary.
func (m *Image) Reset(width, height, channels int) { Reset[uint8](m, width, height, channels) }

// Reset is [Image.Reset] for any type of sample.
func Reset[T Sample](m *Image, width, height, channels int) {
	m.Width, m.Height, m.Channels, m.Stride = width, height, channels, width*channels
	m.Uint8, m.Uint16, m.Float32 = m.Uint8[:0], m.Uint16[:0], m.Float32[:0]
	s := samples[T](m)
	*s = Resize(*s, height*m.Stride)
}

// Resize returns a slice of n arbitrary elements, in the memory of s if they fit.
// Growth leaves a margin, so that images of mixed sizes soon stop allocating.
func Resize[T any](s []T, n int) []T {
	if n <= cap(s) {
		return s[:n]
	}
	return make([]T, n, max(n, cap(s)+cap(s)/4))
}

// Fill sets all elements of a run to a value.
func Fill[T any](run []T, value T) {
	done := min(len(run), 16)
	for i := range done {
		run[i] = value
	}
	Repeat(run, done)
}

// Repeat fills a run with copies of its first n elements.
func Repeat[T any](run []T, n int) {
	for ; n < len(run); n *= 2 {
		copy(run[n:], run[:n])
	}
}

// Bounds returns the rectangle from the origin that m covers.
func (m *Image) Bounds() image.Rectangle { return image.Rect(0, 0, m.Width, m.Height) }

// Row returns the samples of row y of an 8-bit image.
func (m *Image) Row(y int) []uint8 { return m.Uint8[y*m.Stride:][:m.Width*m.Channels] }

// Row is [Image.Row] for any type of sample.
func Row[T Sample](m *Image, y int) []T { return Samples[T](m)[y*m.Stride:][:m.Width*m.Channels] }

// Samples returns the slice of m that has type T.
func Samples[T Sample](m *Image) []T { return *samples[T](m) }

func samples[T Sample](m *Image) *[]T {
	if s, ok := any(&m.Uint8).(*[]T); ok {
		return s
	}
	if s, ok := any(&m.Uint16).(*[]T); ok {
		return s
	}
	return any(&m.Float32).(*[]T)
}

// View returns the part of m inside r, which must be a non-empty part of m's
// bounds. The two share their samples.
func (m *Image) View(r image.Rectangle) Image {
	start := r.Min.Y*m.Stride + r.Min.X*m.Channels
	end := (r.Max.Y-1)*m.Stride + r.Max.X*m.Channels
	return Image{
		Width: r.Dx(), Height: r.Dy(), Channels: m.Channels, Stride: m.Stride,
		Uint8: span(m.Uint8, start, end), Uint16: span(m.Uint16, start, end), Float32: span(m.Float32, start, end),
	}
}

func span[T Sample](s []T, start, end int) []T {
	if len(s) == 0 {
		return nil
	}
	return s[start:end:end]
}

// A Raster holds samples as a file stores them. The 1 to 4 channels of
// a picture are gray, gray and alpha, RGB, or RGBA.
type Raster struct {
	Image
	Palette []uint8 // If set, the samples are indexes into these RGBA colours.
}
