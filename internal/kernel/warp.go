package kernel

import (
	"image"
	"math"

	"github.com/tfshard/tfshard/internal/kernel/cpu"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// A Warp is an affine map from the pixels of a result to places in its source.
type Warp struct {
	Size image.Point // Of the result.
	// Pixel (x, y) comes from (X[0]·x + X[1]·y + X[2], Y[0]·x + Y[1]·y + Y[2]),
	// where whole numbers are the centres of pixels.
	X, Y    [3]float64
	Nearest bool    // Otherwise four pixels are blended.
	Fill    float32 // The value all around the source.
	// PlainEdge blends the edge of the source evenly with the fill, and not as torchvision does: see shadeEdge.
	PlainEdge bool
}

// origin returns the place of the first pixel of a row. Nearest rounds it down.
func (w *Warp) origin(axis *[3]float64, y int) float64 {
	place := float64(axis[1]*float64(y)) + axis[2]
	if w.Nearest {
		return place + 0.5
	}
	return place
}

// A Warper applies warps. It makes a row of 8-bit samples in runs whose places
// lie so close that each source row has them within 16 bytes.
type Warper struct {
	runs    runs
	bendRow bendRow
	padded  Image    // The source inside a border of fill, so that a run outside can be moved onto it.
	planes  [3]Image // The channels of padded.
	rows    []uint8  // A row of the result for each channel.
}

// Places have so many fractional bits: those of a run's corner, and those of its pixels.
const (
	cornerBits = 24
	placeBits  = 12
)

const longestRun = lane / 2

// runs describes the runs of one row. The assembly reads its fields in this order.
type runs struct {
	x, y     runAxis
	length   int64 // Pixels in a run.
	height   int64 // Source rows that a run may read.
	stride   int64
	fraction int64 // The bits of a place's fraction that count.
}

type runAxis struct {
	corner  int64              // The least place of the first run.
	step    int64              // From one run's corner to the next.
	limit   int64              // The first pixel of the far border.
	offsets [longestRun]uint16 // From a corner to each pixel of its run.
}

// lay sets the steps for pixels that lie slope apart, and returns where a run's corner is from its first pixel.
func (a *runAxis) lay(slope float64, length int) (corner float64) {
	corner = min(float64(slope*float64(length-1)), 0)
	a.step, a.offsets = int64(math.Round(slope*float64(length<<cornerBits))), [longestRun]uint16{}
	for i := range length {
		a.offsets[i] = uint16(math.Round((float64(slope*float64(i)) - corner) * (1 << placeBits)))
	}
	return corner
}

// place returns the source pixel for pixel i of a run, and the fraction beyond it.
func (a *runAxis) place(run, i int) (pixel int, fraction int32) {
	const mask = 1<<placeBits - 1
	corner := a.corner + int64(run)*a.step
	offset := corner>>(cornerBits-placeBits)&mask + int64(a.offsets[i])
	return int(min(max(corner>>cornerBits, 0), a.limit) + offset>>placeBits), int32(offset & mask)
}

// Apply makes dst the warp of an 8-bit or float32 image.
func (w *Warper) Apply(dst, src *Image, warp *Warp) {
	if len(src.Float32) > 0 {
		w.floats(dst, src, warp)
		return
	}
	r := &w.runs
	length := 1 + int(min(longestRun-1, (lane-2)/max(math.Abs(warp.X[0]), math.Abs(warp.Y[0]))))
	cornerX, cornerY := r.x.lay(warp.X[0], length), r.y.lay(warp.Y[0], length)
	height := 2 + roundUp(int(max(r.y.offsets[0], r.y.offsets[length-1])), 1<<placeBits)>>placeBits
	// Picking whole pixels is quicker than three passes, unless those are vector code and read few rows.
	whole := warp.Nearest && src.Channels == 3 && (height > 5 || !cpu.Has(cpu.Geometry))
	planes := w.split(src, image.Pt(lane, height), warp.Fill, whole)
	r.x.limit, r.y.limit = int64(lane+src.Width), int64(height+src.Height)
	r.length, r.height, r.stride, r.fraction = int64(length), int64(height), int64(planes[0].Stride), 1<<placeBits-1
	if warp.Nearest {
		r.fraction = 0
	}

	dst.Reset(warp.Size.X, warp.Size.Y, src.Channels)
	room := dst.Width + 2*lane // The vector form writes whole runs.
	w.rows = pixel.Resize(w.rows, src.Channels*room)
	fix := func(place float64) int64 { return int64(place*(1<<cornerBits)) + 1<<(cornerBits-placeBits-1) }
	for y := range dst.Height {
		r.x.corner, r.y.corner = fix(warp.origin(&warp.X, y)+cornerX+lane), fix(warp.origin(&warp.Y, y)+cornerY+float64(height))
		if whole {
			r.pick(w.rows, planes[0].Uint8, dst.Width)
			copy(dst.Row(y), w.rows)
			continue
		}
		for c := range planes {
			r.draw(w.rows[c*room:][:dst.Width], planes[c].Uint8)
		}
		interleave(dst.Row(y), w.rows, room, len(planes))
		if !warp.Nearest && warp.Fill != 0 && !warp.PlainEdge {
			warp.shadeEdge(dst.Row(y), y, src)
		}
	}
}

// split returns each channel of src inside a border, or with whole, src itself inside one.
func (w *Warper) split(src *Image, border image.Point, fill float32, whole bool) []Image {
	bounds := image.Rectangle{Min: border.Mul(-1), Max: src.Bounds().Max.Add(border)}
	if src.Channels == 1 || whole {
		Frame(&w.planes[0], src, bounds, fill)
		return w.planes[:1]
	}
	Frame(&w.padded, src, bounds, fill)
	for c := range w.planes {
		pick := NewShuffle(3, []int{c}, false)
		EachRun(&w.planes[c], &w.padded, 1, pick.Row)
	}
	return w.planes[:]
}

func (r *runs) draw(dst, src []uint8) {
	if cpu.Has(cpu.Geometry) {
		warpAsm(&dst[0], &src[0], len(dst), &r.x.corner)
		return
	}
	// between goes a fraction of the way from a to b, and rounds.
	between := func(a, b, fraction int32) int32 {
		return a + ((b-a)*(fraction&int32(r.fraction))+1<<(placeBits-1))>>placeBits
	}
	const extra = 6 // Fractional bits of a blended value.
	for run, length := 0, int(r.length); len(dst) > 0; run, dst = run+1, dst[min(length, len(dst)):] {
		for i := range min(length, len(dst)) {
			x, across := r.x.place(run, i)
			y, down := r.y.place(run, i)
			upper := src[y*int(r.stride)+x:]
			lower := upper[r.stride:]
			dst[i] = uint8((between(
				between(int32(upper[0])<<extra, int32(upper[1])<<extra, across),
				between(int32(lower[0])<<extra, int32(lower[1])<<extra, across), down) + 1<<(extra-1)) >> extra)
		}
	}
}

// pick is draw for the nearest of RGB pixels. It writes whole runs, and a byte more.
func (r *runs) pick(dst, src []uint8, width int) {
	const mask = 1<<placeBits - 1
	cornerX, cornerY, stride, offsetsX, offsetsY := r.x.corner, r.y.corner, int(r.stride), r.x.offsets[:r.length], r.y.offsets[:r.length]
	for ; width > 0; width, dst = width-len(offsetsX), dst[3*len(offsetsX):] {
		from := src[int(min(max(cornerY>>cornerBits, 0), r.y.limit))*stride+3*int(min(max(cornerX>>cornerBits, 0), r.x.limit)):]
		x, y, out := int(cornerX>>(cornerBits-placeBits)&mask), int(cornerY>>(cornerBits-placeBits)&mask), (*[vector]uint8)(dst)
		for i, across := range offsetsX {
			at := (y+int(offsetsY[i]))>>placeBits*stride + (x+int(across))>>placeBits*3
			*(*[4]uint8)(out[i&(longestRun-1)*3:]) = [4]uint8(from[at : at+4])
		}
		cornerX, cornerY = cornerX+r.x.step, cornerY+r.y.step
	}
}

// interleave joins a row of each channel, which lie stride apart.
func interleave(dst, rows []uint8, stride, channels int) {
	switch width := len(dst) / channels; {
	case channels == 1:
		copy(dst, rows)
	case cpu.Has(cpu.Geometry) && width >= lane:
		interleaveAsm(&dst[0], &rows[0], width, stride)
	default:
		for i := range dst {
			dst[i] = rows[i%3*stride+i/3]
		}
	}
}

func (w *Warper) floats(dst, src *Image, warp *Warp) {
	Frame(&w.padded, src, image.Rect(-1, -1, src.Width+2, src.Height+2), warp.Fill)
	pixel.Reset[float32](dst, warp.Size.X, warp.Size.Y, src.Channels)
	place := func(origin, slope float64, x, side int) (int, float32) {
		place := origin + 1 + float64(slope*float64(x))
		whole := int64(place)
		if place < 0 || whole > int64(side) {
			return int(min(max(whole, 0), int64(side+1))), 0
		}
		return int(whole), float32(place - float64(whole))
	}
	right, below := src.Channels, w.padded.Stride
	for y := range dst.Height {
		out, originX, originY := pixel.Row[float32](dst, y), warp.origin(&warp.X, y), warp.origin(&warp.Y, y)
		for x := range dst.Width {
			column, across := place(originX, warp.X[0], x, src.Width)
			row, down := place(originY, warp.Y[0], x, src.Height)
			for c := range src.Channels {
				if p := w.padded.Float32[row*below+column*right+c:]; warp.Nearest {
					out[x*right+c] = p[0]
				} else {
					out[x*right+c] = lerp(lerp(p[0], p[right], across), lerp(p[below], p[below+right], across), down)
				}
			}
		}
	}
}
