package transform

import (
	"image"

	"github.com/tfshard/tfshard/internal/kernel"
	"github.com/tfshard/tfshard/internal/pixel"
)

// A canvas is where a view is drawn: one of the slices, with no gap between rows.
type canvas struct {
	bytes  []uint8
	floats []float32
	planar bool // Each channel is an image of its own.
	stream bool // Nothing reads the floats soon, so they need not enter the cache.
}

// A renderer carries out views.
type renderer struct {
	resizer             kernel.Resizer
	part                Image
	resized, transposed Image
	row                 []uint8
}

// rows is a source of 8-bit rows.
type rows interface{ Row(y int) []uint8 }

func (v *view) channels(src *Image) int {
	if v.colored {
		return 3
	}
	return src.Channels
}

// drawImage makes dst the result of a view.
func (r *renderer) drawImage(dst, src *Image, v *view, g grid) {
	if size := v.size(); isBytes(src) && v.scaling == nil {
		dst.Reset(size.X, size.Y, v.channels(src))
	} else {
		pixel.Reset[float32](dst, size.X, size.Y, v.channels(src))
	}
	r.draw(canvas{bytes: dst.Uint8, floats: dst.Float32}, src, v, g)
}

// draw fills a canvas, which has just the size and type of the view's result.
func (r *renderer) draw(out canvas, src *Image, v *view, g grid) {
	at := v.locate(g)
	r.part = src.View(at.part)
	if !isBytes(src) {
		r.drawFloats(out, &at, v)
		return
	}
	var source rows = &r.part
	if v.resizes() {
		r.resizer.Start(&r.part, at.x, at.y)
		source = &r.resizer
	}
	size, mirrored := v.frame().Size(), v.mirrored
	if v.transposed {
		whole := &r.part
		if v.resizes() || mirrored {
			whole = &r.resized
			whole.Reset(size.X, size.Y, src.Channels)
			r.emit(canvas{bytes: whole.Uint8}, source, size, src.Channels, &view{mirrored: mirrored})
		}
		kernel.Transpose(&r.transposed, whole)
		source, size, mirrored = &r.transposed, v.size(), false
	}
	if m, ok := source.(*Image); ok && m.Stride == m.Width*m.Channels && !mirrored && !v.colored && (!out.planar || m.Channels == 1) {
		// Rows that follow each other and need no shuffle are faster as one.
		size = image.Pt(size.X*size.Y, 1)
		r.part = Image{Width: size.X, Height: 1, Channels: m.Channels, Uint8: m.Uint8}
		source = &r.part
	}
	r.emit(out, source, size, src.Channels, &view{mirrored: mirrored, colored: v.colored, scaling: v.scaling})
}

// A plane is one image on a canvas: all of it, or one channel if it is planar.
type plane struct {
	shuffle kernel.Shuffle
	scale   *kernel.Scale // Nil to keep the values.
}

// planes returns the planes that a view makes from so many channels, and the channels of each.
func (v *view) planes(into *[3]plane, channels int, planar bool) ([]plane, int) {
	picks := []int{0, 1, 2}[:channels]
	if v.colored {
		picks = []int{0, 0, 0}
	}
	if !planar {
		into[0].shuffle = kernel.NewShuffle(channels, picks, v.mirrored)
		if v.scaling != nil {
			into[0].scale = v.scaling.interleaved
		}
		return into[:1], len(picks)
	}
	for c := range picks {
		into[c].shuffle = kernel.NewShuffle(channels, picks[c:c+1], v.mirrored)
		if v.scaling != nil {
			into[c].scale = v.scaling.planar[c]
		}
	}
	return into[:len(picks)], 1
}

// emit does what remains of a view after the crop, resize and transposition.
func (r *renderer) emit(out canvas, source rows, size image.Point, channels int, v *view) {
	planes, channels := v.planes(new([3]plane), channels, out.planar)
	length := size.X * channels
	for y := range size.Y {
		row := source.Row(y)
		for i := range planes {
			p, start := &planes[i], (i*size.Y+y)*length
			switch {
			case p.scale == nil:
				p.shuffle.Row(out.bytes[start:][:length], row)
			case p.shuffle.Copies():
				p.scale.Bytes(out.floats[start:], row, out.stream)
			default:
				r.row = pixel.Resize(r.row, length)
				p.shuffle.Row(r.row, row)
				p.scale.Bytes(out.floats[start:], r.row, out.stream)
			}
		}
	}
	if out.stream {
		kernel.Fence()
	}
}

// drawFloats is draw for a float32 image, whose part is in r.part.
func (r *renderer) drawFloats(out canvas, at *location, v *view) {
	src, rest := &r.part, *v
	if v.resizes() {
		r.resizer.Floats(&r.resized, src, at.x, at.y)
		src = &r.resized
	}
	if v.transposed {
		kernel.Transpose(&r.transposed, src)
		src, rest.mirrored = &r.transposed, false
	}
	planes, channels := rest.planes(new([3]plane), src.Channels, out.planar)
	length := src.Width * channels
	for i := range planes {
		for y := range src.Height {
			from := y
			if v.transposed && v.mirrored {
				from = src.Height - 1 - y
			}
			row := out.floats[(i*src.Height+y)*length:][:length]
			kernel.ShuffleRow(&planes[i].shuffle, row, pixel.Row[float32](src, from))
			if planes[i].scale != nil {
				planes[i].scale.Units(row)
			}
		}
	}
}
