package extract

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tfshard/tfshard/inspect"
	"github.com/tfshard/tfshard/internal/splits"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/source"
)

// table gathers the rows, since which columns they need shows only at the end.
type table struct {
	rows                []*row
	labelKind           schema.LabelKind
	features            []feature
	classes, boxClasses classes
	leftOut             map[string]bool
	plainBytes          string // The feature that holds the files, if they are no images.
	hasBoxes            bool
	hasVolumes          bool
}

// row is a sample. Its name is its one path, or the folder of its slices.
type row struct {
	key, name, split, text string
	class                  int64
	paths, boxes           []string  // By slice.
	boxClasses             [][]int64 // By slice.
	values                 [][]string
}

// feature is one that a table was the source of, and can be again.
type feature struct {
	name    string
	kind    source.Type
	classes []string
}

var own = schema.Default()

func newTable(manifest *shard.Manifest) *table {
	t := &table{classes: classes{}, boxClasses: classes{}, leftOut: map[string]bool{}, hasVolumes: manifest.Features[own.BoxSlices] != ""}
	names := schema.Convention(manifest.Schema).Schema()
	if manifest.Features[names.Image] == "" && manifest.Features[source.BytesFeature] != "" {
		t.plainBytes, names.Image = source.BytesFeature, source.BytesFeature
	}
	ofSample := names.Kinds(schema.Class)
	for _, name := range slices.Sorted(maps.Keys(manifest.Features)) {
		kind := map[string]source.Type{"bytes": source.Text, "float": source.Float, "int64": source.Int}[manifest.Features[name]]
		if manifest.FeatureClasses[name] != nil {
			kind = source.Class
		}
		if ofSample[name] == proto.Missing && name != own.BoxSlices && name != own.BoxClasses && !isFormula(name) {
			t.features = append(t.features, feature{name, kind, manifest.FeatureClasses[name]})
		}
	}
	return t
}

// add returns the sample's new row, which lacks its name and paths.
func (t *table) add(s *inspect.Sample, split string) (*row, error) {
	if len(t.rows) > 0 && s.LabelKind != t.labelKind {
		return nil, fmt.Errorf("its kind of label is %s, and the first sample's is %s", s.LabelKind, t.labelKind)
	}
	r := &row{key: string(s.Key), split: splits.Fit(split), text: string(s.Text), class: s.Class}
	for _, f := range t.features {
		r.values = append(r.values, f.read(s))
	}
	if slices.ContainsFunc(append(slices.Concat(r.values...), r.text), unfitForCell) {
		return nil, errors.New("it has text that is not UTF-8, or holds NUL or CRLF, which a table cannot keep: use cat --full")
	}
	if err := r.setBoxes(s); err != nil {
		return nil, err
	}
	if s.LabelKind == schema.Class {
		t.classes.add(s.Class, s.ClassName)
	}
	for i, class := range s.BoxClasses {
		t.boxClasses.add(class, s.BoxName(i))
	}
	t.rows, t.labelKind = append(t.rows, r), s.LabelKind
	t.hasBoxes, t.hasVolumes = t.hasBoxes || len(s.Boxes) > 0, t.hasVolumes || len(s.Images) > 1
	for name := range s.View.All() {
		if !t.leftOut[string(name)] && !t.keeps(string(name), &s.Schema) {
			t.leftOut[string(name)] = true
		}
	}
	return r, nil
}

func unfitForCell(text string) bool {
	return !utf8.ValidString(text) || strings.Contains(text, "\x00") || strings.Contains(text, "\r\n")
}

func (t *table) keeps(name string, s *schema.Schema) bool {
	return slices.Contains([]string{s.Image, s.Label, s.Key, s.ClassName, s.BoxSlices, s.BoxClasses, s.BoxNames}, name) ||
		slices.Contains(s.BoxFeatures(), name) || slices.ContainsFunc(t.features, func(f feature) bool { return f.name == name })
}

func (r *row) setBoxes(s *inspect.Sample) error {
	r.boxes, r.boxClasses = make([]string, len(s.Images)), make([][]int64, len(s.Images))
	for i, number := range s.Boxes {
		slice := int64(0)
		if len(s.BoxSlices) > 0 {
			slice = s.BoxSlices[i/4]
		}
		if slice < 0 || slice >= int64(len(r.boxes)) {
			return fmt.Errorf("box %d lies on slice %d, which is missing", i/4, slice)
		}
		if r.boxes[slice] += " " + formatFloat(number); i%4 == 0 && len(s.BoxClasses) > 0 {
			r.boxClasses[slice] = append(r.boxClasses[slice], s.BoxClasses[i/4])
		}
	}
	return nil
}

func formatFloat(x float32) string { return strconv.FormatFloat(float64(x), 'g', -1, 32) }

// read returns nil only where the sample lacks the feature.
func (f feature) read(s *inspect.Sample) (values []string) {
	value := s.View.Get(f.name)
	if value.Kind() != proto.Missing {
		values = []string{}
	}
	for _, text := range value.AppendBytes(nil) {
		values = append(values, string(text))
	}
	for _, x := range value.AppendFloats(nil) {
		values = append(values, formatFloat(x))
	}
	for _, n := range value.AppendInts(nil) {
		if n >= 0 && n < int64(len(f.classes)) {
			values = append(values, f.classes[n])
		} else {
			values = append(values, strconv.FormatInt(n, 10))
		}
	}
	return values
}
