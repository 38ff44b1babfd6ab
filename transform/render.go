package transform

import (
	"image"

	"github.com/tfshard/tfshard/internal/kernel"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// A canvas is where a view is drawn: one of the slices, with no gap between rows.
type canvas struct {
	bytes  []uint8
	floats []float32
	halves []uint16
	half   kernel.Half // The format of halves.
	planar bool        // Each channel is an image of its own.
	stream bool        // Nothing reads the values soon, so they need not enter the cache.
}

// A renderer carries out views.
type renderer struct {
	resizer                     kernel.Resizer
	part                        Image
	resized, framed, transposed Image
	framer                      kernel.Framer
	row, lookedUp               []uint8
	floats                      []float32 // On their way to halves.
	channels                    channelLoop
	bands                       Image // The result, if it is neither gray nor RGB.
}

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
	if len(out.halves) > 0 && (!isBytes(src) || !grayOrRGB(src.Channels)) {
		r.floats = pixel.Resize(r.floats, len(out.halves))
		r.draw(canvas{floats: r.floats, planar: out.planar}, src, v, g)
		out.half.Narrow(out.halves, r.floats)
		return
	}
	if !grayOrRGB(src.Channels) {
		if v.onlyCrops() {
			r.part = src.View(v.locate(g).part)
			src = &r.part
		} else {
			r.channels.apply(&r.bands, src, func(dst, src *Image) { r.drawImage(dst, src, v, g) })
			src = &r.bands
		}
		copyChannels(out.bytes, src, out.planar)
		copyChannels(out.floats, src, out.planar)
		return
	}
	at := v.locate(g)
	r.part = src.View(at.part)
	rest := finish{size: v.size(), channels: src.Channels, flips: v.flips, colored: v.colored, table: v.table, scaling: v.scaling}
	whole := &r.part
	switch {
	case !v.resizes():
	case !isBytes(src):
		r.resizer.Floats(&r.resized, whole, at.x, at.y)
		whole = &r.resized
	case !v.transposed:
		r.resizer.Start(whole, at.x, at.y)
		r.emit(out, r.pad(&r.resizer, v, src.Channels), &rest)
		return
	default:
		r.resizer.Start(whole, at.x, at.y)
		whole = &r.resized
		whole.Reset(v.keep.Dx(), v.keep.Dy(), src.Channels)
		for y := range whole.Height {
			copy(whole.Row(y), r.resizer.Row(y))
		}
	}
	if v.pads() {
		if isBytes(src) && !v.transposed && v.flips == (kernel.Flips{}) && !v.recolors() && !rest.regroups(out) {
			kernel.Frame(&Image{Uint8: out.bytes}, whole, v.frame, v.fill)
			return
		} else if isBytes(src) && !v.transposed {
			r.emit(out, r.pad(whole, v, src.Channels), &rest)
			return
		}
		kernel.Frame(&r.framed, whole, v.frame, v.fill)
		whole = &r.framed
	}
	if v.transposed {
		if v.table == nil && v.scaling == nil && !rest.regroups(out) {
			kernel.Transpose(&Image{Uint8: out.bytes, Float32: out.floats}, whole, v.flips)
			return
		}
		kernel.Transpose(&r.transposed, whole, v.flips)
		whole, rest.flips = &r.transposed, kernel.Flips{}
	}
	r.emitImage(out, whole, &rest)
}

// pad puts the view's frame, if it has one, around the rows that it keeps.
func (r *renderer) pad(kept kernel.Rows, v *view, channels int) kernel.Rows {
	if !v.pads() {
		return kept
	}
	r.framer.Start(kept, v.kept().Size(), channels, v.frame, v.fill)
	return &r.framer
}

// copyChannels fills out, unless it is empty, from an image with any number of channels.
func copyChannels[T pixel.Sample](out []T, src *Image, planar bool) {
	for y := 0; y < src.Height && len(out) > 0; y++ {
		row := pixel.Row[T](src, y)
		if !planar {
			copy(out[y*len(row):], row)
			continue
		}
		for i, v := range row {
			out[(i%src.Channels*src.Height+y)*src.Width+i/src.Channels] = v
		}
	}
}

// A finish is what remains of a view after its crop, resize and transposition. It is done row by row.
type finish struct {
	size     image.Point
	channels int // Of the source.
	flips    kernel.Flips
	colored  bool
	table    *kernel.Table
	scaling  *scaling
}

