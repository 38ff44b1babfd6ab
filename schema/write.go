package schema

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/proto"
)

// Check returns an error if the programs that read the convention could not use the sample.
func (s Schema) Check(sample *Sample) error {
	if s.Convention == Own {
		return nil
	}
	if len(sample.Images) != 1 {
		return errors.New("it is a volume, which only the schema tfshard can hold")
	}
	if format := codec.Sniff(sample.Images[0]); format != codec.JPEG && format != codec.PNG {
		return fmt.Errorf("its format is %s, and the schema %s holds JPEG and PNG: convert it with --transform rgb", format, s.Convention)
	}
	return nil
}

// Kinds returns the kind of each feature that Write sets for every sample.
func (s Schema) Kinds(label LabelKind) map[string]proto.Kind {
	var example proto.Builder
	var view proto.View
	s.Write(&example, &Sample{Images: [][]byte{nil}, LabelKind: label})
	_ = view.Parse(example.Append(nil)) // A Builder writes sound Examples.
	kinds := map[string]proto.Kind{}
	for name, value := range view.All() {
		kinds[string(name)] = value.Kind()
	}
	return kinds
}

// Write sets the features of a sample that passes Check. It writes the conventions Own, ImageNet and TFDS.
// A sample with no boxes gets an empty list, so that any one record shows that its set has them.
func (s Schema) Write(example *proto.Builder, sample *Sample) {
	example.Bytes(s.Image, sample.Images...)
	example.Bytes(s.Key, sample.Key)
	switch sample.LabelKind {
	case Text:
		example.Bytes(s.Label, sample.Text)
	case Class:
		example.Ints(s.Label, sample.Class)
	}
	switch s.Convention {
	case ImageNet:
		s.writeImageNet(example, sample)
	case TFDS:
		s.writeTFDSBoxes(example, sample)
	default:
		if s.Boxes != "" {
			example.Floats(s.Boxes, sample.Boxes...)
		}
		if len(sample.BoxSlices) > 0 {
			example.Ints(s.BoxSlices, sample.BoxSlices...)
		}
		if len(sample.BoxClasses) > 0 {
			example.Ints(s.BoxClasses, sample.BoxClasses...)
		}
	}
}

func (s *Schema) writeImageNet(example *proto.Builder, sample *Sample) {
	header, _ := codec.ReadHeader(sample.Images[0])
	width, height := header.StoredSize()
	example.Ints(widthFeature, int64(width))
	example.Ints(heightFeature, int64(height))
	example.Bytes("image/format", []byte(header.Format.String()))
	example.Bytes("image/colorspace", []byte("RGB")) // The scripts say so of every image, since readers decode to it.
	example.Ints("image/channels", 3)
	example.Bytes("image/class/synset", sample.ClassName)
	example.Bytes(s.ClassName, sample.ClassName)

	corners := storedCorners(nil, sample.Boxes, header)
	for corner, name := range cornerFeatures {
		var values []float32
		for box := range slices.Chunk(corners, 4) {
			values = append(values, box[corner])
		}
		example.Floats(name, values...)
	}
	example.Ints(s.BoxClasses, slices.Repeat([]int64{sample.Class}, len(corners)/4)...)
}

func (s *Schema) writeTFDSBoxes(example *proto.Builder, sample *Sample) {
	if s.Boxes == "" {
		return
	}
	header, _ := codec.ReadHeader(sample.Images[0])
	corners := storedCorners(nil, sample.Boxes, header)
	for box := range slices.Chunk(corners, 4) {
		box[0], box[1], box[2], box[3] = box[1], box[0], box[3], box[2]
	}
	example.Floats(s.Boxes, corners...)
}
