// Package schema maps a sample to the features of an Example, and back.
//
// It knows the feature names of tfshard, captcha_trainer, TFDS, the ImageNet
// scripts, FSNS and the Object Detection API, and [Options] name any others.
// docs/migrate.md lists them.
package schema

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
)

const imageField = "image"

// Mapping turns Examples into samples of one spec, and back. It does not change,
// and is safe for concurrent use.
type Mapping struct {
	Spec sample.Spec

	convention  Convention
	key         string
	bindings    []binding // One for each field.
	classOffset int64
	unlabelled  string // The usual label feature, if the first record lacks it. No other record may then have it.
	noImage     error  // See NeedImage.
}

// binding says where one field is stored.
type binding struct {
	stored sample.Field // The field under the name of its feature.
	// features are those that load reads, if it reads more than stored.Name.
	features []string
	// load and store, if set, replace those of the field's kind.
	load  func(f *sample.Field, example *proto.View, value sample.Value, image *sample.Image) error
	store func(f *sample.Field, example *proto.Builder, value sample.Value, s *sample.Sample) error
}

func (b *binding) read(example *proto.View, value sample.Value, image *sample.Image) error {
	if b.load != nil {
		return b.load(&b.stored, example, value, image)
	}
	return value.Load(&b.stored, example)
}

// readClassName makes the convention's class label also read the class's name, if the convention stores one.
func (b *binding) readClassName(n names) {
	if b.stored.Kind != "class" || b.stored.Name != n.label || n.className == "" {
		return
	}
	b.features = []string{n.label, n.className}
	b.load = func(f *sample.Field, example *proto.View, value sample.Value, _ *sample.Image) error {
		err := value.Load(f, example)
		value.(*sample.Class).Name, _ = example.Get(n.className).Bytes()
		return err
	}
}

// For returns the mapping that writes samples under the convention, and reads them back.
func (c Convention) For(spec sample.Spec) (*Mapping, error) {
	if err := spec.Validate(); err != nil {
		return nil, err
	}
	switch {
	case !c.Writable():
		return nil, problem.Optionf("the schema %s can only be read", c)
	case c != Own && spec.Index(imageField) < 0:
		return nil, problem.Optionf("the schema %s is for images, and the samples have no field %q", c, imageField)
	case c != Own && spec[:spec.Index(imageField)].Index(sample.Boxes) >= 0: // Reading boxes needs the image's EXIF rotation.
		return nil, problem.Optionf("the schema %s needs the field %q to come before %q", c, imageField, sample.Boxes)
	case c == ImageNet && KindOfLabel(spec) != Class:
		return nil, problem.Optionf("the schema imagenet needs classes: add {source.Options.LabelKind=class}")
	}
	return c.bind(spec, c.names(), storedFrame), nil
}

// bind returns the mapping that stores each field under its own name, or under the one that the convention has for it.
func (c Convention) bind(spec sample.Spec, names names, frame frame) *Mapping {
	m := &Mapping{Spec: spec, convention: c, key: names.key}
	for _, f := range spec {
		b := binding{stored: f}
		switch {
		case f.Name == imageField:
			b.stored.Name = names.image
		case f.Name == sample.Label:
			b.stored.Name = cmp.Or(names.label, f.Name)
			b.readClassName(names)
		case f.Name == sample.Boxes && f.Kind == "objects" && names.corners != nil:
			boxes := cornerBoxes{names, frame}
			b.features, b.load, b.store = boxes.features(), boxes.load, boxes.store
		}
		if c == ObjectDetection {
			b.bindDetection()
		}
		m.bindings = append(m.bindings, b)
	}
	if !slices.ContainsFunc(spec, isImage) {
		m.noImage = problem.Errorf("%w: read the other features with {decode.Options.Features}", ErrNoImage)
	}
	return m
}

func isImage(f sample.Field) bool { return f.Kind == "image" }

// NeedImage returns an error that wraps ErrNoImage if the samples have no image.
func (m *Mapping) NeedImage() error { return m.noImage }

// Convention returns the family of the feature names.
func (m *Mapping) Convention() Convention { return m.convention }

// KeyFeature names the feature that holds a sample's key.
func (m *Mapping) KeyFeature() string { return m.key }

// Features names the features that the field at a position is read from, the main one first.
func (m *Mapping) Features(field int) []string {
	b := &m.bindings[field]
	features := slices.Clone(b.features)
	if features == nil {
		features = []string{b.stored.Name}
	}
	if b.stored.Kind == "objects" {
		features = append(features, b.stored.PartFeatures()...)
	}
	for _, column := range b.stored.Columns {
		features = append(features, column.Name)
	}
	return features
}

// Select returns a mapping of only some fields, which reads faster. It has its own copy of the spec, which keep may adjust.
func (m *Mapping) Select(keep func(*sample.Field) bool) *Mapping {
	some := *m
	some.Spec, some.bindings = nil, nil
	for i, f := range m.Spec.Clone() {
		if keep(&f) {
			some.Spec, some.bindings = append(some.Spec, f), append(some.bindings, m.bindings[i])
		}
	}
	return &some
}

// Read fills a sample from an Example, and reuses its memory. It sets the key
// even on an error, and leaves the values to a [sample.Checker].
func (m *Mapping) Read(example *proto.View, s *sample.Sample) error {
	s.Key, _ = example.Get(m.key).Bytes()
	m.Spec.Fit(s)
	image := sample.First[*sample.Image](s)
	for i, value := range s.Values {
		if err := m.bindings[i].read(example, value, image); err != nil {
			return err
		}
	}
	if m.unlabelled != "" && example.Get(m.unlabelled).Kind() != proto.Missing {
		return fmt.Errorf("it has a label in feature %q, and the first sample has none", m.unlabelled)
	}
	if m.classOffset != 0 {
		return m.shiftClasses(s)
	}
	return nil
}

// Write sets the features of a checked sample. The Example borrows from it.
func (m *Mapping) Write(example *proto.Builder, s *sample.Sample) error {
	if m.convention != Own {
		if err := m.convention.canHold(sample.First[*sample.Image](s)); err != nil {
			return err
		}
	}
	return m.write(example, s)
}

func (m *Mapping) write(example *proto.Builder, s *sample.Sample) (err error) {
	example.Bytes(m.key, s.Key)
	switch m.convention {
	case ImageNet:
		m.writeImageNet(example, s)
	case ObjectDetection:
		err = writeDetectionImage(example, s)
	}
	for i := 0; i < len(s.Values) && err == nil; i++ {
		if b := &m.bindings[i]; b.store != nil {
			err = b.store(&b.stored, example, s.Values[i], s)
		} else {
			err = s.Values[i].Store(&b.stored, example)
		}
	}
	return err
}

// canHold returns an error if the programs that read the convention could not decode the image.
func (c Convention) canHold(image *sample.Image) error {
	if image.Slices() != 1 {
		return errors.New("it is a volume, which only the schema tfshard can hold")
	}
	if format := headerOf(image).Format; format != codec.JPEG && format != codec.PNG {
		return problem.Errorf("its format is %s, and the schema %s holds JPEG and PNG: convert it with {Options.Transform=rgb}", format, c)
	}
	return nil
}

// headerOf describes an image as it is stored. A bad file is left for the check to report.
func headerOf(image *sample.Image) codec.Header {
	if image == nil || len(image.Files) == 0 {
		size, _ := image.Size()
		return codec.Header{Format: codec.PNG, Width: size.X, Height: size.Y, Orientation: 1}
	}
	header, _ := codec.ReadHeader(image.Files[0])
	return header
}
