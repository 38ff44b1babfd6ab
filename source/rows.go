package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/tfshard/tfshard/internal/splits"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/source/internal/table"
)

// absent is the position of a column that no option names.
const absent = -1

// rowReader turns a table's rows into the parts of samples.
type rowReader struct {
	*lister
	table *tableFile

	pathAt, labelAt, splitAt, groupAt, volumeAt int
	sliceColumn                                 parsedColumn
	featureColumns, boxColumns                  []parsedColumn
}

type parsedColumn struct {
	cellParser
	at int
}

// row is what one line says.
type row struct {
	Item
	line, file int
	slice      float64
}

func (l *lister) newRowReader(ctx context.Context) (*rowReader, error) {
	t, err := l.openTable(ctx, l.Table, l.Header, func(string) bool { return false })
	if err != nil {
		return nil, err
	}
	r, used := &rowReader{lister: l, table: t}, make([]bool, len(t.Columns))
	find := func(name, flag string) int {
		if name == "" || err != nil {
			return absent
		}
		at, missing := t.Column(name)
		if missing != nil {
			err = t.fault(fmt.Errorf("%w (see --%s)", missing, flag))
			return absent
		}
		used[at] = true
		return at
	}
	r.pathAt, r.labelAt = find(l.pathColumn(), "path-column"), absent
	if l.LabelFrom == fromRows {
		r.labelAt = find(l.labelColumn(), "label-column")
	}
	r.splitAt, r.groupAt = find(l.SplitColumn, "split-column"), find(l.GroupColumn, "group-column")
	r.volumeAt = find(l.VolumeColumn, "volume-column")
	parsed := func(column Column, flag string) parsedColumn {
		if at := find(column.Name, flag); at != absent {
			return parsedColumn{l.parser(column, t.Semicolons, t.cells(at)), at}
		}
		return parsedColumn{}
	}
	r.sliceColumn = parsed(Column{l.SliceColumn, Float}, "slice-column")
	for _, column := range l.Columns {
		r.featureColumns = append(r.featureColumns, parsed(column, "columns"))
	}
	if l.BoxClassColumn != "" {
		// Where a row is one box, its cell is one name, spaces and all.
		column := Column{l.BoxClassColumn, Classes}
		if len(l.Boxes) > 1 {
			column.Type = Class
		}
		r.featureColumns = append(r.featureColumns, parsed(column, "box-class-column"))
	}
	for _, name := range l.Boxes {
		r.boxColumns = append(r.boxColumns, parsed(Column{name, Floats}, "boxes"))
	}
	for at, name := range t.Columns {
		if !used[at] && name != "" {
			l.unusedColumns = append(l.unusedColumns, name)
		}
	}
	return r, err
}

// read sets the row's file, or else absent, even where the rest is bad.
func (r *rowReader) read(line table.Row) (result row, err error) {
	result = row{line: line.Line, file: absent}
	if line.Err != nil {
		return result, line.Err
	}
	cell := func(at int) string {
		if at == absent {
			return ""
		}
		return label.Normalize(table.Trim(line.Cells[at]))
	}
	result.Key, result.Group = cell(r.volumeAt), cell(r.groupAt)
	if err := r.readPath(line.Cells[r.pathAt], &result); err != nil {
		return result, err
	}
	switch {
	case r.volumeAt != absent && cell(r.volumeAt) == "":
		return result, fmt.Errorf("%s is empty", r.VolumeColumn)
	case r.groupAt != absent && result.Group == "":
		return result, fmt.Errorf("%s is empty", r.GroupColumn)
	case r.labelAt != absent:
		result.Label, err = r.cleanLabel(line.Cells[r.labelAt])
		result.Label = strings.Clone(result.Label) // Or it would keep its whole line in memory.
	}
	return result, cmp.Or(err, r.readSplit(cell(r.splitAt), &result), r.readSlice(line.Cells, &result), r.readDetails(line.Cells, &result))
}

func (r *rowReader) readPath(cell string, into *row) error {
	typed := table.Trim(cell)
	if typed == "" {
		return errors.New("its path is empty")
	}
	file, err := r.table.resolve(cell) // A name may really start with a space.
	if err != nil && typed != cell {
		file, err = r.table.resolve(typed)
	}
	if err != nil {
		return err
	}
	into.file, into.Size = file, r.files.Files[file].Size
	into.Key = cmp.Or(into.Key, r.files.Files[file].Name)
	return nil
}

func (r *rowReader) readSplit(cell string, into *row) error {
	if into.Split = strings.ToLower(cell); r.splitAt != absent && splits.Check(into.Split) != nil {
		return fmt.Errorf("%q cannot name a split: use letters, digits and underscores", cell)
	}
	return nil
}

func (r *rowReader) readSlice(cells []string, into *row) error {
	if r.SliceColumn == "" {
		return nil
	}
	cell := cells[r.sliceColumn.at]
	parsed, err := r.sliceColumn.parse(cell)
	if err == nil {
		into.slice, err = strconv.ParseFloat(strings.TrimSuffix(parsed, valueEnd), 64)
	}
	if err != nil || math.IsNaN(into.slice) {
		return fmt.Errorf("%s: %q is not a number", r.SliceColumn, cell)
	}
	return nil
}

func (r *rowReader) readDetails(cells []string, into *row) error {
	for _, column := range r.featureColumns {
		parsed, err := column.parse(cells[column.at])
		if err != nil {
			return err
		}
		into.more().cells = append(into.more().cells, parsed)
	}
	if len(r.boxColumns) == 0 {
		return nil
	}
	numbers := ""
	for _, column := range r.boxColumns {
		parsed, err := column.parse(cells[column.at])
		if err != nil {
			return err
		} else if len(r.boxColumns) > 1 && strings.Count(parsed, valueEnd) > 1 {
			return fmt.Errorf("%s: %q is not one number", column.Name, cells[column.at])
		}
		numbers += parsed
	}
	boxes, err := r.parseBoxes(numbers)
	if into.more().boxes = boxes; err == nil && r.BoxClassColumn != "" {
		if count := strings.Count(*into.details.lastCell(), valueEnd); count != len(boxes)/4 {
			return fmt.Errorf("it needs a class for each box, and has %d for %d", count, len(boxes)/4)
		}
	}
	return err
}
