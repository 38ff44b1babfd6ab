package schema

import (
	"fmt"
	"slices"

	"github.com/tfshard/tfshard/internal/human"
	"github.com/tfshard/tfshard/proto"
)

// Schema names the features that hold the parts of a Sample. A part with no name is left out.
type Schema struct {
	Convention Convention

	Image, Label, Key, ClassName, Masks    string
	Boxes, BoxSlices, BoxClasses, BoxNames string
	// Raw and ClassOffset are as in Options.
	Raw         Raw
	ClassOffset int64

	boxForm boxForm
}

func get(example *proto.View, name string) proto.Value {
	if name == "" || name == None {
		return proto.Value{}
	}
	return example.Get(name)
}

// Read fills sample from an Example, and reuses its memory. The key is set even on an error.
func (s Schema) Read(example *proto.View, sample *Sample) error {
	*sample = Sample{
		Images:     get(example, s.Image).AppendBytes(sample.Images[:0]),
		Masks:      get(example, s.Masks).AppendBytes(sample.Masks[:0]),
		Boxes:      sample.Boxes[:0],
		BoxSlices:  get(example, s.BoxSlices).AppendInts(sample.BoxSlices[:0]),
		BoxClasses: get(example, s.BoxClasses).AppendInts(sample.BoxClasses[:0]),
		BoxNames:   get(example, s.BoxNames).AppendBytes(sample.BoxNames[:0]),
		scratch:    sample.scratch,
	}
	sample.Key, _ = get(example, s.Key).Bytes()
	sample.ClassName, _ = get(example, s.ClassName).Bytes()
	if s.Raw != (Raw{}) {
		if err := s.Raw.read(example, s.Image, sample); err != nil {
			return err
		}
	}
	if len(sample.Images) == 0 {
		return fmt.Errorf("feature %q holds no image", s.Image)
	}
	if err := s.readBoxes(example, sample); err != nil {
		return err
	}
	if err := s.readLabel(get(example, s.Label), sample); err != nil || s.ClassOffset == 0 {
		return err
	}
	return s.shiftClasses(sample)
}

func (s *Schema) readLabel(label proto.Value, sample *Sample) error {
	if text, ok := label.Bytes(); ok {
		sample.LabelKind, sample.Text = Text, text
	} else if class, ok := label.Int(); ok {
		sample.LabelKind, sample.Class = Class, class
	} else if label.Kind() != proto.Missing {
		return fmt.Errorf("feature %q has %s, and a label is one text or one integer: see --label-feature", s.Label, human.Count(label.Len(), label.Kind().String()+" value"))
	}
	return nil
}

func (s *Schema) shiftClasses(sample *Sample) (err error) {
	shift := func(class *int64) {
		if *class += s.ClassOffset; *class < 0 {
			err = fmt.Errorf("it has the class %d, which an offset of %d makes negative", *class-s.ClassOffset, s.ClassOffset)
		}
	}
	if sample.LabelKind == Class {
		shift(&sample.Class)
	}
	for i := range sample.BoxClasses {
		shift(&sample.BoxClasses[i])
	}
	return err
}

// HasUsualLabel reports whether the label is the convention's own, which is the one that a manifest's classes and charset describe.
func (s Schema) HasUsualLabel() bool { return s.Label == s.Convention.Schema().Label }

// maxNamedOffset bounds the nameless classes that an offset puts ahead of the named ones.
const maxNamedOffset = 1 << 20

// ShiftNames returns class names by the ids that Read gives, from those by the stored ids.
func (s Schema) ShiftNames(classes []string) []string {
	switch {
	case len(classes) == 0 || s.ClassOffset > maxNamedOffset || s.ClassOffset <= -int64(len(classes)):
		return nil
	case s.ClassOffset > 0:
		return slices.Concat(make([]string, s.ClassOffset), classes)
	}
	return classes[-s.ClassOffset:]
}
