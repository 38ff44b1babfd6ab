package transform

import (
	"errors"
	"fmt"
	"image"
	"math/rand/v2"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/kernel"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// Image is a grid of pixels with interleaved channels: one for gray, three for
// RGB. Row y starts at y·Stride in whichever of its Uint8, Uint16 and Float32
// slices is not empty.
type Image = pixel.Image

// A Sample is what a step works on. A step may change the images in place or
// replace them, but not change their number. Their memory is reused by the next
// built-in step, so a step that wants an image for longer must copy it.
type Sample struct {
	// Slices holds one image, or those slices of a volume that are not blank, all
	// of one size and kind. Samples are float32 ahead of a window step and after
	// unit or normalize, and otherwise 8-bit. Built-in steps take 16-bit samples
	// as float32.
	Slices []Image
	// Masks is empty, or holds for each slice a one-channel float32 image of the
	// same size, or the zero Image if the slice has no boxes. A step that moves
	// pixels must move these alike.
	Masks []Image
	// Boxes is empty unless [Options.Boxes] is set. Here they are in pixels of the
	// slices, and a step that moves pixels must move them too.
	Boxes []Box
	// Rand is the source of all random choices. Draw once for all slices.
	Rand *rand.Rand

	view     view   // What is still to be done to the slices and masks.
	grid     grid   // Where the slices lie in the image that the view starts from.
	encoded  bool   // There are no slices yet.
	borrowed bool   // The slices are a Job's Stored, which is read only.
	inverted []bool // For each slice, whether its file shows low values as white.
	*workspace
}

// A workspace is the memory in which samples are worked on, one after another.
type workspace struct {
	maxPixels     int
	slices, masks stack
	renderer      renderer
	blurrer       kernel.Blurrer
	toner         kernel.Toner
	warper        kernel.Warper
}

// errNotDecoded makes the worker decode the sample and start the step again.
var errNotDecoded = errors.New("the sample is not decoded")

// A stack is the memory behind a list of images: two banks, written in turn.
type stack struct {
	banks [2][]Image
	turn  int
}

// rewrite replaces each image that has pixels by what change makes of it.
func (k *stack) rewrite(images []Image, change func(dst, src *Image)) {
	k.turn ^= 1
	k.banks[k.turn] = extend(k.banks[k.turn], len(images))
	for i := range images {
		if dst := &k.banks[k.turn][i]; images[i].Width > 0 {
			change(dst, &images[i])
			images[i] = *dst
		}
	}
}

// extend returns s with at least n elements. The old ones keep their memory.
func extend[T any](s []T, n int) []T { return append(s, make([]T, max(n-len(s), 0))...) }

// repaint carries out what is pending, and then changes each slice. Masks stay as they are.
func (s *Sample) repaint(change func(dst, src *Image)) error {
	if err := s.flush(); err != nil {
		return err
	}
	s.slices.rewrite(s.Slices, change)
	s.borrowed = false
	return nil
}

// reshape is repaint for a change that moves pixels. It gives images of the
// given size, and is applied to the masks and boxes as well.
func (s *Sample) reshape(size image.Point, to move, change func(dst, src *Image, mask bool)) error {
	if err := checkPixels(size, s.maxPixels); err != nil {
		return err
	}
	if err := s.repaint(func(dst, src *Image) { change(dst, src, false) }); err != nil {
		return err
	}
	s.masks.rewrite(s.Masks, func(dst, src *Image) { change(dst, src, true) })
	s.moveBoxes(size, to)
	s.view = viewOf(size, s.view.colored)
	return nil
}

func checkPixels(size image.Point, limit int) error {
	if size.Y > 0 && size.X > limit/size.Y {
		return fmt.Errorf("it needs an image of %dx%d pixels, over the limit of %d", size.X, size.Y, limit)
	}
	return nil
}

// checkSides is for steps whose working memory grows with a side, however thin the image.
func checkSides(size image.Point) error {
	if max(size.X, size.Y) > kernel.MaxSide {
		return fmt.Errorf("it needs an image of %dx%d pixels, but a side may have at most %d", size.X, size.Y, kernel.MaxSide)
	}
	return nil
}

// flush carries out what is pending, except that a gray slice may still stand for an RGB one.
func (s *Sample) flush() error {
	if s.encoded {
		return errNotDecoded
	}
	v, mask := &s.view, s.view.forMask()
	s.render(&s.slices, s.Slices, v, s.grid)
	s.render(&s.masks, s.Masks, &mask, grid{})
	s.moveBoxes(v.size(), v.move)
	s.borrowed = s.borrowed && v.onlyCrops()
	s.view, s.grid = viewOf(v.size(), v.colored && v.scaling == nil), grid{}
	return nil
}

func (s *Sample) render(k *stack, images []Image, v *view, g grid) {
	if !v.onlyCrops() {
		flat := *v
		flat.colored = v.colored && v.scaling != nil
		k.rewrite(images, func(dst, src *Image) { s.renderer.drawImage(dst, src, &flat, g) })
		return
	}
	for i := range images {
		if images[i].Width > 0 {
			images[i] = images[i].View(v.locate(g).part)
		}
	}
}

// settle leaves nothing pending and nothing borrowed, for code outside this package.
func (s *Sample) settle() error {
	if err := s.flush(); err != nil || !s.view.colored && !s.borrowed {
		return err
	}
	s.slices.rewrite(s.Slices, func(dst, src *Image) { s.renderer.drawImage(dst, src, &s.view, grid{}) })
	s.view.colored, s.borrowed = false, false
	return nil
}

// adopt takes over a sample from code outside this package, trusting nothing.
func (s *Sample) adopt() error {
	if s.workspace == nil {
		s.workspace = &workspace{maxPixels: codec.DefaultMaxPixels}
	}
	if len(s.Slices) == 0 || len(s.Masks) != 0 && len(s.Masks) != len(s.Slices) {
		return fmt.Errorf("the sample has %d slices and %d masks", len(s.Slices), len(s.Masks))
	}
	first := &s.Slices[0]
	for i := range s.Slices {
		m := &s.Slices[i]
		if !wellFormed(m) || m.Bounds() != first.Bounds() || m.Channels != first.Channels || isBytes(m) != isBytes(first) {
			return fmt.Errorf("slice %d is not a whole gray or RGB image of the sample's size and kind", i)
		}
	}
	for i := range s.Masks {
		m := &s.Masks[i]
		if m.Width != 0 && (!wellFormed(m) || m.Bounds() != first.Bounds() || m.Channels != 1 || len(m.Float32) == 0) {
			return fmt.Errorf("mask %d is not a one-channel float32 image of its slice's size", i)
		}
	}
	if !isBytes(first) {
		s.widen()
	}
	s.view, s.grid = viewOf(first.Bounds().Max, false), grid{}
	return nil
}

func isBytes(m *Image) bool { return len(m.Uint8) > 0 }

// wellFormed reports whether exactly one of an image's slices has samples, and enough of them.
func wellFormed(m *Image) bool {
	have := max(len(m.Uint8), len(m.Uint16), len(m.Float32))
	return have == len(m.Uint8)+len(m.Uint16)+len(m.Float32) && (m.Channels == 1 || m.Channels == 3) &&
		m.Width > 0 && m.Height > 0 && m.Width <= have/m.Channels && m.Stride >= m.Width*m.Channels &&
		m.Height-1 <= (have-m.Width*m.Channels)/m.Stride
}

// widen makes all slices float32, with the values that they have.
func (s *Sample) widen() {
	for i := range s.Slices {
		if len(s.Slices[i].Float32) == 0 {
			s.slices.rewrite(s.Slices, toFloats)
			return
		}
	}
}

func toFloats(dst, src *Image) {
	pixel.Reset[float32](dst, src.Width, src.Height, src.Channels)
	for y := range src.Height {
		switch row := pixel.Row[float32](dst, y); {
		case isBytes(src):
			convertRow(row, src.Row(y))
		case len(src.Uint16) > 0:
			convertRow(row, pixel.Row[uint16](src, y))
		default:
			copy(row, pixel.Row[float32](src, y))
		}
	}
}

func convertRow[T pixel.Integer](dst []float32, src []T) {
	for i, v := range src[:len(dst)] {
		dst[i] = float32(v)
	}
}
