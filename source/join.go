package source

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// join gathers a table's rows into samples. Several rows make one where they
// repeat each other, give one image several boxes, or are the slices of a volume.
type join struct {
	*rowReader
	tree    *Tree
	items   []Item  // At their files' positions, unless they are volumes.
	lines   []int32 // For each item, the line of its first row, or 0 if it has none yet.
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
	if j.volumeAt == absent {
		j.items, j.lines = make([]Item, j.table.Files.Len()), make([]int32, j.table.Files.Len())
	}
	return j
}

func (j *join) reject(line int, key string, cause error) {
	if key != "" {
		j.tree.withheld[key], cause = true, fmt.Errorf("%s: %w", key, cause)
	}
	j.tree.listing.report(j.table.problem(line, key, cause))
}

// finish returns the samples in the order of their keys. One with a bad row is left out, since it is not known in full.
func (j *join) finish() []Item {
	for i := 0; i < len(j.items) && j.volumeAt != absent; i++ {
		j.stack(&j.items[i])
	}
	items := slices.DeleteFunc(j.items, func(item Item) bool { return item.Key == "" || j.tree.withheld[item.Key] })
	sortItems(items)
	return items
}

// start returns the sample that a row begins.
func (j *join) start(row *row) Item {
	item := row.Item
	if j.keyAt != absent {
		item.Attach(new(row.rowData), j.table.Files.At(row.file).Name)
	} else if len(j.featureColumns)+len(j.boxColumns) > 0 || j.volumeAt != absent {
		item.Attach(new(row.rowData))
	}
	return item
}

func (j *join) add(row *row) error {
	if j.volumeAt != absent {
		return j.addSlice(row)
	}
	if j.lines[row.file] == 0 {
		j.items[row.file], j.lines[row.file] = j.start(row), int32(row.line)
		return nil
	}
	if err := j.compare(row.file, row); err != nil || len(j.boxColumns) == 0 {
		return err
	}
	j.addBoxes(dataOf(&j.items[row.file]), &row.rowData)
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
	item := &j.items[i]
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
		v = &volume{item: len(j.items)}
		j.volumes[row.Key], j.items, j.lines = v, append(j.items, j.start(row)), append(j.lines, int32(row.line))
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
