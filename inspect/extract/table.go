package extract

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tfshard/tfshard/inspect/internal/input"
	"github.com/tfshard/tfshard/internal/splits"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
)

// table gathers the rows, since which columns they need shows only at the end.
type table struct {
	rows                []*row
	labelKind           string // Of the label's field, if a sample has one.
	features            []*feature
	byName              map[string]*feature
	classes, boxClasses classes
	charset             []string
	plainBytes          bool // The files are no images.
	hasBoxes            bool
	hasVolumes          bool
}

// row is a sample. Its name is its one path, or the folder of its slices.
type row struct {
	key, name, split string
	label            []string // Empty, or a text or a class id.
	paths            []string
	boxes            [][]byte  // By slice.
	boxClasses       [][]int64 // By slice.
	values           map[*feature][]string
}

// feature is a further field that a column can hold.
type feature struct {
	sample.Field
	stored proto.Kind
	single bool // Each sample has one value, or lacks the feature.
}

// add returns the sample's new row, which lacks its name and paths.
func (t *table) add(s *input.Sample, split string) (*row, error) {
	image, objects := sample.First[*sample.Image](&s.Sample), sample.First[*sample.Objects](&s.Sample)
	slices := image.Slices()
	r := &row{key: string(s.Key), split: splits.Fit(split), boxes: make([][]byte, slices), boxClasses: make([][]int64, slices)}
	for field, value := range s.Spec.With(&s.Sample) {
		var err error
		if t.hasVolumes = t.hasVolumes || field.Stack || slices > 1; value == objects {
			err = t.addObjects(r, field, objects)
		} else if flat, ok := value.(sample.Flat); ok && field.Name == sample.Label {
			err = t.addLabel(r, field, flat)
		} else if ok && value != image {
			err = t.addFeature(r, field, flat.List(), s.View.Get(field.Name).Kind() == proto.Missing)
		}
		if err != nil {
			return nil, err
		}
	}
	t.rows = append(t.rows, r)
	return r, nil
}

func (t *table) addLabel(r *row, field *sample.Field, label sample.Flat) (err error) {
	if r.label, err = spell(label.List(), nil); err != nil || len(r.label) == 0 {
		return err
	} else if t.labelKind != "" && t.labelKind != field.Kind {
		return fmt.Errorf("its kind of label is %s, and an earlier sample's is %s", field.Kind, t.labelKind)
	}
	if classified, ok := label.(sample.Classified); ok {
		t.classes.add(field, classified)
	}
	t.labelKind, t.charset = field.Kind, field.Charset
	return nil
}

func (t *table) addObjects(r *row, field *sample.Field, objects *sample.Objects) error {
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
	return nil
}

func (t *table) addFeature(r *row, field *sample.Field, list sample.List, missing bool) (err error) {
	if isFormula(field.Name) || list.Kind == proto.Bytes && list.Len() != 1 {
		return nil
	}
	f := t.byName[field.Name]
	if f == nil {
		f = &feature{*field, list.Kind, field.Count == 1 || field.Kind == new(sample.Class).Kind()}
		t.features, t.byName[f.Name] = append(t.features, f), f
	}
	if f.single = f.single || missing; r.values == nil {
		r.values = map[*feature][]string{}
	}
	r.values[f], err = spell(list, field.Classes)
	return err
}

// spell gives each value as a table holds it. Ids that have a class get its name.
func spell(list sample.List, classes []string) (values []string, err error) {
	for _, text := range list.Bytes {
		values = append(values, string(text))
	}
	if slices.ContainsFunc(values, unfitForCell) {
		return nil, errors.New("it has text that a table cannot keep, which is not UTF-8 or holds NUL or CRLF")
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
	return values, nil
}

func unfitForCell(text string) bool {
	return !utf8.ValidString(text) || strings.Contains(text, "\x00") || strings.Contains(text, "\r\n")
}

func formatFloat(x float32) string { return strconv.FormatFloat(float64(x), 'g', -1, 32) }
