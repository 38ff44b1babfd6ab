package kernel

import (
	"image"
	"math"

	"github.com/tfshard/tfshard/internal/cpu"
	"github.com/tfshard/tfshard/internal/pixel"
)

// MaxWarpSide is the longest side of a source in which float32 still places a pixel well.
const MaxWarpSide = 1 << 18

// A Warp is an affine map from the pixels of a result to places in its source.
type Warp struct {
	Size image.Point // Of the result.
	// Pixel (x, y) comes from (X[0]·x + X[1]·y + X[2], Y[0]·x + Y[1]·y + Y[2]),
	// where whole numbers are the centres of pixels.
	X, Y    [3]float64
	Nearest bool    // Otherwise four pixels are blended.
	Fill    float32 // The value all around the source.
}

// A Warper applies warps.
type Warper struct {
	padded Image // The source inside a border of fill, so that every place can be clamped to it.
	row    warpRow
	// For each sample of a row: how far its place is from that of the row's first, and its channel.
	dx, dy   []float32
	channels []int32
}

// warpRow is what is the same for all samples of a row. The assembly reads its fields in this order.
type warpRow struct {
	x, y       float32 // The place of the first pixel in the padded source.
	maxX, maxY float32
	stride     int32
	channels   int32
}

func (r *warpRow) place(dx, dy float32) (index int, fx, fy float32) {
	x, y := min(max(r.x+dx, 0), r.maxX), min(max(r.y+dy, 0), r.maxY)
	column, row := int(x), int(y)
	return row*int(r.stride) + column*int(r.channels), x - float32(column), y - float32(row)
}

// Apply makes dst the warp of an 8-bit or float32 image.
func (w *Warper) Apply(dst, src *Image, warp *Warp) {
	// The far sides have the neighbours of the border, and room for a load of four bytes.
	Frame(&w.padded, src, image.Rect(-1, -1, src.Width+4, src.Height+2), warp.Fill)
	w.row = warpRow{maxX: float32(src.Width + 1), maxY: float32(src.Height + 1), stride: int32(w.padded.Stride), channels: int32(src.Channels)}
	w.prepare(warp, src.Channels)
	shift := 1.0
	if warp.Nearest {
		shift += 0.5
	}
	if len(src.Float32) > 0 {
		pixel.Reset[float32](dst, warp.Size.X, warp.Size.Y, src.Channels)
	} else {
		dst.Reset(warp.Size.X, warp.Size.Y, src.Channels)
	}
	for y := range warp.Size.Y {
		w.row.x = float32(float64(warp.X[1]*float64(y)) + warp.X[2] + shift)
		w.row.y = float32(float64(warp.Y[1]*float64(y)) + warp.Y[2] + shift)
		if len(src.Float32) > 0 {
			w.floats(pixel.Row[float32](dst, y), warp.Nearest)
		} else {
			w.bytes(dst.Row(y), warp.Nearest)
		}
	}
}

func (w *Warper) prepare(warp *Warp, channels int) {
	w.dx, w.dy, w.channels = w.dx[:0], w.dy[:0], w.channels[:0]
	for x := range warp.Size.X {
		for c := range channels {
			w.dx, w.dy = append(w.dx, float32(warp.X[0]*float64(x))), append(w.dy, float32(warp.Y[0]*float64(x)))
			w.channels = append(w.channels, int32(c))
		}
	}
}

func (w *Warper) bytes(dst []uint8, nearest bool) {
	src := w.padded.Uint8
	if cpu.AVX2 && len(dst) >= vector && len(src) <= math.MaxInt32 {
		if nearest {
			warpNearestAVX2(&dst[0], &src[0], len(dst), &w.dx[0], &w.dy[0], &w.channels[0], &w.row.x)
		} else {
			warpAVX2(&dst[0], &src[0], len(dst), &w.dx[0], &w.dy[0], &w.channels[0], &w.row.x)
		}
		return
	}
	right, below := w.padded.Channels, w.padded.Stride
	for i := range dst {
		index, fx, fy := w.row.place(w.dx[i], w.dy[i])
		p := src[index+int(w.channels[i]):]
		if nearest {
			dst[i] = p[0]
			continue
		}
		across, down := int32(fx*(1<<15)), int32(fy*(1<<14))
		upper, lower := between(p[0], p[right], across), between(p[below], p[below+right], across)
		dst[i] = uint8((upper*(1<<14-down) + lower*down + 1<<20) >> 21)
	}
}

// between goes fraction/2^15 of the way from a to b. The result has 7 fractional bits.
func between(a, b uint8, fraction int32) int32 {
	return int32(a)<<7 + ((int32(b)-int32(a))<<7*fraction+1<<14)>>15
}

func (w *Warper) floats(dst []float32, nearest bool) {
	lerp := func(a, b, t float32) float32 { return a + float32((b-a)*t) }
	right, below := w.padded.Channels, w.padded.Stride
	for i := range dst {
		index, fx, fy := w.row.place(w.dx[i], w.dy[i])
		if p := w.padded.Float32[index+int(w.channels[i]):]; nearest {
			dst[i] = p[0]
		} else {
			dst[i] = lerp(lerp(p[0], p[right], fx), lerp(p[below], p[below+right], fx), fy)
		}
	}
}
