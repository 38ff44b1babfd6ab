package kernel

import (
	"github.com/tfshard/tfshard/internal/kernel/cpu"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// rowsAtOnce is the number of rows that the horizontal pass takes together.
const rowsAtOnce = 4

// A Resizer resizes an image as Pillow does: across, then down, rounding 8-bit
// samples after each pass. It gives the result row by row, so that a caller can
// finish each row while it is in the cache.
type Resizer struct {
	x, y  weights
	table laneTable // The weights of x, arranged for the vector form.

	src    *Image
	needed []int32 // The source rows that some result depends on.
	starts []int32 // For each row of the result, where its span starts in needed.
	// across holds the needed rows from first up to done, after the horizontal pass. It is a few spans high, so that it stays in the cache.
	across      []uint8
	first, done int
	stride      int // Of across and row: whole vectors, with room to write past the end.
	row         []uint8
	floats      Image
}

// Start begins to resize an 8-bit image, which holds just the reach of the axes.
func (r *Resizer) Start(src *Image, x, y Axis) {
	r.prepare(x, y)
	r.src, r.first, r.done = src, 0, 0
	r.stride = roundUp(len(r.x.spans)*src.Channels+lane, wideVector)
	r.across = pixel.Resize(r.across, (min(len(r.needed), 4*(r.y.widest+rowsAtOnce))+rowsAtOnce+1)*r.stride)
	r.row = pixel.Resize(r.row, r.stride)
}

func (r *Resizer) prepare(x, y Axis) {
	if r.x.prepare(x) {
		r.table.channels = 0
		// The second pass would turn a difference from Pillow of one level into two.
		if x.Filter.Sharpens() {
			r.x.refine()
		}
	}
	if !r.y.prepare(y) {
		return
	}
	r.needed, r.starts = r.needed[:0], r.starts[:0]
	var next int32
	for _, s := range r.y.spans {
		for next = max(next, s.first); next < s.first+s.count; next++ {
			r.needed = append(r.needed, next)
		}
		r.starts = append(r.starts, int32(len(r.needed))-(next-s.first))
	}
}

// Row returns row y of the wanted part of the result, valid until the next call. Rows are quickest in order, up or down.
func (r *Resizer) Row(y int) []uint8 {
	start, count := int(r.starts[y]), int(r.y.spans[y].count)
	switch room := len(r.across)/r.stride - rowsAtOnce - 1; {
	case start < r.first: // Start again, as far up as there is room for.
		r.first = max(start+count-room, 0)
		r.done = r.first
	case start+count > r.first+room: // Drop the rows above the span.
		r.done = max(r.done, start)
		copy(r.across, r.across[min(start-r.first, room+rowsAtOnce)*r.stride:][:(r.done-start)*r.stride])
		r.first = start
	}
	for r.done < start+count {
		r.advance()
	}
	rows, length := r.across[(start-r.first)*r.stride:], len(r.x.spans)*r.src.Channels
	if count == 1 {
		return rows[:length]
	}
	weights := r.y.fixed[y*r.y.stride:]
	switch {
	case cpu.Has(cpu.Geometry) && cpu.Wide:
		blendDownWideAsm(&r.row[0], &rows[0], length, r.stride, &weights[0], (count+1)/2)
	case cpu.Has(cpu.Geometry):
		blendDownAsm(&r.row[0], &rows[0], length, r.stride, &weights[0], (count+1)/2)
	default:
		blendDown(r.row[:length], rows, r.stride, weights[:count])
	}
	return r.row[:length]
}

// advance does the horizontal pass for the next few rows.
func (r *Resizer) advance() {
	rows := r.needed[r.done:min(r.done+rowsAtOnce, len(r.needed))]
	dst := r.across[(r.done-r.first)*r.stride:]
	r.done += len(rows)
	if cpu.Has(cpu.Geometry) {
		r.table.blend(dst, r.stride, r.src, rows, &r.x)
		return
	}
	for i, y := range rows {
		blendAcross(dst[i*r.stride:], r.src.Row(int(y)), r.src.Channels, &r.x)
	}
}

func blendAcross(dst, src []uint8, channels int, w *weights) {
	for x, s := range w.spans {
		samples := src[int(s.first)*channels:]
		r, g, b := dot(samples, channels, w.fixed[x*w.stride:][:s.count])
		if len(w.fine) > 0 {
			fineR, fineG, fineB := dot(samples, channels, w.fine[x*w.stride:][:s.count])
			r, g, b = r+fineR>>fineBits, g+fineG>>fineBits, b+fineB>>fineBits
		}
		if dst[x*channels] = roundToByte(r); channels == 3 {
			dst[3*x+1], dst[3*x+2] = roundToByte(g), roundToByte(b)
		}
	}
}

// dot returns the weighted sum of each channel of a run of pixels.
func dot(samples []uint8, channels int, weights []int16) (r, g, b int32) {
	for k, weight := range weights {
		if r += int32(weight) * int32(samples[k*channels]); channels == 3 {
			g += int32(weight) * int32(samples[3*k+1])
			b += int32(weight) * int32(samples[3*k+2])
		}
	}
	return r, g, b
}

// blendDown takes four samples at a time, and so works past the end of dst.
func blendDown(dst, rows []uint8, stride int, weights []int16) {
	for i := 0; i < len(dst); i += 4 {
		var a, b, c, d int32
		for k, weight := range weights {
			p, w := (*[4]uint8)(rows[i+k*stride:]), int32(weight)
			a, b, c, d = a+w*int32(p[0]), b+w*int32(p[1]), c+w*int32(p[2]), d+w*int32(p[3])
		}
		out := dst[i : i+4]
		out[0], out[1], out[2], out[3] = roundToByte(a), roundToByte(b), roundToByte(c), roundToByte(d)
	}
}

func roundToByte(total int32) uint8 { return clampByte((total + 1<<(weightBits-1)) >> weightBits) }

// Floats resizes a float32 image, which holds just the reach of the axes.
func (r *Resizer) Floats(dst, src *Image, x, y Axis) {
	r.prepare(x, y)
	pixel.Reset[float32](&r.floats, len(r.x.spans), len(r.needed), src.Channels)
	for i, y := range r.needed {
		blendFloatsAcross(pixel.Row[float32](&r.floats, i), pixel.Row[float32](src, int(y)), src.Channels, &r.x)
	}
	pixel.Reset[float32](dst, len(r.x.spans), len(r.y.spans), src.Channels)
	clear(dst.Float32)
	for y, s := range r.y.spans {
		out := pixel.Row[float32](dst, y)
		for k, weight := range r.y.exact[y*r.y.stride:][:s.count] {
			for i, v := range pixel.Row[float32](&r.floats, int(r.starts[y])+k)[:len(out)] {
				out[i] += float32(float32(weight) * v)
			}
		}
	}
}

func blendFloatsAcross(dst, src []float32, channels int, w *weights) {
	spans, exact, stride := w.spans, w.exact, w.stride
	for c := range channels {
		if w.widest == 1 {
			for x, s := range spans {
				dst[x*channels+c] = src[int(s.first)*channels+c]
			}
			continue
		}
		for x, s := range spans {
			sum, from := 0.0, int(s.first)*channels+c
			for _, weight := range exact[x*stride:][:s.count] {
				sum += float64(weight * float64(src[from]))
				from += channels
			}
			dst[x*channels+c] = float32(sum)
		}
	}
}