// regroups reports whether the canvas holds channels in another way than the source.
func (f *finish) regroups(out canvas) bool { return f.colored || out.planar && f.channels > 1 }

// source returns the row that makes row y of the canvas.
func (f *finish) source(y int) int {
	if f.flips.Upend {
		return f.size.Y - 1 - y
	}
	return y
}

// A plane is one image on a canvas: all of it, or one channel if it is planar.
type plane struct {
	shuffle kernel.Shuffle
	scale   *kernel.Scale // Nil to keep the values.
}

// planes returns the planes of a canvas, and the length of a row of each.
func (f *finish) planes(into *[3]plane, planar bool) (_ []plane, length int) {
	picks := []int{0, 1, 2}[:f.channels]
	if f.colored {
		picks = []int{0, 0, 0}
	}
	if !planar {
		into[0].shuffle = kernel.NewShuffle(f.channels, picks, f.flips.Mirror)
		if f.scaling != nil {
			into[0].scale = f.scaling.interleaved
		}
		return into[:1], f.size.X * len(picks)
	}
	for c := range picks {
		into[c].shuffle = kernel.NewShuffle(f.channels, picks[c:c+1], f.flips.Mirror)
		if f.scaling != nil {
			into[c].scale = f.scaling.planar[c]
		}
	}
	return into[:len(picks)], f.size.X
}

func (r *renderer) emitImage(out canvas, src *Image, f *finish) {
	if !isBytes(src) {
		emitFloats(out, src, f)
		return
	}
	if src.Stride == src.Width*src.Channels && f.flips == (kernel.Flips{}) && !f.regroups(out) && f.table == nil && out.half == "" {
		// Rows that follow each other and need no shuffle are faster as one.
		f.size = image.Pt(src.Width*src.Height, 1)
		r.part = Image{Width: f.size.X, Height: 1, Channels: src.Channels, Uint8: src.Uint8}
		src = &r.part
	}
	r.emit(out, src, f)
}

func (r *renderer) emit(out canvas, source kernel.Rows, f *finish) {
	planes, length := f.planes(new([3]plane), out.planar)
	for y := range f.size.Y {
		row := source.Row(f.source(y))
		if f.table != nil {
			r.lookedUp = pixel.Resize(r.lookedUp, len(row))
			f.table.Row(r.lookedUp, row)
			row = r.lookedUp
		}
		for i := range planes {
			switch p, start := &planes[i], (i*f.size.Y+y)*length; {
			case p.scale == nil && out.stream && p.shuffle.Copies():
				kernel.Stream(out.bytes[start:], row)
			case p.scale == nil && out.stream:
				r.row = pixel.Resize(r.row, length)
				p.shuffle.Row(r.row, row)
				kernel.Stream(out.bytes[start:], r.row)
			case p.scale == nil:
				p.shuffle.Row(out.bytes[start:][:length], row)
			case len(out.floats) > 0 && p.scale.Shuffled(out.floats[start:], row, &p.shuffle, out.stream):
			case p.shuffle.Copies():
				r.scaleRow(&out, start, p.scale, row)
			default:
				r.row = pixel.Resize(r.row, length)
				p.shuffle.Row(r.row, row)
				r.scaleRow(&out, start, p.scale, r.row)
			}
		}
	}
	if out.stream {
		kernel.Fence()
	}
}

// scaleRow writes a row's scaled values to the canvas, from element start on.
func (r *renderer) scaleRow(out *canvas, start int, scale *kernel.Scale, row []uint8) {
	if len(out.halves) == 0 {
		scale.Bytes(out.floats[start:], row, out.stream)
		return
	}
	r.floats = pixel.Resize(r.floats, len(row))
	scale.Bytes(r.floats, row, false)
	out.half.Narrow(out.halves[start:], r.floats)
}

func emitFloats(out canvas, src *Image, f *finish) {
	planes, length := f.planes(new([3]plane), out.planar)
	for i := range planes {
		for y := range src.Height {
			row := out.floats[(i*f.size.Y+y)*length:][:length]
			kernel.ShuffleRow(&planes[i].shuffle, row, pixel.Row[float32](src, f.source(y)))
			if planes[i].scale != nil {
				planes[i].scale.Units(row)
			}
		}
	}
}
