package schema

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tfshard/tfshard/internal/human"
	"github.com/tfshard/tfshard/proto"
)

// ErrNoImage means that an Example has no feature that is known to hold an image.
var ErrNoImage = errors.New("no image feature")

// Schema names the features that hold the parts of a Sample.
type Schema struct {
	Image, Label, Key, Boxes, BoxSlices string
}

// Default is how tfshard names its own features.
func Default() Schema {
	return Schema{Image: "image", Label: "label", Key: "key", Boxes: "boxes", BoxSlices: "box_slices"}
}

// Detect returns the Schema of an Example.
func Detect(example *proto.View) (Schema, error) {
	if schema := Default(); example.Get(schema.Image).Kind() == proto.Bytes {
		return schema, nil
	}
	var names []string
	for name := range example.All() {
		names = append(names, string(name))
	}
	if len(names) == 0 {
		return Schema{}, fmt.Errorf("%w: the record has no features", ErrNoImage)
	}
	slices.Sort(names)
	return Schema{}, fmt.Errorf("%w among %s", ErrNoImage, human.List(names))
}

// Read fills sample from an Example, and reuses its slices. The key is set even on an error.
func (s Schema) Read(example *proto.View, sample *Sample) error {
	*sample = Sample{
		Images:    example.Get(s.Image).AppendBytes(sample.Images[:0]),
		Boxes:     example.Get(s.Boxes).AppendFloats(sample.Boxes[:0]),
		BoxSlices: example.Get(s.BoxSlices).AppendInts(sample.BoxSlices[:0]),
	}
	sample.Key, _ = example.Get(s.Key).Bytes()
	if len(sample.Images) == 0 {
		return fmt.Errorf("feature %q holds no image", s.Image)
	}
	if len(sample.Boxes)%4 != 0 {
		return fmt.Errorf("feature %q has %d numbers, and a box needs four", s.Boxes, len(sample.Boxes))
	}
	if n := len(sample.BoxSlices); n != 0 && 4*n != len(sample.Boxes) {
		return fmt.Errorf("feature %q has %d numbers, and needs one for each box", s.BoxSlices, n)
	}
	return s.readLabel(example.Get(s.Label), sample)
}

func (s Schema) readLabel(label proto.Value, sample *Sample) error {
	if text, ok := label.Bytes(); ok {
		sample.LabelKind, sample.Text = Text, text
	} else if class, ok := label.Int(); ok {
		sample.LabelKind, sample.Class = Class, class
	} else if label.Kind() != proto.Missing {
		return fmt.Errorf("feature %q has %s, and a label is one text or one integer", s.Label, human.Count(label.Len(), label.Kind().String()+" value"))
	}
	return nil
}

// Write sets a sample's features in an Example.
func (s Schema) Write(example *proto.Builder, sample *Sample) {
	example.Bytes(s.Image, sample.Images...)
	example.Bytes(s.Key, sample.Key)
	switch sample.LabelKind {
	case Text:
		example.Bytes(s.Label, sample.Text)
	case Class:
		example.Ints(s.Label, sample.Class)
	}
	if len(sample.Boxes) > 0 {
		example.Floats(s.Boxes, sample.Boxes...)
	}
	if len(sample.BoxSlices) > 0 {
		example.Ints(s.BoxSlices, sample.BoxSlices...)
	}
}
