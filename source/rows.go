package source

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/source/internal/table"
)

// absent is the position of a column that no option names.
const absent = -1

// rowReader turns a table's rows into the parts of samples.
type rowReader struct {
	options *Options
	labels  *labeller
	table   *tableFile

	pathAt, labelAt, splitAt, groupAt, volumeAt, keyAt int
	sliceColumn                                        parsedColumn
	featureColumns, boxColumns                         []parsedColumn
	boxFormat                                          string
}

type parsedColumn struct {
	cellParser
	at int
}

func newRowReader(t *Tree, file *tableFile) (_ *rowReader, err error) {
	o := &t.Options
	r, used := &rowReader{options: o, labels: &t.labels, table: file, labelAt: absent}, make([]bool, len(file.Columns))
	find := func(name string, option string) int {
		if name == "" || err != nil {
			return absent
		}
		at, missing := file.Column(name)
		if missing != nil {
			err = inFile(file.path, problem.Errorf("%w (see "+option+")", missing))
			return absent
		}
		used[at] = true
		return at
	}
	parsed := func(column Column, option string) parsedColumn {
		if at := find(column.Name, option); at != absent {
			return parsedColumn{newCellParser(column, o.Separator, file.Semicolons, file.cells(at)), at}
		}
		return parsedColumn{}
	}
	r.pathAt = find(o.pathColumn(), "{Options.PathColumn}")
	if t.labels.from == fromRows {
		r.labelAt = find(o.labelColumn(), "{Options.LabelColumn}")
	}
	r.splitAt = find(o.SplitColumn, "{Options.SplitColumn}")
	r.groupAt = find(o.GroupColumn, "{Options.GroupColumn}")
	r.volumeAt = find(o.VolumeColumn, "{Options.VolumeColumn}")
	r.keyAt = find(o.KeyColumn, "{Options.KeyColumn}")
	r.sliceColumn = parsed(Column{o.SliceColumn, floatType}, "{Options.SliceColumn}")
	var positions, searched []int
	for i, column := range o.Columns {
		if positions = append(positions, find(column.Name, "{Options.Columns}")); column.needsCells(o.Separator, file.Semicolons) {
			searched = append(searched, positions[i])
		}
	}
	cells := file.gather(t, searched)
	for i := 0; i < len(positions) && err == nil; i++ {
		r.featureColumns = append(r.featureColumns, parsedColumn{newCellParser(o.Columns[i], o.Separator, file.Semicolons, cells(positions[i])), positions[i]})
	}
	if o.BoxClassColumn != "" {
		column := Column{o.BoxClassColumn, classesType}
		if len(o.Boxes) > 1 { // A row is one box, so its cell is one name, spaces and all.
			column.Type = classType
		}
		r.featureColumns = append(r.featureColumns, parsed(column, "{Options.BoxClassColumn}"))
	}
	boxColumns, format := readBoxNames(o.Boxes)
	if r.boxFormat = cmp.Or(o.BoxFormat, format); r.boxFormat == "" {
		return nil, problem.Optionf("the columns %s do not seem to be x, y, width and height: say what they are with {Options.BoxFormat}", strings.Join(o.Boxes, ", "))
	}
	for _, name := range boxColumns {
		r.boxColumns = append(r.boxColumns, parsed(Column{name, floatsType}, "{Options.Boxes}"))
	}
	var unused []int
	for at, name := range file.Columns {
		if !used[at] && name != "" {
			unused, t.listing.UnusedColumns = append(unused, at), append(t.listing.UnusedColumns, name)
		}
	}
	t.unusedSplitColumn = cmp.Or(file.splitColumn(unused), t.unusedSplitColumn)
	if err == nil && r.labelAt != absent {
		err = file.dropNumbers(t, r.labelAt)
	}
	return r, err
}

// read parses a line. Even with an error, the row has the position of its file, or absent.
func (r *rowReader) read(line table.Row) (result row, err error) {
	result = row{line: line.Line, subject: absent}
	if line.Err != nil {
		return result, line.Err
	}
	cell := func(at int) string {
		if at == absent {
			return ""
		}
		return label.Normalize(table.Trim(line.Cells[at]))
	}
	result.Key, result.Group = cmp.Or(cell(r.volumeAt), cell(r.keyAt)), cell(r.groupAt)
	file, err := r.readPath(line.Cells[r.pathAt])
	if err != nil {
		return result, err
	}
	result.subject, result.Size, result.Key = file.at, file.Size, cmp.Or(result.Key, file.Name)
	if r.keyAt != absent || r.volumeAt != absent {
		result.Attach(new(rowData), file.Name)
	} else if len(r.featureColumns)+len(r.boxColumns) > 0 {
		result.Attach(new(rowData))
	}
	switch {
	case r.volumeAt != absent && cell(r.volumeAt) == "":
		return result, fmt.Errorf("%s is empty", r.options.VolumeColumn)
	case r.groupAt != absent && result.Group == "":
		return result, fmt.Errorf("%s is empty", r.options.GroupColumn)
	case r.labelAt != absent:
		result.Label, err = r.labels.clean(line.Cells[r.labelAt])
		result.Label = strings.Clone(result.Label) // Or it would keep its whole line in memory.
	}
	return result, cmp.Or(err, r.readSplit(cell(r.splitAt), &result), r.readSlice(line.Cells, &result), r.readData(line.Cells, dataOf(&result.Item)))
}

func (r *rowReader) readPath(cell string) (located, error) {
	typed := table.Trim(cell)
	if typed == "" {
		return located{}, errors.New("its path is empty")
	}
	file, err := r.table.resolve(cell) // A name may really start with a space.
	if err != nil && typed != cell {
		return r.table.resolve(typed)
	}
	return file, err
}

func (r *rowReader) readSplit(cell string, into *row) error {
	if into.Split = strings.ToLower(cell); r.splitAt != absent && splits.Check(into.Split) != nil {
		return fmt.Errorf("%q cannot name a split: use letters, digits and underscores", cell)
	}
	return nil
}

func (r *rowReader) readSlice(cells []string, into *row) error {
	if r.options.SliceColumn == "" {
		return nil
	}
	cell := cells[r.sliceColumn.at]
	parsed, err := r.sliceColumn.parse(cell)
	if err == nil {
		into.slice, err = strconv.ParseFloat(strings.TrimSuffix(parsed, valueEnd), 64)
	}
	if err != nil || math.IsNaN(into.slice) {
		return fmt.Errorf("%s: %q is not a number", r.options.SliceColumn, cell)
	}
	return nil
}

func (r *rowReader) readData(cells []string, into *rowData) error {
	for _, column := range r.featureColumns {
		parsed, err := column.parse(cells[column.at])
		if err != nil {
			return err
		}
		into.Cells = append(into.Cells, parsed)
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
	boxes, err := parseBoxes(numbers, r.boxFormat, r.options.BoxPixels)
	if into.Boxes = boxes; err == nil && r.options.BoxClassColumn != "" {
		if count := strings.Count(into.Cells[len(into.Cells)-1], valueEnd); count != len(boxes)/4 {
			return fmt.Errorf("it needs a class for each box, and has %d for %d", count, len(boxes)/4)
		}
	}
	return err
}
