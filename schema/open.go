package schema

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tfshard/tfshard/internal/human"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
)

// ErrNoImage means that an Example has no feature that is known to hold an image.
var ErrNoImage = errors.New("no image feature")

// None stands for the name of a label or key that is to be left out.
const None = "-"

// Options say what detection cannot find. The zero value leaves all to it.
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
// and its first record. It does not insist on an image: see [Mapping.NeedImage].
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
	var m *Mapping
	if spec, c := d.Spec(), Convention(d.Schema); spec == nil {
		m = o.detect(d, first)
	} else if err := spec.Validate(); err != nil {
		return nil, problem.Data.Wrap(fmt.Errorf("the manifest's fields: %w", err))
	} else if m = c.bind(spec, c.names(), storedFrame); d.Fields == nil && d.Transform != "" {
		m.dropEmptyBoxes()
	}
	m.key = cmp.Or(o.Key, m.key)
	if o.Image != "" || o.Raw != (Raw{}) {
		m.setImage(cmp.Or(o.Image, m.feature(imageField), m.convention.names().image), o.Raw)
	}
	if o.Label != "" {
		if err := m.setLabel(o.Label, d, first); err != nil {
			return nil, err
		}
	}
	m.setClassOffset(o.ClassOffset)
	return m, m.labelFault(first)
}

// labelFault reports a usual label that detection could not use. Records with no image may have any.
func (m *Mapping) labelFault(first *proto.View) error {
	if m.noImage == nil && m.unlabelled != "" && has(first, m.unlabelled) {
		return notALabel(m.unlabelled, first)
	} else if m.noImage != nil {
		m.unlabelled = ""
	}
	return nil
}

func notALabel(feature string, first *proto.View) error {
	value := first.Get(feature)
	return problem.Errorf("feature %q has %s, and a label is one text or one integer: see {Options.Label}",
		feature, human.Count(value.Len(), value.Kind().String()+" value"))
}

// feature names the feature of a field, if there is one.
func (m *Mapping) feature(field string) string {
	if i := m.Spec.Index(field); i >= 0 {
		return m.bindings[i].stored.Name
	}
	return ""
}

// remove drops the field of a name, and any other that is read from a feature.
func (m *Mapping) remove(field, feature string) {
	for i := len(m.Spec) - 1; i >= 0; i-- {
		if m.Spec[i].Name == field || m.bindings[i].stored.Name == feature {
			m.Spec, m.bindings = slices.Delete(m.Spec, i, i+1), slices.Delete(m.bindings, i, i+1)
		}
	}
}

// set puts a field at a position or else at the end, in place of any that has its name or its feature.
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
	if m.noImage = nil; raw != (Raw{}) {
		b.load = raw.load
	}
}

func (m *Mapping) setLabel(feature string, d *Description, first *proto.View) error {
	names, f := m.convention.names(), sample.Field{Name: sample.Label, Kind: "class"}
	if _, isText := first.Get(feature).Bytes(); feature == None || feature == "" {
		m.remove(sample.Label, "")
		return nil
	} else if isText {
		f.Kind = "text"
	} else if _, isClass := first.Get(feature).Int(); !isClass {
		return notALabel(feature, first)
	}
	if d.name(&f, feature); feature == names.label {
		d.name(&f, sample.Label)
	}
	f.Optional = f.Kind == "class" && (d.TFDS || len(f.Classes) == 0) // TFDS marks a sample with no label by -1.
	b := m.set(1, f, feature)
	if b.stored.Optional = false; f.Kind == "class" && feature == names.label && names.className != "" {
		b.features, b.load = []string{feature, names.className}, names.loadNamedClass
	}
	return nil
}

// dropEmptyBoxes leaves out the boxes that the first release stored although a crop had removed them.
func (m *Mapping) dropEmptyBoxes() {
	i := m.Spec.Index(boxesField)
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
