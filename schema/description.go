package schema

import (
	"maps"
	"slices"

	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
)

// Description is what a manifest says of its records. docs/format.md specifies it.
type Description struct {
	// Features gives each feature's type: bytes, float or int64.
	Features map[string]string `json:"features,omitempty"`
	// Fields is the spec without its class names and charset. The first release did not write it.
	Fields sample.Spec `json:"fields,omitempty"`
	// Classes are the class names by id, where labels are classes.
	Classes []string `json:"classes,omitempty"`
	// FeatureClasses are the class names by id of each further feature that holds class ids.
	FeatureClasses map[string][]string `json:"feature_classes,omitempty"`
	// Charset is the characters in the order of their ids, where labels are text.
	Charset []string `json:"charset,omitempty"`
	// Schema names the Convention of the features, unless it is tfshard's own.
	Schema string `json:"schema,omitempty"`
	// Transform is the pipeline that the stored images went through.
	Transform string `json:"transform,omitempty"`

	// TFDS is set where this was read from TensorFlow Datasets' dataset_info.json.
	TFDS bool `json:"-"`
}

// Describe returns the description of the records that the mapping writes, without a Transform.
func (m *Mapping) Describe() Description {
	d := Description{Fields: m.Spec.Clone(), Features: m.features(), Schema: string(m.convention)}
	for f := range d.Fields.All() {
		if f.ClassFeature() == sample.Label {
			d.Classes, d.Charset = f.Classes, f.Charset
		} else if len(f.Classes) > 0 {
			if d.FeatureClasses == nil {
				d.FeatureClasses = map[string][]string{}
			}
			d.FeatureClasses[f.ClassFeature()] = f.Classes
		}
		f.Classes, f.Charset, f.Encoder = nil, nil, nil
	}
	return d
}

// features finds the type of each feature by writing a sample of empty values.
func (m *Mapping) features() map[string]string {
	var empty sample.Sample
	var example proto.Builder
	var view proto.View
	all := *m
	all.bindings = slices.Clone(m.bindings)
	for i := range all.bindings {
		all.bindings[i].stored.Optional = false
	}
	m.Spec.Fit(&empty)
	for f, value := range m.Spec.With(&empty) {
		if objects, ok := value.(*sample.Objects); ok && f.Stack {
			objects.Boxes = make([]sample.Box, 1)
		}
	}
	_ = all.write(&example, &empty) // A value that cannot be written only goes unlisted.
	_ = view.Parse(example.Append(nil))
	types := map[string]string{}
	for name, value := range view.All() {
		types[string(name)] = value.Kind().String()
	}
	return types
}

// Spec returns the fields with their class names and charset. It is nil for another writer's set.
func (d *Description) Spec() sample.Spec {
	spec := d.Fields.Clone()
	if spec == nil {
		spec = d.fieldsOfFeatures()
	}
	for f := range spec.All() {
		d.addNames(f, f.ClassFeature())
	}
	return spec
}

// addNames gives a field the class names or the charset that are recorded for a feature.
func (d *Description) addNames(f *sample.Field, feature string) {
	switch {
	case feature != sample.Label:
		f.Classes = d.FeatureClasses[feature]
	case f.Kind == "text":
		f.Charset = d.Charset
	default:
		f.Classes = d.Classes
	}
}

// fieldsOfFeatures gives a set of the first release its spec. A column becomes
// an optional list, since nothing tells how many values it has.
func (d *Description) fieldsOfFeatures() (spec sample.Spec) {
	names, left := Convention(d.Schema).names(), maps.Clone(d.Features)
	take := func(feature string, f sample.Field) {
		if left[feature] != "" {
			spec = append(spec, f)
		}
		delete(left, feature)
	}
	stack := left["box_slices"] != ""
	take(names.image, sample.Field{Name: imageField, Kind: "image", Stack: stack})
	take(names.label, sample.Field{Name: sample.Label, Kind: map[string]string{"bytes": "text", "int64": "class"}[left[names.label]]})
	take(names.boxes(), sample.Field{Name: sample.Boxes, Kind: "objects", Stack: stack})
	for _, feature := range slices.Concat(names.corners, names.others, []string{names.key, "box_slices", "box_classes"}) {
		delete(left, feature)
	}
	for _, feature := range slices.Sorted(maps.Keys(left)) {
		kind := map[string]string{"bytes": "bytes", "float": "floats", "int64": "ints"}[left[feature]]
		if len(d.FeatureClasses[feature]) > 0 {
			kind = "classes"
		}
		take(feature, sample.Field{Name: feature, Kind: kind, Optional: true})
	}
	return spec
}
