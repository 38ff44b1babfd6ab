package transform

import (
	"cmp"
	"image"
	"math"
	"slices"

	"github.com/tfshard/tfshard/internal/kernel"
	"github.com/tfshard/tfshard/sample"
)

// A bilinear warp that comes after letterbox, scale-jitter or mosaic is merged with the pending
// resize, so the pixels are blended once. That is faster and sharper than one step after the
// other, but gives other bytes. All other warps therefore stay as torchvision has them.

// merging returns the step as it is to run after the plan's steps so far.
func (p *Plan) merging(step Step) Step {
	b := *traits(step)
	if !b.warps || !slices.ContainsFunc(p.steps, func(s Step) bool { return traits(s).invitesMerge }) {
		return step
	}
	// The pixels between the merged steps are never made, so a cache must not start from them.
	firstMove := slices.IndexFunc(p.steps, func(s Step) bool { return traits(s).move != nil })
	p.checkpoints = slices.DeleteFunc(p.checkpoints, func(c checkpoint) bool { return c.steps > firstMove })
	b.merges = true
	if p.mosaic != nil && len(p.steps) == 1 && b.move != nil {
		first := *traits(p.steps[0])
		first.move, p.steps[0], b = nil, &first, p.mosaic.seeingAll(b)
	}
	return &b
}

// merge does a warp together with what is pending. The map leads from the warp's result to that of the view.
func (l *layer) merge(back sample.Map, fill float32) error {
	v := &l.view
	if !v.canPad(fill) || v.resizes() && v.filter != Bilinear {
		if err := l.flush(); err != nil {
			return err
		}
	}
	size := back.From
	if err := cmp.Or(checkSides(v.crop.Size()), checkPixels(image.Pt(size.X, max(size.Y, v.crop.Dy())), l.maxPixels)); err != nil {
		return err
	}
	toCrop, shown := v.backward()
	back = back.Then(toCrop)
	*v = view{crop: v.crop, colored: v.colored}
	if back.X[1] == 0 && back.Y[0] == 0 && v.stretch(back, shown, fill) {
		return nil
	}
	back = back.Then(v.prepareWarp(back, shown))
	// The kernel counts places from the centre of the first pixel.
	back = translation(0.5, 0.5).Then(back).Then(translation(-0.5, -0.5))
	return l.warp(&kernel.Warp{Size: size, X: back.X, Y: back.Y, Fill: fill, PlainEdge: true})
}

func translation(x, y float64) sample.Map { return stretching(1, x, 1, y) }

// stretching returns the map that multiplies each coordinate, and then adds to it.
func stretching(scaleX, x, scaleY, y float64) sample.Map {
	return sample.Map{X: [3]float64{scaleX, 0, x}, Y: [3]float64{0, scaleY, y}}
}

// backward returns the map from the view's result to its crop, and what the result shows of the crop, across and down.
func (v *view) backward() (back sample.Map, shown [2]Range) {
	back = translation(0, 0)
	if v.transposed {
		back.X, back.Y = back.Y, back.X
	}
	window := v.window()
	back = back.Then(mirroring(v.flips, window.Size())).Then(translation(float64(window.Min.X), float64(window.Min.Y)))
	width, height := float64(v.crop.Dx()), float64(v.crop.Dy())
	if !v.resizes() {
		return back, [2]Range{{0, width}, {0, height}}
	}
	unresize := translation(float64(v.keep.Min.X), float64(v.keep.Min.Y)).
		Then(stretching(v.span[0].length()/float64(v.resized.X), v.span[0].Min, v.span[1].length()/float64(v.resized.Y), v.span[1].Min))
	left, top := unresize.Point(0, 0)
	right, bottom := unresize.Point(float64(v.keep.Dx()), float64(v.keep.Dy()))
	return back.Then(unresize), [2]Range{{max(left, 0), min(right, width)}, {max(top, 0), min(bottom, height)}}
}

// mirroring returns the map that flips an image of some size.
func mirroring(flips kernel.Flips, size image.Point) sample.Map {
	m := translation(0, 0)
	if flips.Mirror {
		m.X = [3]float64{-1, 0, float64(size.X)}
	}
	if flips.Upend {
		m.Y = [3]float64{0, -1, float64(size.Y)}
	}
	return m
}

// stretch adds a warp that neither turns nor shears to a view that only crops, as a resize in a frame.
// It returns false, and changes nothing, if the result shows none of the image.
func (v *view) stretch(back sample.Map, shown [2]Range, fill float32) bool {
	size, flips := back.From, kernel.Flips{Mirror: back.X[0] < 0, Upend: back.Y[1] < 0}
	back = mirroring(flips, size).Then(back)
	// side returns the pixels of the result whose centres lie on the image, and the part of the crop that they cover.
	side := func(shown Range, scale, offset float64) (from, to int, span Range) {
		first, end := math.Ceil((shown.Min-offset)/scale-0.5), math.Ceil((shown.Max-offset)/scale-0.5)
		return int(first), int(end), Range{float64(first*scale) + offset, float64(end*scale) + offset}
	}
	var covered image.Rectangle
	stretched := *v
	covered.Min.X, covered.Max.X, stretched.span[0] = side(shown[0], back.X[0], back.X[2])
	covered.Min.Y, covered.Max.Y, stretched.span[1] = side(shown[1], back.Y[1], back.Y[2])
	stretched.resized, stretched.keep = covered.Size(), image.Rectangle{Max: covered.Size()}
	if covered.Empty() || !stretched.cut(image.Rectangle{Max: size}.Sub(covered.Min), fill) {
		return false
	}
	stretched.flips = flips
	*v = stretched
	return true
}

// mostSkipped is the greatest distance between the places that a warp reads at which it leaves no visible aliasing.
const mostSkipped = 1.4

// prepareWarp narrows a view that only crops to what a warp reads, and shrinks that first if the
// warp would skip pixels. It returns the map from the old crop to the view's result.
func (v *view) prepareWarp(back sample.Map, shown [2]Range) sample.Map {
	part := image.Rect(int(shown[0].Min+0.5), int(shown[1].Min+0.5), int(shown[0].Max+0.5), int(shown[1].Max+0.5))
	if !v.cut(part, 0) { // Less than a pixel is shown.
		part = rectAt(int(shown[0].Min), int(shown[1].Min), image.Pt(1, 1))
		v.cut(part, 0)
	}
	onto, old := translation(-float64(part.Min.X), -float64(part.Min.Y)), part.Size()
	across, down := math.Hypot(back.X[0], back.X[1]), math.Hypot(back.Y[0], back.Y[1])
	if max(across, down) > mostSkipped {
		size := image.Pt(int(math.Ceil(float64(old.X)/max(across, 1))), int(math.Ceil(float64(old.Y)/max(down, 1))))
		v.resize(size, Bilinear)
		onto = onto.Then(stretching(float64(size.X)/float64(old.X), 0, float64(size.Y)/float64(old.Y), 0))
	}
	var read image.Rectangle
	for corner := range 4 {
		x, y := back.Then(onto).Point(float64(corner&1*back.From.X), float64(corner>>1*back.From.Y))
		read = read.Union(image.Rect(int(x)-2, int(y)-2, int(x)+2, int(y)+2))
	}
	if read = read.Intersect(image.Rectangle{Max: v.size()}); !v.cut(read, 0) {
		return onto
	}
	return onto.Then(translation(-float64(read.Min.X), -float64(read.Min.Y)))
}
