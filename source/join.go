package source

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/internal/records/spill"
)

// join gathers a table's rows into samples. Several rows make one where they
// repeat each other, give one image several boxes, or are the slices of a volume.
type join struct {
	*rowReader
	tree    *Tree
	items   *spill.List[Item]
	lines   []int32 // For each item, the line of its first row.
	itemOf  []int32 // For each file, the position of its item plus 1, or else 0. Volumes do not use it.
	volumes map[string]*volume
}

type volume struct {
	item   int
	slices []slice
}

type slice struct {
	file, line int
	position   float64
	rowData
}

func newJoin(t *Tree, reader *rowReader) *join {
	j := &join{rowReader: reader, tree: t, volumes: map[string]*volume{}}
	j.items = newItems(nil, j.keyAt != absent || j.hasData())
	if files := j.table.Files.Len(); j.volumeAt == absent {
		j.items.Grow(files)
		j.lines, j.itemOf = make([]int32, 0, files), make([]int32, files)
	}
	return j
}

func (j *join) hasData() bool {
	return len(j.featureColumns)+len(j.boxColumns) > 0 || j.volumeAt != absent
}

func (j *join) reject(line int, key string, cause error) {
	if key != "" {
		j.tree.withheld[key], cause = true, fmt.Errorf("%s: %w", key, cause)
	}
	j.tree.listing.report(j.table.problem(line, key, cause))
}

// finish returns the samples in the order of their keys. One with a bad row is left out, since it is not known in full.
func (j *join) finish() *spill.List[Item] {
	j.lines, j.itemOf = nil, nil
	_ = j.items.Rewrite(func(part []Item) ([]Item, error) {
		for i := 0; i < len(part) && j.volumeAt != absent; i++ {
			j.stack(&part[i])
		}
		return slices.DeleteFunc(part, func(item Item) bool { return j.tree.withheld[item.Key] }), nil
	})
	j.items.Sort(func(a, b Item) int {
		if order := compareItems(a, b); order != 0 {
			return order
		}
		return slices.Compare(a.Files(), b.Files())
	})
	return j.items
}

// start adds the sample that a row begins.
func (j *join) start(row *row) {
	item := row.Item
	if j.keyAt != absent {
		item.Attach(new(row.rowData), j.table.Files.At(row.file).Name)
	} else if j.hasData() {
		item.Attach(new(row.rowData))
	}
	j.items.Append(item)
	j.lines = append(j.lines, int32(row.line))
}

func (j *join) add(row *row) error {
	if j.volumeAt != absent {
		return j.addSlice(row)
	}
	i := int(j.itemOf[row.file]) - 1
	if i < 0 {
		j.start(row)
		j.itemOf[row.file] = int32(j.items.Len())
		return nil
	}
	if err := j.compare(i, row); err != nil || len(j.boxColumns) == 0 {
		return err
	}
	j.addBoxes(dataOf(new(j.items.At(i))), &row.rowData)
	return nil
}

// addsUp reports whether a column's cells are appended row by row, as boxes are. That holds for lists and for the boxes' classes.
func (j *join) addsUp(column int) bool {
	return len(j.boxColumns) > 0 && (column == len(j.options.Columns) || j.featureColumns[column].isList())
}

// addBoxes adds a row's boxes to a sample's, with the cells that go with them.
func (j *join) addBoxes(to, row *rowData) {
	to.Boxes = append(to.Boxes, row.Boxes...)
	for n, cell := range row.Cells {
		if j.addsUp(n) {
			to.Cells[n] += cell
		}
	}
}

// compare checks a further row against a sample's first.
func (j *join) compare(i int, row *row) error {
	item := new(j.items.At(i))
	differ := func(column, here, there string) error {
		if here == there {
			return nil
		}
		show := func(cell string) string { return strings.Join(slices.Collect(values(cell)), " ") }
		return fmt.Errorf("its %s is %q here, and %q on line %d", column, show(here), show(there), j.lines[i])
	}
	err := cmp.Or(differ("key", row.Key, item.Key), differ("label", row.Label, item.Label), differ("split", row.Split, item.Split), differ("group", row.Group, item.Group))
	for n, column := range j.featureColumns {
		if !j.addsUp(n) {
			err = cmp.Or(err, differ(column.Name, row.Cells[n], dataOf(item).Cells[n]))
		}
	}
	return err
}

func (j *join) addSlice(row *row) error {
	v := j.volumes[row.Key]
	if v == nil {
		v = &volume{item: j.items.Len()}
		j.volumes[row.Key] = v
		j.start(row)
	} else if err := j.compare(v.item, row); err != nil {
		return err
	}
	v.slices = append(v.slices, slice{row.file, row.line, row.slice, row.rowData})
	return nil
}

// stack puts a volume's slices, and their boxes, in the order of their positions.
func (j *join) stack(item *Item) {
	rows, data := j.volumes[item.Key].slices, dataOf(item)
	slices.SortStableFunc(rows, func(a, b slice) int { return cmp.Compare(a.position, b.position) })
	data.Boxes, data.Cells, item.Size = nil, slices.Clone(data.Cells), 0
	for n := range data.Cells {
		if j.addsUp(n) {
			data.Cells[n] = ""
		}
	}
	var files []string
	depthOf, positions := map[int]int{}, []float64{}
	for n, row := range rows {
		file := j.table.Files.At(row.file)
		switch depth, repeated := depthOf[row.file]; {
		case repeated && positions[depth] != row.position:
			j.reject(row.line, item.Key, fmt.Errorf("%s is slice %v here, and also slice %v", file.Name, row.position, positions[depth]))
		case !repeated && j.options.SliceColumn != "" && n > 0 && rows[n-1].position == row.position:
			j.reject(row.line, item.Key, fmt.Errorf("line %d is slice %v too", rows[n-1].line, row.position))
		case !repeated:
			depthOf[row.file], positions = len(files), append(positions, row.position)
			files, item.Size = append(files, file.Name), item.Size+file.Size
		}
		j.addBoxes(data, &row.rowData)
		data.BoxSlices = append(data.BoxSlices, slices.Repeat([]int64{int64(depthOf[row.file])}, len(row.Boxes)/4)...)
	}
	item.Attach(data, files...)
}
