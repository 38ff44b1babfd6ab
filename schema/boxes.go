package schema

import (
	"fmt"
	"slices"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/proto"
)

// boxForm is how a convention lays out boxes. All are in fractions of the image.
type boxForm uint8

const (
	sizedRows   boxForm = iota // One feature of x, y, width and height, on the upright image.
	cornerRows                 // One feature of ymin, xmin, ymax and xmax.
	cornerLists                // The four cornerFeatures.
)

var cornerFeatures = [4]string{"image/object/bbox/xmin", "image/object/bbox/ymin", "image/object/bbox/xmax", "image/object/bbox/ymax"}

const widthFeature, heightFeature = "image/width", "image/height"

func (s *Schema) readBoxes(example *proto.View, sample *Sample) (err error) {
	if s.boxForm == cornerLists {
		err = readCornerLists(example, sample)
	} else if sample.Boxes = get(example, s.Boxes).AppendFloats(sample.Boxes); len(sample.Boxes)%4 != 0 {
		err = fmt.Errorf("feature %q has %d numbers, and a box needs four", s.Boxes, len(sample.Boxes))
	}
	if err != nil {
		return err
	}
	boxes := len(sample.Boxes) / 4
	if s.Convention == ImageNet || boxes == 0 {
		// The ImageNet scripts may repeat the image's class for boxes that they leave out.
		sample.BoxClasses, sample.BoxNames = sample.BoxClasses[:min(boxes, len(sample.BoxClasses))], sample.BoxNames[:0]
	}
	names := [...]string{s.BoxSlices, s.BoxClasses, s.BoxNames}
	for i, n := range [...]int{len(sample.BoxSlices), len(sample.BoxClasses), len(sample.BoxNames)} {
		if n != 0 && n != boxes {
			return fmt.Errorf("feature %q has %d values, and needs one for each of the %d boxes", names[i], n, boxes)
		}
	}
	if s.boxForm != sizedRows && boxes > 0 {
		s.sizeBoxes(example, sample)
	}
	return nil
}

func readCornerLists(example *proto.View, sample *Sample) error {
	count, memory := example.Get(cornerFeatures[0]).Len(), sample.memory()
	sample.Boxes = slices.Grow(sample.Boxes, 4*count)[:4*count]
	for corner, name := range cornerFeatures {
		if memory.floats = example.Get(name).AppendFloats(memory.floats[:0]); len(memory.floats) != count {
			sample.Boxes = sample.Boxes[:0]
			return fmt.Errorf("feature %q has %d floats, and needs one for each of the %d boxes", name, len(memory.floats), count)
		}
		for i, value := range memory.floats {
			sample.Boxes[4*i+corner] = value
		}
	}
	return nil
}

// sizeBoxes turns corners into the form that a Sample has.
func (s *Schema) sizeBoxes(example *proto.View, sample *Sample) {
	header, err := codec.ReadHeader(sample.Images[0]) // A bad image is for the decoder to report.
	turn := err == nil && header.Orientation > 1 && onStoredFrame(example, header, sample)
	for box := range slices.Chunk(sample.Boxes, 4) {
		left, top, right, bottom := box[0], box[1], box[2], box[3]
		if s.boxForm == cornerRows {
			left, top, right, bottom = top, left, bottom, right
		}
		if turn {
			left, top = header.Upright(left, top)
			right, bottom = header.Upright(right, bottom)
		}
		box[0], box[1], box[2], box[3] = min(left, right), min(top, bottom), max(left-right, right-left), max(top-bottom, bottom-top)
	}
}

// onStoredFrame tells whether boxes were drawn on an image with its EXIF rotation
// ignored. That is how TensorFlow sees it, so it holds unless the recorded size is the upright one alone.
func onStoredFrame(example *proto.View, header codec.Header, sample *Sample) bool {
	width, hasWidth := example.Get(widthFeature).Int()
	height, hasHeight := example.Get(heightFeature).Int()
	storedWidth, storedHeight := header.StoredSize()
	upright := width == int64(header.Width) && height == int64(header.Height)
	stored := width == int64(storedWidth) && height == int64(storedHeight)
	switch {
	case !hasWidth || !hasHeight:
		sample.doubt = "the record gives no width and height"
	case upright && stored:
		sample.doubt = "the recorded width and height fit it either way"
	case !upright && !stored:
		sample.doubt = "the recorded width and height fit it neither way"
	}
	return stored || !upright
}

// CheckFrame returns an error if another writer's record has boxes and an EXIF
// rotation, and does not tell on which frame the boxes lie. Read then takes them
// as TensorFlow does, to lie on the image as it is stored.
func (s *Sample) CheckFrame() error {
	if s.doubt == "" {
		return nil
	}
	return fmt.Errorf("its image has an EXIF rotation, and %s, so its boxes may lie on the stored or the upright image: "+
		"they are read as on the stored one, which is what TensorFlow shows", s.doubt)
}

// BoxFeatures names the features that hold the boxes' numbers.
func (s Schema) BoxFeatures() []string {
	if s.boxForm == cornerLists {
		return slices.Clone(cornerFeatures[:])
	}
	return []string{s.Boxes}
}

// HasBoxes reports whether the data that an Example comes from has boxes, even if this one has none.
func (s Schema) HasBoxes(example *proto.View) bool {
	return s.Convention == ObjectDetection || get(example, s.Boxes).Kind() == proto.Float
}

// storedCorners appends xmin, ymin, xmax and ymax for each box, on the image as TensorFlow decodes it.
func storedCorners(dst, boxes []float32, header codec.Header) []float32 {
	inside := func(fraction float32) float32 { return min(max(fraction, 0), 1) }
	for box := range slices.Chunk(boxes, 4) {
		left, top := header.Stored(inside(box[0]), inside(box[1]))
		right, bottom := header.Stored(inside(box[0]+box[2]), inside(box[1]+box[3]))
		dst = append(dst, min(left, right), min(top, bottom), max(left, right), max(top, bottom))
	}
	return dst
}
