package kernel

import (
	"github.com/tfshard/tfshard/internal/cpu"
	"github.com/tfshard/tfshard/internal/pixel"
)

// Transpose makes the columns of src the rows of dst.
func Transpose(dst, src *Image) {
	if len(src.Float32) > 0 {
		pixel.Reset[float32](dst, src.Height, src.Width, src.Channels)
		transpose(dst.Float32, src.Float32, dst.Stride, src)
		return
	}
	dst.Reset(src.Height, src.Width, src.Channels)
	side, tile := lane, transposeGrayAVX2
	if src.Channels == 3 {
		side, tile = lane/2, transposeRGBAVX2
	}
	if !cpu.AVX2 || min(src.Width, src.Height) < side {
		transpose(dst.Uint8, src.Uint8, dst.Stride, src)
		return
	}
	// A band of rows is short enough to stay in the cache while its columns are
	// taken. The last tile of each direction overlaps the one before it.
	const band = 64
	for top := 0; top < src.Height; top += band {
		for left := 0; left < src.Width; left += side {
			x := min(left, src.Width-side)
			for row := top; row < min(top+band, src.Height); row += side {
				y := min(row, src.Height-side)
				tile(&dst.Uint8[x*dst.Stride+y*src.Channels], &src.Uint8[y*src.Stride+x*src.Channels], dst.Stride, src.Stride)
			}
		}
	}
}

func transpose[T any](dst, src []T, dstStride int, shape *Image) {
	for x := range shape.Width {
		row := dst[x*dstStride:][:dstStride]
		for c := range shape.Channels {
			for to, from := c, x*shape.Channels+c; to < len(row); to, from = to+shape.Channels, from+shape.Stride {
				row[to] = src[from]
			}
		}
	}
}
