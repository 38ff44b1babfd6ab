package extract

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tfshard/tfshard/inspect/internal/input"
	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/schema"
)

// table gathers the rows, since the columns are known only after the last sample.
type table struct {
	rows                []*row
	labelKind           string // Of the label's field, if a sample has one.
	features            []*feature
	byName              map[string]*feature
	classes, boxClasses classNames
	charset             []string
	plainBytes          bool // The files are no images.
	hasBoxes            bool
	hasVolumes          bool
}

// row is a sample. Its name is its one path, or the folder of its slices.
type row struct {
	key, name, split string
	label            string // A text, or the digits of a class id.
	paths            []string
	boxes            [][]byte  // By slice.
	boxClasses       [][]int64 // By slice.
	values           map[*feature][]string
	coco             *cocoImage // Nil unless it has objects or captions.
	partners         []partner  // Until they are written.
}

// feature is a further field, which becomes a column.
type feature struct {
	sample.Field
	stored proto.Kind
	single bool // Each sample has one value, or lacks the feature.
	unfit  bool // No column can hold it, so it is left out.
}

// add returns the sample's new row, which lacks its name and paths.
func (t *table) add(s *input.Sample, split string) (*row, error) {
	image, objects := sample.First[*sample.Image](&s.Sample), sample.First[*sample.Objects](&s.Sample)
	depth, labelKind := image.Slices(), schema.KindOfLabel(s.Spec)
	r := &row{key: string(s.Key), split: splits.Fit(split), boxes: make([][]byte, depth), boxClasses: make([][]int64, depth), values: map[*feature][]string{}}
	for field, value := range s.Spec.With(&s.Sample) {
		t.hasVolumes = t.hasVolumes || field.Stack || depth > 1
		switch flat, isFlat := value.(sample.Flat); {
		case value == objects:
			t.addObjects(r, field, objects)
		case field.Name == sample.Label && labelKind != schema.NoLabel:
			if err := t.addLabel(r, field, flat); err != nil {
				return nil, err
			}
		case isFlat && value != image:
			t.addFeature(r, field, flat.List(), s.View.Get(field.Name).Kind() == proto.Missing)
		}
	}
	return r, nil
}

func (t *table) addLabel(r *row, field *sample.Field, label sample.Flat) error {
	switch r.label = strings.Join(spell(label.List(), nil), ""); {
	case label.List().Len() == 0:
		return nil
	case unfitForCell(r.label):
		return errors.New("its label holds NUL or CRLF, which a table cannot keep")
	case t.labelKind != "" && t.labelKind != field.Kind:
		return fmt.Errorf("its kind of label is %s, and an earlier sample's is %s", field.Kind, t.labelKind)
	}
	if classified, ok := label.(sample.Classified); ok {
		t.classes.add(field, classified)
	}
	t.labelKind, t.charset = field.Kind, field.Charset
	return nil
}

func (t *table) addObjects(r *row, field *sample.Field, objects *sample.Objects) {
	for i, box := range objects.Boxes {
		for _, number := range [...]float32{box.X, box.Y, box.Width, box.Height} {
			r.boxes[box.Slice] = append(append(r.boxes[box.Slice], formatFloat(number)...), ' ')
		}
		if ids := objects.Classes.IDs; len(ids) > 0 {
			r.boxClasses[box.Slice] = append(r.boxClasses[box.Slice], ids[i])
		}
	}
	t.boxClasses.add(field, objects)
	t.hasBoxes = t.hasBoxes || len(objects.Boxes) > 0 || !field.Optional
}

func (t *table) addFeature(r *row, field *sample.Field, list sample.List, missing bool) {
	f := t.byName[field.Name]
	if f == nil {
		f = &feature{Field: *field, stored: list.Kind, single: field.Count == 1 || field.Kind == "class", unfit: isFormula(field.Name)}
		if _, classified := field.New().(sample.Classified); !classified {
			f.Classes = nil // No check keeps plain numbers within them.
		}
		t.features, t.byName[f.Name] = append(t.features, f), f
	}
	f.single = f.single || missing
	if f.unfit = f.unfit || len(list.Bytes) > 1 || len(list.Bytes) == 1 && unfitForCell(string(list.Bytes[0])); !f.unfit {
		r.values[f] = spell(list, f.Classes)
	}
}

// spell gives each value as a table holds it. Ids that have a class get its name.
func spell(list sample.List, classes []string) (values []string) {
	for _, text := range list.Bytes {
		values = append(values, string(text))
	}
	for _, x := range list.Floats {
		values = append(values, formatFloat(x))
	}
	for _, n := range list.Ints {
		if len(classes) > 0 {
			values = append(values, classes[n])
		} else {
			values = append(values, strconv.FormatInt(n, 10))
		}
	}
	return values
}

func unfitForCell(text string) bool {
	return !utf8.ValidString(text) || strings.Contains(text, "\x00") || strings.Contains(text, "\r\n")
}

func formatFloat(x float32) string { return strconv.FormatFloat(float64(x), 'g', -1, 32) }
