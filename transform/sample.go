package transform

import (
	"errors"
	"fmt"
	"image"
	"math/rand/v2"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
	"github.com/tfshard/tfshard/sample"
)

// Image is a grid of pixels with interleaved channels: one for gray, three for
// RGB. Row y starts at y·Stride in whichever of its Uint8, Uint16 and Float32
// slices is not empty.
type Image = pixel.Image

// A Box marks a part of the upright image.
type Box = sample.Box

// A Sample is what a step works on. A step may change the images in place or
// replace them, but not change their number. Their memory is reused by the next
// built-in step, so a step that wants an image for longer must copy it.
//
// A step that moves pixels should call [Sample.Move]. If it moves them by itself,
// it must move Masks and Boxes alike.
type Sample struct {
	// Slices holds one image, or those slices of a volume that are not blank, all
	// of one size and kind. Samples are float32 ahead of a window step and after
	// unit or normalize, and otherwise 8-bit. Built-in steps take 16-bit samples
	// as float32.
	Slices []Image
	// Masks is empty, or holds for each slice a one-channel float32 image of the
	// same size, or the zero Image if the slice has no boxes.
	Masks []Image
	// Boxes are in pixels of the slices here. To remove one, mark it Gone.
	Boxes []Box
	// Rand is the source of all random choices. Draw once for all slices.
	Rand *rand.Rand

	// Built-in steps use only the fields below. expose copies them to the ones above for a user's step, and adopt copies them back.
	image, masks layer
	movers       []sample.Mover
	boxes        *[]Box  // In fractions of the image. They belong to one of the movers.
	looseBoxes   boxList // Boxes that came from Job.Boxes, not from a sample's field.
	inverted     []bool  // For each slice, whether its file shows low values as white.
	patch        patch
	*workspace
}

// boxList moves boxes, and keeps those that are gone.
type boxList []Box

func (l *boxList) Move(m sample.Map) {
	for i := range *l {
		(*l)[i].Move(m)
	}
}

func (s *Sample) prepare(maxPixels int) {
	s.workspace = &workspace{maxPixels: maxPixels}
	s.image, s.masks = layer{workspace: s.workspace, white: White, fillFactor: 1}, layer{workspace: s.workspace, isMask: true}
}

// followBoxes copies boxes into looseBoxes, which then move with the image.
func (s *Sample) followBoxes(boxes []Box) {
	s.looseBoxes = append(s.looseBoxes[:0], boxes...)
	s.boxes, s.movers = (*[]Box)(&s.looseBoxes), append(s.movers, &s.looseBoxes)
}

func (s *Sample) hasMasks() bool { return s.masks.source != nil || len(s.masks.images) > 0 }

// Move moves the slices, and with them the masks, the boxes and every other field that lies on them.
func (s *Sample) Move(m Move) error {
	return (&builtin{move: func(image.Point, *rand.Rand) Move { return m }}).Apply(s)
}

// expose does all that is pending, and sets the exported fields.
func (s *Sample) expose() error {
	if err := errors.Join(s.settlePatch(), s.image.settle(), s.masks.settle()); err != nil {
		return err
	}
	s.Slices, s.Masks, s.Boxes = s.image.images, s.masks.images, s.Boxes[:0]
	if s.boxes != nil {
		size := s.image.view.size()
		for _, b := range *s.boxes {
			b.X, b.Width, b.Y, b.Height = b.X*float32(size.X), b.Width*float32(size.X), b.Y*float32(size.Y), b.Height*float32(size.Y)
			s.Boxes = append(s.Boxes, b)
		}
	}
	return nil
}

