package sample

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
)

// The names of the fields that have a usual meaning. A batch has these without being asked.
const (
	Label        = "label"        // What a model learns to predict: a class or a text.
	Boxes        = "boxes"        // Objects.
	BoxIDs       = "box_ids"      // A column of Boxes: each object's id in its source.
	BoxAreas     = "box_areas"    // A column of Boxes: each object's area as its source states it.
	Segmentation = "segmentation" // A mask.
	TargetImage  = "target"       // A target.
	Captions     = "captions"     // Texts.
	ImageID      = "image_id"     // The image's id in its source: one integer, or a text.
	Group        = "group"        // A text that names what must stay in one split, such as a patient.
)

// Spec lists the fields that all samples of a data set have. Its first image is
// the one that a pipeline transforms, and all annotations lie on that image.
type Spec []Field

// Field describes one part of every sample. Its JSON form leaves out the class
// names and the charset, which have members of their own in a manifest.
type Field struct {
	Name string `json:"name"`
	// Kind is image, mask, target, objects, class, classes, text, texts, ints, floats,
	// bytes, or a kind that was added with [Register].
	Kind string `json:"kind"`

	// Count is the length of every list, where zero allows any. For a target it is the number of channels.
	Count int `json:"count,omitempty"`
	// Optional lets a sample lack the value: its list is empty, or its class is -1.
	Optional bool `json:"optional,omitempty"`
	// Stack marks the images of a volume, and objects that lie on its slices.
	Stack bool `json:"stack,omitempty"`
	// Wide marks a mask or a target of 16 bits, and Float a target of floats.
	Wide  bool `json:"wide,omitempty"`
	Float bool `json:"float,omitempty"`
	// Ignore is the id of a mask's pixels that have no class. Nil means 255.
	Ignore *int `json:"ignore,omitempty"`

	// Ignorable marks objects that may be ignored, and Outlines those that may have outlines.
	Ignorable bool `json:"ignorable,omitempty"`
	Outlines  bool `json:"outlines,omitempty"`
	// Keypoints names the points that each object has.
	Keypoints []string `json:"keypoints,omitempty"`
	// Mirror gives, for each point, the one that it becomes in a mirror. If it is nil,
	// points are paired by their names, as left_eye is with right_eye.
	Mirror []int `json:"mirror,omitempty"`
	// Skeleton lists the pairs of points that a drawing joins, counted from 0.
	Skeleton [][2]int `json:"skeleton,omitempty"`
	// Columns are lists with Count values, or else one, for each of the field's objects.
	Columns Spec `json:"columns,omitempty"`

	// Classes names the class ids, with "" for those that objects do not use. Without it any id from 0 is allowed.
	Classes []string `json:"-"`
	// Charset lists the characters of a text by id. Without it any text is allowed.
	Charset []string `json:"-"`
	// Encoder, if set, numbers a text in place of Charset.
	Encoder label.Encoder `json:"-"`
}

// Validate returns an error if a name is missing or repeated, or a kind is unknown.
func (s Spec) Validate() error {
	seen := map[string]bool{"key": true}
	for f := range s.All() {
		switch {
		case f.Name == "" || !utf8.ValidString(f.Name):
			return problem.Optionf("a field needs a name in UTF-8, and has %q", f.Name)
		case seen[f.Name]:
			return problem.Optionf("the name %q is taken by another field, or by the sample's key", f.Name)
		case kinds[f.Kind] == nil:
			return problem.Optionf("field %q has the kind %q, and the known kinds are %s", f.Name, f.Kind, human.List(slices.Sorted(maps.Keys(kinds))))
		case f.Count < 0:
			return problem.Optionf("field %q has a negative count", f.Name)
		}
		seen[f.Name] = true
	}
	for f := range s.All() {
		if err := cmp.Or(f.validateColumns(seen), f.validateKeypoints(), f.validatePixels()); err != nil {
			return err
		}
	}
	return nil
}

// All yields each field, followed by its columns.
func (s Spec) All() iter.Seq[*Field] {
	return func(yield func(*Field) bool) {
		for f := range s.With(&Sample{}) {
			if !yield(f) {
				return
			}
		}
	}
}

// With is All with each field's value in a sample, or nil where the sample has none.
func (s Spec) With(sample *Sample) iter.Seq2[*Field, Value] {
	at := func(values []Value, i int) Value {
		if i < len(values) {
			return values[i]
		}
		return nil
	}
	return func(yield func(*Field, Value) bool) {
		for i := range s {
			if !yield(&s[i], at(sample.Values, i)) {
				return
			}
			var columns []Value
			if objects, ok := at(sample.Values, i).(*Objects); ok && objects != nil {
				columns = objects.Columns
			}
			for j := range s[i].Columns {
				if !yield(&s[i].Columns[j], at(columns, j)) {
					return
				}
			}
		}
	}
}

// Index returns the position of the named field, or -1.
func (s Spec) Index(name string) int {
	return slices.IndexFunc(s, func(f Field) bool { return f.Name == name })
}

// Get returns a sample's value of the named field or column, or nil.
func (s Spec) Get(sample *Sample, name string) Value {
	for f, value := range s.With(sample) {
		if f.Name == name {
			return value
		}
	}
	return nil
}

// Clone returns a copy whose fields and columns can be changed.
func (s Spec) Clone() Spec {
	s = slices.Clone(s)
	for i := range s {
		s[i].Columns = s[i].Columns.Clone()
	}
	return s
}

// Fit gives a sample a value of the right kind for each field, and keeps those
// that it has. The spec must be valid.
func (s Spec) Fit(sample *Sample) { sample.Values = s.fit(sample.Values) }

func (s Spec) fit(values []Value) []Value {
	if len(values) != len(s) {
		values = make([]Value, len(s))
	}
	for i := range s {
		if values[i] == nil || values[i].Kind() != s[i].Kind {
			values[i] = s[i].New()
		}
		if objects, ok := values[i].(*Objects); ok {
			objects.Columns = s[i].Columns.fit(objects.Columns)
		}
	}
	return values
}

// New returns an empty value of the field's kind, or nil if the kind is unknown.
func (f *Field) New() Value {
	if kinds[f.Kind] == nil {
		return nil
	}
	return kinds[f.Kind]()
}

// GroupOf returns a sample's Group, or "" if it has none.
func (s Spec) GroupOf(sample *Sample) string {
	if group, ok := s.Get(sample, Group).(*Text); ok {
		return string(group.Value)
	}
	return ""
}
