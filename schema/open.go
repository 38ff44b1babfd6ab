package schema

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
)

// ErrNoImage means that an Example has no feature that is known to hold an image.
var ErrNoImage = errors.New("no image feature")

// None is the value of Options.Label or Options.Key that leaves that part out.
const None = "-"

// Options name what cannot be detected. The zero value detects everything.
type Options struct {
	// Image, Label and Key name features. "-" leaves out the label or the key.
	Image, Label, Key string
	// Raw is set where the image is an array of pixels and not a file.
	Raw Raw
	// ClassOffset is added to every class id, those of boxes included.
	ClassOffset int64
	// BoxFrame is "stored" or "upright": whether another writer's boxes were drawn
	// before or after an image's EXIF rotation. By default the recorded size must tell.
	BoxFrame string
}

// Open returns the mapping of a data set, from its description, which may be nil,
// and its first record. Records with no image are not an error: see [Mapping.NeedImage].
func (o Options) Open(d *Description, first *proto.View) (*Mapping, error) {
	for _, name := range []string{o.Image, o.Label, o.Key} {
		if name != "" && name != None && !has(first, name) {
			return nil, problem.Optionf("there is no feature %q%s", name, among(first))
		}
	}
	if o.BoxFrame != "" && frame(o.BoxFrame) != storedFrame && frame(o.BoxFrame) != uprightFrame {
		return nil, problem.Optionf("{Options.BoxFrame} takes stored or upright")
	}
	d = cmp.Or(d, &Description{})
	spec := d.Spec()
	if err := spec.Validate(); err != nil {
		return nil, problem.Data.Wrap(fmt.Errorf("the manifest's fields: %w", err))
	}
	var m *Mapping
	if c := Convention(d.Schema); spec != nil {
		m = c.bind(spec, c.names(), storedFrame)
		if firstRelease := d.Fields == nil; firstRelease && d.Transform != "" {
			m.dropEmptyBoxes()
		}
	} else {
		m = o.detect(d, first)
	}
	m.key = cmp.Or(o.Key, m.key)
	if o.Image != "" || o.Raw != (Raw{}) {
		m.setImage(cmp.Or(o.Image, m.feature(imageField), m.convention.names().image), o.Raw)
	}
	var err error
	switch {
	case o.Label == None:
		m.remove(sample.Label, "")
	case o.Label != "":
		err = m.setLabel(o.Label, d, first)
	case spec == nil:
		err = m.detectLabel(d, first)
	}
	if err != nil {
		return nil, err
	}
	m.setClassOffset(o.ClassOffset)
	return m, nil
}

// OpenWithAnyLabel is Open for a program that can do without the label. If the options name none and
// the record's cannot be used, as when it is a number to regress on, the mapping has no label.
func (o Options) OpenWithAnyLabel(d *Description, first *proto.View) (*Mapping, error) {
	m, err := o.Open(d, first)
	if err != nil && o.Label == "" {
		o.Label = None
		return o.Open(d, first)
	}
	return m, err
}

// feature names the feature of a field, if there is one.
func (m *Mapping) feature(field string) string {
	if i := m.Spec.Index(field); i >= 0 {
		return m.bindings[i].stored.Name
	}
	return ""
}

// remove drops the named field, and any field that is read from the named feature.
func (m *Mapping) remove(field, feature string) {
	for i := len(m.Spec) - 1; i >= 0; i-- {
		if m.Spec[i].Name == field || m.bindings[i].stored.Name == feature {
			m.Spec, m.bindings = slices.Delete(m.Spec, i, i+1), slices.Delete(m.bindings, i, i+1)
		}
	}
}

// set inserts a field that is read from a feature, and removes any field with the same name or feature.
func (m *Mapping) set(at int, f sample.Field, feature string) *binding {
	m.remove(f.Name, feature)
	at = min(at, len(m.Spec))
	m.Spec = slices.Insert(m.Spec, at, f)
	f.Name = feature
	m.bindings = slices.Insert(m.bindings, at, binding{stored: f})
	return &m.bindings[at]
}

func (m *Mapping) setImage(feature string, raw Raw) {
	b := m.set(0, sample.Field{Name: imageField, Kind: "image"}, feature)
	m.noImage = nil
	if raw != (Raw{}) {
		b.load = raw.load
	}
}

// setLabel makes a feature the label: a text or a class, as it is in the first record.
func (m *Mapping) setLabel(feature string, d *Description, first *proto.View) error {
	f, value := sample.Field{Name: sample.Label, Kind: "class"}, first.Get(feature)
	if _, isText := value.Bytes(); isText {
		f.Kind = "text"
	} else if _, isClass := value.Int(); !isClass {
		return problem.Errorf("feature %q has %s, and a label is one text or one integer: see {Options.Label}",
			feature, human.Count(value.Len(), value.Kind().String()+" value"))
	}
	names := m.convention.names()
	if feature == names.label {
		d.addNames(&f, sample.Label)
	} else {
		d.addNames(&f, feature)
	}
	// TFDS marks a sample with no label by -1. The feature itself must still be there.
	f.Optional = f.Kind == "class" && (d.TFDS || len(f.Classes) == 0)
	b := m.set(1, f, feature)
	b.stored.Optional = false
	b.readClassName(names)
	return nil
}

// dropEmptyBoxes leaves out the boxes that the first release stored although a crop had removed them.
func (m *Mapping) dropEmptyBoxes() {
	i := m.Spec.Index(sample.Boxes)
	if i < 0 {
		return
	}
	b := m.bindings[i]
	m.bindings[i].load = func(_ *sample.Field, example *proto.View, value sample.Value, image *sample.Image) error {
		objects, err := value.(*sample.Objects), b.read(example, value, image)
		if n := len(objects.Classes.IDs); err != nil || n > 0 && n != len(objects.Boxes) {
			return err
		}
		for j, box := range objects.Boxes {
			objects.Boxes[j].Gone = box.Width <= 0 || box.Height <= 0
		}
		objects.Prune()
		return nil
	}
}
