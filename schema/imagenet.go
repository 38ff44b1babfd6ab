package schema

import (
	"slices"

	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
)

// writeImageNet sets the features that the ImageNet scripts add. The boxes' are replaced if the sample has any.
func (m *Mapping) writeImageNet(example *proto.Builder, s *sample.Sample) {
	header := headerOf(sample.First[*sample.Image](s))
	writeSize(example, header)
	example.Bytes("image/format", []byte(header.Format.String()))
	example.Bytes("image/colorspace", []byte("RGB")) // The scripts say so of every image, since readers decode to it.
	example.Ints("image/channels", 3)

	label := m.Spec.Index(sample.Label)
	class, boxes := s.Values[label].(*sample.Class), 0
	name := class.Name
	if classes := m.Spec[label].Classes; class.ID >= 0 && class.ID < int64(len(classes)) {
		name = []byte(classes[class.ID])
	}
	example.Bytes(synsetFeature, name)
	example.Bytes("image/class/text", name)
	for _, feature := range cornerFeatures {
		example.Floats(feature)
	}
	if objects, ok := m.Spec.Get(s, sample.Boxes).(*sample.Objects); ok {
		boxes = len(objects.Boxes)
	}
	example.Ints(imageNetBoxClasses, slices.Repeat([]int64{class.ID}, boxes)...)
}
