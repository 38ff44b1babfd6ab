package source

import (
	"context"
	"encoding/gob"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tfshard/tfshard/internal/records/spill"
	"github.com/tfshard/tfshard/sample"
)

func init() {
	gob.Register(&rowData{})
	gob.Register(&cellReader{})
}

// rowData is what a table or a protocol says of an item, beside its label.
type rowData struct {
	// Cells has one for each of Options.Columns and then, if boxes have classes, one for those.
	// Each holds its checked values, with valueEnd after each.
	Cells     []string
	Boxes     []float32 // x, y, width and height.
	BoxSlices []int64
}

func dataOf(item *Item) *rowData {
	if r := recordOf(item); r != nil {
		return &r.Row
	}
	data, _ := item.Data().(*rowData)
	return data
}

// String is what Listing.Fingerprint hashes.
func (d *rowData) String() string { return fmt.Sprintf("%v %v %q", d.Boxes, d.BoxSlices, d.Cells) }

// rowSamples describes items that have rowData.
func rowSamples(t *Tree, items *spill.List[Item]) Samples {
	o := &t.Options
	reader := &cellReader{BoxPixels: o.BoxPixels}
	boxes := sample.Field{Name: sample.Boxes, Kind: "objects", Stack: o.VolumeColumn != ""}
	var fields sample.Spec
	features, _ := featuresOf(o.Columns) // Options.check has tried them.
	counts := valuesPerBox(o, items)
	for n, column := range features {
		field := column.field()
		if reader.Fields = append(reader.Fields, field.Name); column.isList() && len(o.Boxes) > 0 {
			field.Count = max(counts[n], 0)
		}
		if column.isList() && field.Count > 0 {
			boxes.Columns = append(boxes.Columns, field)
		} else {
			fields = append(fields, field)
		}
	}
	if o.BoxClassColumn != "" {
		reader.Fields = append(reader.Fields, sample.Boxes)
	}
	spec := baseSpec(t)
	if len(o.Boxes) > 0 {
		spec = append(spec, boxes)
	}
	if o.GroupColumn+o.GroupPattern != "" {
		spec = append(spec, sample.Field{Name: sample.Group, Kind: "text"})
	}
	return Samples{Spec: append(spec, fields...), items: items, Reader: reader, ClassesOf: reader.classesOf}
}

// valuesPerBox returns how many values each of Options.Columns has for every box, or -1 where its lists do not follow the boxes.
func valuesPerBox(o *Options, items *spill.List[Item]) []int {
	counts := make([]int, len(o.Columns))
	if len(o.Boxes) == 0 || !slices.ContainsFunc(o.Columns, Column.isList) {
		return counts
	}
	for _, item := range items.All() {
		data := dataOf(item)
		for n := range counts {
			values, boxes := strings.Count(data.Cells[n], valueEnd), len(data.Boxes)/4
			if counts[n] == 0 && boxes > 0 {
				counts[n] = max(values/boxes, 1)
			}
			if values != counts[n]*boxes {
				counts[n] = -1
			}
		}
	}
	return counts
}

// cellReader is the Reader of items that have rowData.
type cellReader struct {
	Fields    []string // The field of each cell.
	BoxPixels bool

	indexing sync.Once
	cells    map[string]int // By field.
}

// cellOf returns the position of a field's cell.
func (r *cellReader) cellOf(field string) (n int, found bool) {
	r.indexing.Do(func() {
		r.cells = make(map[string]int, len(r.Fields))
		for n, field := range r.Fields {
			r.cells[field] = n
		}
	})
	n, found = r.cells[field]
	return n, found
}

func (r *cellReader) classesOf(item *Item, field string) iter.Seq[string] {
	if n, found := r.cellOf(field); found {
		return values(dataOf(item).Cells[n])
	}
	return values("")
}

func (r *cellReader) Read(ctx context.Context, from *Listing, item *Item, into *sample.Sample) error {
	data := dataOf(item)
	if err := from.readFirstField(ctx, item, into); err != nil || data == nil {
		return err
	}
	return r.fill(from, data, into)
}

// fill sets the values of an item's cells and boxes. The sample has its image.
func (r *cellReader) fill(from *Listing, data *rowData, into *sample.Sample) error {
	for field, value := range from.spec.With(into) {
		if n, found := r.cellOf(field.Name); found {
			setCell(from, field.Name, value, data.Cells[n])
		}
	}
	objects := sample.First[*sample.Objects](into)
	if objects == nil {
		return nil
	}
	objects.Boxes = appendBoxes(objects.Boxes[:0], data.Boxes)
	for i, slice := range data.BoxSlices {
		objects.Boxes[i].Slice = int(slice)
	}
	if r.BoxPixels {
		return scaleBoxes(objects.Boxes, sample.First[*sample.Image](into))
	}
	return nil
}

// appendBoxes appends a box for each x, y, width and height.
func appendBoxes(boxes []sample.Box, numbers []float32) []sample.Box {
	for ; len(numbers) >= 4; numbers = numbers[4:] {
		boxes = append(boxes, sample.Box{X: numbers[0], Y: numbers[1], Width: numbers[2], Height: numbers[3]})
	}
	return boxes
}

// setCell parses a cell, which was checked when it was listed.
func setCell(from *Listing, field string, value sample.Value, cell string) {
	switch value := value.(type) {
	case *sample.Objects:
		setCell(from, field, &value.Classes, cell)
	case *sample.Classes:
		value.IDs, value.Names = value.IDs[:0], nil
		for name := range values(cell) {
			value.IDs = append(value.IDs, from.ClassID(field, name))
		}
	case *sample.Texts:
		value.Values = value.Values[:0]
		for text := range values(cell) {
			value.Values = append(value.Values, []byte(text))
		}
	case *sample.Ints:
		value.Values = value.Values[:0]
		for text := range values(cell) {
			number, _ := strconv.ParseInt(text, 10, 64)
			value.Values = append(value.Values, number)
		}
	case *sample.Floats:
		value.Values = value.Values[:0]
		for text := range values(cell) {
			number, _ := strconv.ParseFloat(text, 32)
			value.Values = append(value.Values, float32(number))
		}
	default:
		from.setName(field, value, strings.TrimSuffix(cell, valueEnd))
	}
}
