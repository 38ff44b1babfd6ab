package schema

import (
	"cmp"
	"fmt"
	"slices"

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
	features := slices.Concat(c.corners, []string{c.boxClasses, c.boxNames})
	if c.detection {
		features = append(features, detectionParts...)
	}
	return slices.DeleteFunc(features, func(name string) bool { return name == "" })
}

func (c cornerBoxes) load(f *sample.Field, example *proto.View, value sample.Value, image *sample.Image) (err error) {
	objects := value.(*sample.Objects)
	objects.Reset(f)
	if err := cmp.Or(c.loadCorners(example, objects), objects.LoadParts(f, example)); err != nil || len(objects.Boxes) == 0 {
		objects.Classes.IDs = objects.Classes.IDs[:0] // The ImageNet scripts repeat the image's class for boxes that they leave out.
		return err
	}
	if err = c.loadClasses(example, objects); err == nil && c.detection {
		err = loadDetectionParts(f, example, objects)
	}
	if err == nil {
		objects.BeforeEXIF, err = c.frame.turnsBoxes(example, headerOf(image))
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
	for i := range boxes {
		left, top, right, bottom := numbers[i], numbers[boxes+i], numbers[2*boxes+i], numbers[3*boxes+i]
		if len(c.corners) == 1 {
			top, left, bottom, right = numbers[4*i], numbers[4*i+1], numbers[4*i+2], numbers[4*i+3]
		}
		objects.Boxes = append(objects.Boxes, sample.Box{X: left, Y: top, Width: right - left, Height: bottom - top})
	}
	return nil
}

// checkRows returns an error unless each of the named features is empty or has so many values for each box.
func checkRows(example *proto.View, each, boxes int, names ...string) error {
	for _, name := range names {
		if n := example.Get(name).Len(); name != "" && n != 0 && n != each*boxes && (name != imageNetBoxClasses || n < boxes) {
			count := "one"
			if each != 1 {
				count = fmt.Sprint(each)
			}
			return fmt.Errorf("feature %q has %d values, and needs %s for each of the %d boxes", name, n, count, boxes)
		}
	}
	return nil
}

func (c cornerBoxes) loadClasses(example *proto.View, objects *sample.Objects) error {
	boxes, classes := len(objects.Boxes), &objects.Classes
	if len(classes.IDs) == 0 { // tfshard writes its own feature under every convention.
		classes.IDs = example.Get(c.boxClasses).AppendInts(classes.IDs)
		classes.IDs = classes.IDs[:min(boxes, len(classes.IDs))]
	}
	if len(classes.IDs) > 0 && c.boxNames != "" {
		classes.Names = example.Get(c.boxNames).AppendBytes(classes.Names)
	}
	return checkRows(example, 1, boxes, c.boxClasses, c.boxNames)
}

func (c cornerBoxes) store(f *sample.Field, example *proto.Builder, value sample.Value, s *sample.Sample) error {
	objects, image := value.(*sample.Objects), sample.First[*sample.Image](s)
	if turn, err := image.Turn(); err == nil && !turn.IsIdentity() {
		stored := new(sample.Objects)
		stored.Reset(f)
		stored.Merge(objects)
		stored.Move(turn.Inverse())
		objects = stored
	}
	lists := make([][]float32, len(c.corners))
	for _, b := range objects.Boxes {
		corners := [4]float32{b.X, b.Y, min(b.X+b.Width, 1), min(b.Y+b.Height, 1)}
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
	if c.detection {
		return c.storeDetectionParts(f, example, objects, image)
	}
	return objects.StoreParts(f, example)
}
