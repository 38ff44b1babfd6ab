package schema

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
)

// cornerBoxes stores objects as TensorFlow's conventions do: by their corners, in
// fractions of the image, and usually with its EXIF rotation ignored.
type cornerBoxes struct {
	names
	frame frame
}

func (c cornerBoxes) features() []string {
	return slices.DeleteFunc(slices.Concat(c.corners, []string{c.boxClasses, c.boxNames, c.boxMasks}), func(name string) bool { return name == "" })
}

func (c cornerBoxes) load(f *sample.Field, example *proto.View, value sample.Value, image *sample.Image) error {
	objects := value.(*sample.Objects)
	if err := cmp.Or(c.loadCorners(example, objects), objects.LoadColumns(f, example)); err != nil || len(objects.Boxes) == 0 {
		objects.Classes.IDs = objects.Classes.IDs[:0] // The ImageNet scripts repeat the image's class for boxes that they leave out.
		return err
	}
	if err := c.loadClassesAndMasks(example, objects); err != nil {
		return err
	}
	header := headerOf(image)
	turn, err := c.frame.turnsBoxes(example, header)
	for i := 0; i < len(objects.Boxes) && turn; i++ {
		// Swapped corners stay as they are, for the check to report.
		if b := &objects.Boxes[i]; b.Width > 0 && b.Height > 0 {
			left, top := header.Upright(b.X, b.Y)
			right, bottom := header.Upright(b.X+b.Width, b.Y+b.Height)
			*b = sample.Box{X: min(left, right), Y: min(top, bottom), Width: max(left-right, right-left), Height: max(top-bottom, bottom-top)}
		}
	}
	for i := range objects.Masks {
		turnMask(&objects.Masks[i], header)
	}
	return err
}

func (c cornerBoxes) loadCorners(example *proto.View, objects *sample.Objects) error {
	var few [256]float32
	numbers, first := few[:0], example.Get(c.corners[0])
	boxes := first.Len() / (4 / len(c.corners))
	for _, name := range c.corners {
		value := example.Get(name)
		if numbers = value.AppendFloats(numbers); value.Len() != first.Len() || value.Len() > 0 && value.Kind() != proto.Float {
			return fmt.Errorf("feature %q has %d %s values, and needs a float for each of the %d boxes", name, value.Len(), value.Kind(), boxes)
		}
	}
	if len(numbers) != 4*boxes {
		return fmt.Errorf("feature %q has %d numbers, and a box needs four", c.corners[0], len(numbers))
	}
	objects.Boxes = objects.Boxes[:0]
	for i := range boxes {
		left, top, right, bottom := numbers[i], numbers[boxes+i], numbers[2*boxes+i], numbers[3*boxes+i]
		if len(c.corners) == 1 {
			top, left, bottom, right = numbers[4*i], numbers[4*i+1], numbers[4*i+2], numbers[4*i+3]
		}
		objects.Boxes = append(objects.Boxes, sample.Box{X: left, Y: top, Width: right - left, Height: bottom - top})
	}
	return nil
}

func (c cornerBoxes) loadClassesAndMasks(example *proto.View, objects *sample.Objects) error {
	boxes, classes := len(objects.Boxes), &objects.Classes
	for _, name := range [...]string{c.boxClasses, c.boxNames, c.boxMasks} {
		if n := example.Get(name).Len(); name != "" && n != 0 && n != boxes && (name != imageNetBoxClasses || n < boxes) {
			return fmt.Errorf("feature %q has %d values, and needs one for each of the %d boxes", name, n, boxes)
		}
	}
	if len(classes.IDs) == 0 { // tfshard writes its own feature under every convention.
		classes.IDs = example.Get(c.boxClasses).AppendInts(classes.IDs)
		classes.IDs = classes.IDs[:min(boxes, len(classes.IDs))]
	}
	if len(classes.IDs) > 0 && c.boxNames != "" {
		classes.Names = example.Get(c.boxNames).AppendBytes(classes.Names)
	}
	if masks := example.Get(c.boxMasks); c.boxMasks != "" && masks.Kind() == proto.Bytes {
		objects.Masks = pixel.Resize(objects.Masks, masks.Len())
		for i, file := range masks.AppendBytes(nil) {
			objects.Masks[i].Reset(file)
		}
	}
	return nil
}

func (c cornerBoxes) store(f *sample.Field, example *proto.Builder, value sample.Value, s *sample.Sample) error {
	objects, header := value.(*sample.Objects), headerOf(sample.First[*sample.Image](s))
	lists := make([][]float32, len(c.corners))
	for _, b := range objects.Boxes {
		left, top := header.Stored(b.X, b.Y)
		right, bottom := header.Stored(min(b.X+b.Width, 1), min(b.Y+b.Height, 1))
		corners := [4]float32{min(left, right), min(top, bottom), max(left, right), max(top, bottom)}
		if len(lists) == 1 {
			lists[0] = append(lists[0], corners[1], corners[0], corners[3], corners[2])
			continue
		}
		for i, corner := range corners {
			lists[i] = append(lists[i], corner)
		}
	}
	for i, name := range c.corners {
		example.Floats(name, lists[i]...)
	}
	return objects.StoreColumns(f, example)
}
