package schema

import (
	"slices"

	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
)

// names are the features of one convention. An empty name stands for none.
type names struct {
	image, label, className, key string
	// corners holds the boxes: four features of xmin, ymin, xmax and ymax, or one
	// with ymin, xmin, ymax and xmax for each box. It is nil for tfshard's own form.
	corners                        []string
	boxClasses, boxNames, boxMasks string
	others                         []string // Written for the convention's readers, and never read.
}

func (c Convention) names() names {
	n := names{image: "image", label: "label", key: "key"}
	if c == ImageNet || c == FSNS || c == ObjectDetection {
		n = names{image: "image/encoded", key: "image/filename"}
	}
	switch c {
	case ImageNet:
		n.label, n.className, n.corners, n.boxClasses = "image/class/label", "image/class/text", cornerFeatures[:], imageNetBoxClasses
		n.others = []string{widthFeature, heightFeature, "image/format", "image/colorspace", "image/channels", "image/class/synset", n.className, n.boxClasses}
	case FSNS:
		n.label = "image/text"
	case ObjectDetection:
		n.corners, n.boxClasses, n.boxNames, n.boxMasks = cornerFeatures[:], "image/object/class/label", "image/object/class/text", "image/object/mask"
	case TFDS:
		n.corners, n.boxClasses = []string{"objects/bbox"}, "objects/label"
	case CaptchaTrainer:
		n.image = "input"
	}
	return n
}

// boxes names a feature that records with boxes have.
func (n names) boxes() string {
	if n.corners == nil {
		return boxesField
	}
	return n.corners[0]
}

const imageNetBoxClasses = "image/object/bbox/label"

func (n names) loadNamedClass(f *sample.Field, example *proto.View, value sample.Value, _ *sample.Image) error {
	err := value.Load(f, example)
	value.(*sample.Class).Name, _ = example.Get(n.className).Bytes()
	return err
}

// writeImageNet sets the features that the ImageNet scripts add. The boxes' are replaced if the sample has any.
func (m *Mapping) writeImageNet(example *proto.Builder, s *sample.Sample) {
	header := headerOf(sample.First[*sample.Image](s))
	width, height := header.StoredSize()
	example.Ints(widthFeature, int64(width))
	example.Ints(heightFeature, int64(height))
	example.Bytes("image/format", []byte(header.Format.String()))
	example.Bytes("image/colorspace", []byte("RGB")) // The scripts say so of every image, since readers decode to it.
	example.Ints("image/channels", 3)

	label := m.Spec.Index(sample.Label)
	class, boxes := s.Values[label].(*sample.Class), 0
	name := class.Name
	if classes := m.Spec[label].Classes; class.ID >= 0 && class.ID < int64(len(classes)) {
		name = []byte(classes[class.ID])
	}
	example.Bytes("image/class/synset", name)
	example.Bytes("image/class/text", name)
	for _, feature := range cornerFeatures {
		example.Floats(feature)
	}
	if objects, ok := m.Spec.Get(s, boxesField).(*sample.Objects); ok {
		boxes = len(objects.Boxes)
	}
	example.Ints(imageNetBoxClasses, slices.Repeat([]int64{class.ID}, boxes)...)
}
