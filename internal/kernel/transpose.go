package kernel

import (
	"github.com/tfshard/tfshard/internal/kernel/cpu"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// Flips says in which directions an image is reversed.
type Flips struct {
	Mirror bool // Left and right.
	Upend  bool // Top and bottom.
}

// A walk is where the rows of an image start, in one of the two directions.
type walk struct{ first, stride int }

func (w walk) at(y int) int { return w.first + y*w.stride }

func walkOf(m *Image, backwards bool) walk {
	if backwards {
		return walk{(m.Height - 1) * m.Stride, -m.Stride}
	}
	return walk{0, m.Stride}
}

// Transpose flips src, and makes its columns the rows of dst.
func Transpose(dst, src *Image, flips Flips) {
	if len(src.Float32) > 0 {
		pixel.Reset[float32](dst, src.Height, src.Width, src.Channels)
		transpose[float32](dst, src, flips)
		return
	}
	dst.Reset(src.Height, src.Width, src.Channels)
	side, tile := lane, transposeGrayAsm
	if src.Channels == 3 {
		side, tile = lane/2, transposeRGBAsm
	}
	if !cpu.Has(cpu.Geometry) || min(src.Width, src.Height) < side {
		transpose[uint8](dst, src, flips)
		return
	}
	// A band of rows is short enough to stay in the cache while its columns are
	// taken. The last tile of each direction overlaps the one before it.
	const band = 128
	to, from := walkOf(dst, flips.Mirror), walkOf(src, flips.Upend)
	for top := 0; top < src.Height; top += band {
		for left := 0; left < src.Width; left += side {
			x := min(left, src.Width-side)
			for row := top; row < min(top+band, src.Height); row += side {
				y := min(row, src.Height-side)
				tile(&dst.Uint8[to.at(x)+y*src.Channels], &src.Uint8[from.at(y)+x*src.Channels], to.stride, from.stride)
			}
		}
	}
}

func transpose[T pixel.Sample](dst, src *Image, flips Flips) {
	to, from, samples := walkOf(dst, flips.Mirror), walkOf(src, flips.Upend), pixel.Samples[T](src)
	for x := range src.Width {
		row := pixel.Samples[T](dst)[to.at(x):][:dst.Stride]
		for c := range src.Channels {
			for y := range src.Height {
				row[y*src.Channels+c] = samples[from.at(y)+x*src.Channels+c]
			}
		}
	}
}
