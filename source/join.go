package source

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/internal/records/spill"
)

// join gathers a table's rows into samples. Several rows make one where they
// repeat each other, give one image several boxes, or are the slices of a volume.
type join struct {
	*rowReader
	*rowSorter
	tree *Tree
}

func (j *join) reject(line int, key string, cause error) {
	if key != "" {
		j.tree.withheld[key], cause = true, fmt.Errorf("%s: %w", key, cause)
	}
	j.fault(line, key, cause)
}

// readRows reads the table, and returns for each file whether any row names it.
func (j *join) readRows(ctx context.Context) (mentioned []bool) {
	mentioned = make([]bool, j.table.Files.Len())
	j.rows.Grow(len(mentioned))
	for line := range j.table.Rows {
		row, err := j.read(line)
		if row.subject != absent {
			mentioned[row.subject] = true
		}
		switch {
		case ctx.Err() != nil:
			return mentioned
		case err != nil:
			j.reject(row.line, row.Key, err)
		default:
			j.rows.Append(row)
		}
	}
	return mentioned
}

// samples returns the items in the order of their keys. One with a bad row is left out, since it is not known in full.
func (j *join) samples() *spill.List[Item] {
	items, runs, merge := j.tree.newItems(), j.bySubject, j.merge
	if j.volumeAt != absent {
		runs, merge = j.byKey, j.stack
	}
	items.Grow(min(j.rows.Len(), j.table.Files.Len()))
	for rows := range runs() {
		items.Append(merge(j.agreeing(rows)))
	}
	j.finish(j.tree.listing)
	if len(j.tree.withheld) > 0 {
		items.DeleteFunc(func(item Item) bool { return j.tree.withheld[item.Key] })
	}
	if j.keyAt != absent { // Otherwise the rows were in this order.
		items.Sort(compareItems)
	}
	return items
}

// agreeing returns the rows of a sample that agree with its first, and rejects the others.
func (j *join) agreeing(rows []row) []row {
	kept := rows[:1]
	for i := 1; i < len(rows); i++ {
		if err := j.compare(&rows[0], &rows[i]); err != nil {
			j.reject(rows[i].line, rows[i].Key, err)
		} else {
			kept = append(kept, rows[i])
		}
	}
	return kept
}

func (j *join) compare(first, further *row) error {
	differ := func(column, here, there string) error {
		if here == there {
			return nil
		}
		show := func(cell string) string { return strings.Join(slices.Collect(values(cell)), " ") }
		return fmt.Errorf("its %s is %q here, and %q on line %d", column, show(here), show(there), first.line)
	}
	err := cmp.Or(differ("key", further.Key, first.Key), differ("label", further.Label, first.Label),
		differ("split", further.Split, first.Split), differ("group", further.Group, first.Group))
	for n := 0; n < len(j.featureColumns) && err == nil; n++ {
		if !j.addsUp(n) {
			err = differ(j.featureColumns[n].Name, dataOf(&further.Item).Cells[n], dataOf(&first.Item).Cells[n])
		}
	}
	return err
}

// addsUp reports whether a column's cells are appended row by row, as boxes are. That holds for lists and for the boxes' classes.
func (j *join) addsUp(column int) bool {
	return len(j.boxColumns) > 0 && (column == len(j.options.Columns) || j.featureColumns[column].isList())
}

// merge returns the first row's item, with the boxes of all rows and the cells that go with them.
func (j *join) merge(rows []row) Item {
	if len(rows) == 1 || len(j.boxColumns) == 0 {
		return rows[0].Item
	}
	data := dataOf(&rows[0].Item)
	for i := 1; i < len(rows); i++ {
		data.Boxes = append(data.Boxes, dataOf(&rows[i].Item).Boxes...)
	}
	for n := range data.Cells {
		var cell strings.Builder
		for i := 0; i < len(rows) && (i == 0 || j.addsUp(n)); i++ {
			cell.WriteString(dataOf(&rows[i].Item).Cells[n])
		}
		data.Cells[n] = cell.String()
	}
	return rows[0].Item
}

// stack returns a volume, with its slices and their boxes in the order of their positions.
func (j *join) stack(rows []row) Item {
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(a.slice, b.slice) })
	var files []string
	var size int64
	var boxSlices []int64
	depthOf, positions := map[int]int{}, []float64{}
	for n, row := range rows {
		switch depth, repeated := depthOf[row.subject]; {
		case repeated && positions[depth] != row.slice:
			j.reject(row.line, row.Key, fmt.Errorf("%s is slice %v here, and also slice %v", files[depth], row.slice, positions[depth]))
		case !repeated && j.options.SliceColumn != "" && n > 0 && rows[n-1].slice == row.slice:
			j.reject(row.line, row.Key, fmt.Errorf("line %d is slice %v too", rows[n-1].line, row.slice))
		case !repeated:
			depthOf[row.subject], positions = len(files), append(positions, row.slice)
			files, size = append(files, row.Files()[0]), size+row.Size
		}
		boxSlices = append(boxSlices, slices.Repeat([]int64{int64(depthOf[row.subject])}, len(dataOf(&row.Item).Boxes)/4)...)
	}
	volume := j.merge(rows)
	volume.Size, volume.attached.Files, dataOf(&volume).BoxSlices = size, files, boxSlices
	return volume
}
