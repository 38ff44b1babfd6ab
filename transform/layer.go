package transform

import (
	"cmp"
	"image"
	"math"
	"slices"
	"unsafe"

	"github.com/tfshard/tfshard/internal/kernel"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// A layer is a sample's slices, or its masks, with the work that is pending on them.
type layer struct {
	// images are all of one size and type. A mask with nothing on it is the zero Image.
	images []Image
	// source makes the images when they are first needed, and is nil from then on.
	source   source
	view     view
	grid     grid // Where the images lie in the picture that the view starts from.
	borrowed bool // The images belong to the caller, and are only read.

	// A mask is never blended, and its new pixels are zero.
	isMask bool
	// black and white are the values of the fills Black and White. Any other is multiplied by fillFactor.
	black, white float32
	fillFactor   float64

	banks [2][]Image // The memory of the images, written in turn.
	turn  int
	*workspace
}

// A source gives a layer its images. It need make only the part that the layer's view reads.
type source interface{ load(*layer) error }

// start makes the layer a picture of some size, with nothing pending.
func (l *layer) start(size image.Point, from source) {
	l.images, l.source, l.borrowed = l.images[:0], from, false
	l.black, l.white, l.fillFactor = Black, White, 1
	l.view, l.grid = viewOf(size, false), grid{}
}

// take makes the layer a list of images of some size, with nothing pending.
func (l *layer) take(images []Image, size image.Point) {
	l.start(size, nil)
	l.images = append(l.images, images...)
}

// load makes the images, unless they are there.
func (l *layer) load() error {
	from := l.source
	if from == nil {
		return nil
	}
	l.source = nil
	return from.load(l)
}

// rewrite replaces each image that has pixels by what change makes of it.
func (l *layer) rewrite(change func(dst, src *Image)) {
	if sharesMemory(l.banks[l.turn], l.images) { // Otherwise the same bank serves again, and may still be in the cache.
		l.turn ^= 1
	}
	l.banks[l.turn] = extend(l.banks[l.turn], len(l.images))
	for i := range l.images {
		if dst := &l.banks[l.turn][i]; l.images[i].Width > 0 {
			change(dst, &l.images[i])
			l.images[i] = *dst
		}
	}
	l.borrowed = false
}

func sharesMemory(bank, images []Image) bool {
	return slices.ContainsFunc(images, func(m Image) bool {
		return slices.ContainsFunc(bank, func(b Image) bool { return startsIn(m.Uint8, b.Uint8) || startsIn(m.Float32, b.Float32) })
	})
}

// startsIn reports whether a slice starts within the capacity of another.
func startsIn[T any](s, other []T) bool {
	offset := uintptr(unsafe.Pointer(unsafe.SliceData(s))) - uintptr(unsafe.Pointer(unsafe.SliceData(other)))
	return len(s) > 0 && offset < uintptr(cap(other))*unsafe.Sizeof(s[0])
}

// flush does what is pending, except that a gray image may still stand for an RGB one.
func (l *layer) flush() error {
	if err := l.load(); err != nil {
		return err
	}
	v := &l.view
	colored := v.colored && v.scaling == nil
	if v.onlyCrops() {
		for i := range l.images {
			if l.images[i].Width > 0 {
				l.images[i] = l.images[i].View(v.locate(l.grid).part)
			}
		}
	} else {
		v.colored = v.colored && !colored
		l.rewrite(l.drawImage)
	}
	l.view, l.grid = viewOf(v.size(), colored), grid{}
	return nil
}

func (l *layer) drawImage(dst, src *Image) { l.renderer.drawImage(dst, src, &l.view, l.grid) }

// repaint does what is pending, and then changes each image.
func (l *layer) repaint(change func(dst, src *Image)) error {
	if err := l.flush(); err != nil {
		return err
	}
	l.rewrite(change)
	return nil
}

// settle leaves nothing pending and nothing borrowed, for code outside this package.
func (l *layer) settle() error {
	if err := l.flush(); err != nil || !l.view.colored && !l.borrowed {
		return err
	}
	l.rewrite(l.drawImage)
	l.view.colored = false
	return nil
}

// fillValue turns a step's fill into a value of the images.
func (l *layer) fillValue(fill float64) float32 {
	switch fill {
	case Black:
		return l.black
	case White:
		return l.white
	}
	return float32(fill * l.fillFactor)
}

// findExtremes loads images of measured values, and takes the darkest and the lightest of those for black and white.
func (l *layer) findExtremes(inverted bool) error {
	if err := l.load(); err != nil {
		return err
	}
	l.black, l.white = math.MaxFloat32, -math.MaxFloat32
	for i := range l.images {
		for y := range l.images[i].Height {
			for _, value := range pixel.Row[float32](&l.images[i], y) {
				if finite(float64(value)) {
					l.black, l.white = min(l.black, value), max(l.white, value)
				}
			}
		}
	}
	if inverted {
		l.black, l.white = l.white, l.black
	}
	return nil
}

// move adds a complete move's crop, padding, resize and flips to the view. It does a warp at once, unless that can be merged.
func (l *layer) move(m *Move) error {
	filter, fill := m.Filter, l.fillValue(m.Fill)
	if l.isMask {
		filter, fill = Nearest, 0
	}
	if m.bend != nil {
		return l.repaint(func(dst, src *Image) { l.warper.Bend(dst, src, m.bend, filter == Nearest, fill) })
	}
	if err := l.cut(m.Window, fill); err != nil {
		return err
	}
	flips, transposed, exact := m.orientation()
	if !exact {
		if err := checkSides(m.Window.Size()); err != nil {
			return err
		}
		if m.merges && filter == Bilinear {
			return l.merge(m.backward(0), fill)
		}
		back := m.backward(0.5)
		return l.warp(&kernel.Warp{Size: m.Size, X: back.X, Y: back.Y, Nearest: filter == Nearest, Fill: fill})
	}
	size := m.Size
	if transposed {
		size = swapped(size)
	}
	if err := l.resize(size, filter); err != nil {
		return err
	}
	l.view.orient(flips, transposed)
	return nil
}

// cut makes a window on the images the new images.
func (l *layer) cut(window image.Rectangle, fill float32) error {
	if err := checkPixels(window.Size(), l.maxPixels); err != nil || l.view.cut(window, fill) {
		return err
	}
	return l.reshape(window.Size(), func(dst, src *Image) { kernel.Frame(dst, src, window, fill) })
}

func (l *layer) warp(warp *kernel.Warp) error {
	return l.reshape(warp.Size, func(dst, src *Image) { l.warper.Apply(dst, src, warp) })
}

// reshape is repaint for a change that gives images of another size.
func (l *layer) reshape(size image.Point, change func(dst, src *Image)) error {
	if err := checkPixels(size, l.maxPixels); err != nil {
		return err
	}
	err := l.repaint(func(dst, src *Image) {
		if grayOrRGB(src.Channels) {
			change(dst, src)
		} else {
			l.channels.apply(dst, src, change)
		}
	})
	l.view = viewOf(size, l.view.colored)
	return err
}

func (l *layer) resize(size image.Point, filter Filter) error {
	old := l.view.size()
	if size == old {
		return nil
	}
	// The first pass gives the new width at the old height.
	across := image.Pt(size.X, old.Y)
	if err := cmp.Or(checkSides(old), checkSides(size), checkPixels(size, l.maxPixels), checkPixels(across, l.maxPixels)); err != nil {
		return err
	}
	if !l.view.onlyCrops() {
		if err := l.flush(); err != nil {
			return err
		}
	}
	l.view.resize(size, filter)
	return nil
}