// adopt checks the exported fields, and makes them the sample's state.
func (s *Sample) adopt() error {
	if s.workspace == nil {
		s.prepare(codec.DefaultMaxPixels)
		s.followBoxes(s.Boxes)
	}
	if err := s.checkImages(); err != nil {
		return err
	}
	size := s.Slices[0].Bounds().Max
	s.image.take(s.Slices, size)
	s.masks.take(s.Masks, size)
	if !isBytes(&s.Slices[0]) {
		s.image.widen()
	}
	if s.boxes == nil {
		return nil
	}
	if len(s.Boxes) != len(*s.boxes) {
		return fmt.Errorf("the sample has %d boxes in place of %d; mark a box Gone to remove it", len(s.Boxes), len(*s.boxes))
	}
	// This map leads from pixels to fractions, and cuts the boxes to the image.
	copy(*s.boxes, s.Boxes)
	(*boxList)(s.boxes).Move(sample.Map{X: [3]float64{1, 0}, Y: [3]float64{0, 1}, From: image.Pt(1, 1), To: size})
	for _, mover := range s.movers {
		if objects, ok := mover.(*sample.Objects); ok {
			objects.Prune()
		}
	}
	return nil
}

func (s *Sample) checkImages() error {
	if len(s.Slices) == 0 || len(s.Masks) != 0 && len(s.Masks) != len(s.Slices) {
		return fmt.Errorf("the sample has %d slices and %d masks", len(s.Slices), len(s.Masks))
	}
	first := &s.Slices[0]
	for i := range s.Slices {
		m := &s.Slices[i]
		if !wellFormed(m) || m.Bounds() != first.Bounds() || m.Channels != first.Channels || isBytes(m) != isBytes(first) {
			return fmt.Errorf("slice %d is not a whole image of the sample's size and kind", i)
		}
	}
	for i := range s.Masks {
		m := &s.Masks[i]
		if m.Width != 0 && (!wellFormed(m) || m.Bounds() != first.Bounds() || m.Channels != 1 || len(m.Float32) == 0) {
			return fmt.Errorf("mask %d is not a one-channel float32 image of its slice's size", i)
		}
	}
	return nil
}

// runStep runs a step of a plan, which expects it to give the form want.
func (s *Sample) runStep(step Step, want Form) error {
	if b, ok := step.(*builtin); ok {
		return b.run(s)
	}
	return s.applyOwn(step, want)
}

// applyOwn runs a user's step, which must give the form that the plan expects.
func (s *Sample) applyOwn(step Step, want Form) error {
	if err := s.expose(); err != nil {
		return err
	}
	slices, masks := len(s.Slices), len(s.Masks)
	if err := step.Apply(s); err != nil {
		return err
	}
	moved := s.image.view.size() // Differs from the size of the slices if the step resized them by itself.
	if err := s.adopt(); err != nil {
		return err
	}
	switch first := &s.image.images[0]; {
	case len(s.Slices) != slices || len(s.Masks) != masks:
		return errors.New("a step must keep the number of slices and masks")
	case !want.describes(first):
		return fmt.Errorf("it gave %+v in place of %+v; a step that changes the channels or the type must say so in a Result method",
			Form{first.Bounds().Max, first.Channels, !isBytes(first)}, want)
	case moved != first.Bounds().Max && s.hasHiddenFields():
		return errors.New("it changed the image's size, which the sample's other fields cannot follow; use Sample.Move")
	}
	return nil
}

// hasHiddenFields reports whether something lies on the image that the exported fields do not show.
func (s *Sample) hasHiddenFields() bool {
	if len(s.movers) != 1 {
		return len(s.movers) > 1
	}
	objects, ok := s.movers[0].(*sample.Objects)
	return s.boxes == nil || ok && len(objects.Outlines)+len(objects.Keypoints) > 0
}

func isBytes(m *Image) bool { return len(m.Uint8) > 0 }

func grayOrRGB(channels int) bool { return channels == 1 || channels == 3 }

// wellFormed reports whether exactly one of an image's slices has samples, and enough of them.
func wellFormed(m *Image) bool {
	have := max(len(m.Uint8), len(m.Uint16), len(m.Float32))
	return have == len(m.Uint8)+len(m.Uint16)+len(m.Float32) && m.Channels > 0 &&
		m.Width > 0 && m.Height > 0 && m.Width <= have/m.Channels && m.Stride >= m.Width*m.Channels &&
		m.Height-1 <= (have-m.Width*m.Channels)/m.Stride
}
