package transform

import (
	"cmp"
	"image"

	"github.com/tfshard/tfshard/internal/kernel"
)

// A view is work that has been asked for but not done. Its parts apply in the
// order of the fields. A step joins the view if the result is the same as that
// of doing it afterwards, and otherwise flushes the view first.
type view struct {
	crop image.Rectangle

	resized image.Point // Zero for no resize.
	filter  Filter
	span    [2]Range        // What the resize covers of the crop, across and down. It is all of it, unless a warp was merged in.
	keep    image.Rectangle // The wanted part of the resized image.

	// frame, unless it is empty, is a window that holds all of the image so far, with fill around it.
	frame image.Rectangle
	fill  float32

	table *kernel.Table // Gives 8-bit samples new values.

	flips      kernel.Flips
	transposed bool
	colored    bool     // One channel stands for three equal ones.
	scaling    *scaling // Makes the samples float32.
}

func viewOf(size image.Point, colored bool) view {
	return view{crop: image.Rectangle{Max: size}, colored: colored}
}

func (v *view) resizes() bool { return v.resized != image.Point{} }

func (v *view) pads() bool { return !v.frame.Empty() }

// recolors reports whether the view changes values, which it would do to new pixels too.
func (v *view) recolors() bool { return v.table != nil || v.scaling != nil }

func (v *view) onlyCrops() bool {
	return !v.resizes() && !v.pads() && v.flips == kernel.Flips{} && !v.transposed && !v.recolors()
}

// canPad reports whether pixels of a value can be added around the result.
func (v *view) canPad(fill float32) bool { return !v.recolors() && (!v.pads() || v.fill == fill) }

// resize adds a resize to a view that only crops.
func (v *view) resize(size image.Point, filter Filter) {
	v.resized, v.filter, v.keep = size, filter, image.Rectangle{Max: size}
	v.span = [2]Range{{0, float64(v.crop.Dx())}, {0, float64(v.crop.Dy())}}
}

// kept returns the last rectangle that the view cuts out of the image.
func (v *view) kept() *image.Rectangle {
	if v.resizes() {
		return &v.keep
	}
	return &v.crop
}

// window returns the result before its flips, in relation to what is kept of the image.
func (v *view) window() image.Rectangle {
	return cmp.Or(v.frame, image.Rectangle{Max: v.kept().Size()})
}

// size returns the size of the result.
func (v *view) size() image.Point {
	size := v.window().Size()
	if v.transposed {
		return swapped(size)
	}
	return size
}

// cut makes a rectangle on the result the new result, with fill where it reaches beyond the old.
// It returns false, and changes nothing, if the view cannot hold that or would show none of the image.
func (v *view) cut(r image.Rectangle, fill float32) bool {
	frame, kept := v.window(), v.kept()
	if v.transposed {
		r = image.Rect(r.Min.Y, r.Min.X, r.Max.Y, r.Max.X)
	}
	if v.flips.Mirror {
		r.Min.X, r.Max.X = frame.Dx()-r.Max.X, frame.Dx()-r.Min.X
	}
	if v.flips.Upend {
		r.Min.Y, r.Max.Y = frame.Dy()-r.Max.Y, frame.Dy()-r.Min.Y
	}
	r = r.Add(frame.Min)
	shown, grows := r.Intersect(image.Rectangle{Max: kept.Size()}), !r.In(frame)
	if shown.Empty() || grows && !v.canPad(fill) {
		return false
	}
	if grows {
		v.fill = fill
	}
	if *kept = shown.Add(kept.Min); grows || v.pads() {
		v.frame = r.Sub(shown.Min)
	}
	return true
}

// orient flips the result, and then transposes it.
func (v *view) orient(flips kernel.Flips, transposed bool) {
	if v.transposed {
		flips.Mirror, flips.Upend = flips.Upend, flips.Mirror
	}
	v.flips = kernel.Flips{Mirror: v.flips.Mirror != flips.Mirror, Upend: v.flips.Upend != flips.Upend}
	v.transposed = v.transposed != transposed
}

// A grid says which pixels of a file were decoded. The zero value means all, at full scale.
type grid struct {
	shrink int         // Each pixel stands for a square of this side, if above 1.
	origin image.Point // Where the first square starts, at full scale.
	offset image.Point // The first pixel that was decoded, in squares.
}

// A location is the part of an image that a view reads, and how it resizes that part.
type location struct {
	part image.Rectangle
	x, y kernel.Axis
}

func (v *view) locate(g grid) location {
	if !v.resizes() {
		return location{part: v.crop.Sub(g.offset)}
	}
	crop, shrink := v.crop.Sub(g.origin), max(g.shrink, 1)
	var l location
	l.x, l.part.Min.X, l.part.Max.X = v.axis(crop.Min.X, crop.Max.X, shrink, v.span[0], v.resized.X, v.keep.Min.X, v.keep.Max.X)
	l.y, l.part.Min.Y, l.part.Max.Y = v.axis(crop.Min.Y, crop.Max.Y, shrink, v.span[1], v.resized.Y, v.keep.Min.Y, v.keep.Max.Y)
	l.part = l.part.Sub(g.offset)
	return l
}

// axis describes the resize of the full-scale pixels from start to end, and
// returns the shrunk pixels that it reads.
func (v *view) axis(start, end, shrink int, span Range, size, keepFrom, keepTo int) (a kernel.Axis, from, to int) {
	first := start / shrink
	a = kernel.Axis{
		Filter: kernel.Filter(v.filter), Source: (end+shrink-1)/shrink - first,
		Start: (float64(start%shrink) + span.Min) / float64(shrink), Length: span.length() / float64(shrink),
		Size: size, From: keepFrom, To: keepTo,
	}
	from, to = a.Reach()
	return a, first + from, first + to
}

// shrink returns the factor by which a decoder may reduce the image: 1, 2, 4 or 8.
func (v *view) shrink() int {
	if !v.resizes() || !v.filter.antialiased() {
		return 1
	}
	// The decoder's reduction is a crude filter, which the resize has to hide: the
	// image must stay this many times larger than the result. A sharp filter hides
	// less, and a small result has more detail in each pixel.
	oversampling := 3
	if v.filter == Bilinear && min(v.resized.X, v.resized.Y) >= 200 {
		oversampling = 2
	}
	// Pixels at the edge of a crop hold some of what lies outside it, so they must be few.
	const leastSide = 64
	least := image.Pt(max(oversampling*v.resized.X, leastSide), max(oversampling*v.resized.Y, leastSide))
	shrink := 8
	for shrink > 1 && (v.span[0].length() < float64(shrink*least.X) || v.span[1].length() < float64(shrink*least.Y)) {
		shrink /= 2
	}
	return shrink
}
