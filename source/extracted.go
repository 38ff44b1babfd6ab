package source

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/tfshard/tfshard/internal/dataset/portable"
	"github.com/tfshard/tfshard/internal/records/spill"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
)

// readDescription parses what extract says of the samples that it wrote. It returns nil if there is
// no such text, or if options choose among the columns, which are then read like any others.
func readDescription(t *Tree, text string) (*portable.Description, error) {
	o := &t.Options
	if text == "" {
		return nil, nil
	}
	var d portable.Description
	err := json.Unmarshal([]byte(text), &d)
	t.listing.StoredTransform = d.Transform
	if t.labels.from != "" || len(o.Columns)+len(o.Boxes) > 0 || o.LabelColumn+o.KeyColumn+o.SplitColumn+o.GroupColumn != "" {
		return nil, nil
	}
	if err == nil && (d.Fields.Validate() != nil || !slices.ContainsFunc(d.Fields, func(f sample.Field) bool { return f.Kind == "image" })) {
		err = errors.New("its fields are not those of a set of images")
	}
	if err != nil {
		return nil, fmt.Errorf("the description that extract wrote is damaged: %w", err)
	}
	return &d, nil
}

// extractedSamples describes items that extract wrote.
func (s *sheet) extractedSamples(t *Tree, items *spill.List[Item], reader *recordReader) (Samples, error) {
	d := reader.Extracted
	spec := d.Fields.Clone()
	for f := range spec.All() {
		if f.Classes = d.Classes[f.Name]; f.Name == sample.Label {
			f.Charset = d.Charset
		}
	}
	t.labels.from, t.Options.AllowDisjointClasses = fromRows, true
	err := s.fillItems(t, items, func(row int, item *Item) error {
		item.Key, item.Group = s.byName[portable.KeyColumn].value(row), s.byName[sample.Group].value(row)
		if item.Label = s.byName[sample.Label].value(row); item.Label != "" && d.Classes[sample.Label] != nil {
			item.Label = className(d.Classes[sample.Label], item.Label)
		}
		for _, feature := range d.Features {
			dataOf(item).Cells = append(dataOf(item).Cells, s.byName[feature.Name].cell(row))
		}
		return nil
	})
	return Samples{Spec: spec, items: items, Reader: reader}, err
}

// loadFeatures fills all values but the pictures and the label, as from a record with these features.
func loadFeatures(from *Listing, d *portable.Description, cells []string, into *sample.Sample) error {
	var builder proto.Builder
	for n, feature := range d.Features {
		if err := addFeature(&builder, feature, cells[n]); err != nil {
			return fmt.Errorf("its %s: %w", feature.Name, err)
		}
	}
	var example proto.View
	if err := example.Parse(builder.Append(nil)); err != nil {
		return err
	}
	for i := range from.spec {
		if f := &from.spec[i]; !portable.IsPicture(f) && (f.Name != sample.Label || f.Kind != "class" && f.Kind != "text") {
			if err := into.Values[i].Load(f, &example); err != nil {
				return err
			}
		}
	}
	for f, value := range from.spec.With(into) { // An older set may number the classes in another way.
		if classified, ok := value.(sample.Classified); ok && f.Name != sample.Label {
			classified.EachClass(func(id *int64, _ []byte) {
				if names := d.Classes[f.Name]; *id >= 0 && *id < int64(len(names)) {
					*id = from.ClassID(f.Name, names[*id])
				}
			})
		}
	}
	return nil
}

func addFeature(to *proto.Builder, feature portable.Feature, cell string) error {
	var list sample.List
	for text := range values(cell) {
		switch feature.Kind {
		case proto.Int64:
			number, err := strconv.ParseInt(text, 10, 64)
			if list.Ints = append(list.Ints, number); err != nil {
				return err
			}
		case proto.Float:
			number, err := strconv.ParseFloat(text, 32)
			if list.Floats = append(list.Floats, float32(number)); err != nil {
				return err
			}
		default:
			list.Bytes = append(list.Bytes, []byte(text))
		}
	}
	switch {
	case feature.Single && cell == "":
	case feature.Kind == proto.Int64:
		to.Ints(feature.Name, list.Ints...)
	case feature.Kind == proto.Float:
		to.Floats(feature.Name, list.Floats...)
	default:
		to.Bytes(feature.Name, list.Bytes...)
	}
	return nil
}
