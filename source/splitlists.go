package source

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tfshard/tfshard/internal/records/spill"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/source/internal/table"
)

// labelledLists takes each image's label from the split list that names it: a path and a label on each line.
type labelledLists struct{}

func (labelledLists) Recognizes(ctx context.Context, t *Tree) bool {
	// A list that cannot be opened counts too, so that List says why.
	return openLists(ctx, t, listOf(nil)) != nil || slices.ContainsFunc(t.lists, func(list splitList) bool { return list.labelAt != absent })
}

func (labelledLists) List(ctx context.Context, t *Tree) (Samples, error) {
	if len(t.Options.SplitLists) == 0 {
		return Samples{}, problem.Optionf("the layout lists needs {Options.SplitLists}")
	}
	t.labels.from = fromRows
	return listImages(ctx, t)
}

// splitList is a file that names the samples of one split, perhaps with their labels.
type splitList struct {
	*tableFile
	split           string
	pathAt, labelAt int
}

// openLists sets t.lists, once. A list may name an item by its key, since a volume has no path.
func openLists(ctx context.Context, t *Tree, items *spill.List[Item]) (err error) {
	if t.lists != nil {
		return nil
	}
	o, lists := &t.Options, []splitList{}
	header := o.Header
	if o.Table != "" {
		header = nil
	}
	for _, split := range slices.Sorted(maps.Keys(o.SplitLists)) {
		list := splitList{split: split, labelAt: absent}
		isKey := func(typed string) bool { _, _, found := items.Search(typed); return found }
		if list.tableFile, err = openTable(ctx, t, o.SplitLists[split], header, isKey); err != nil {
			return err
		}
		if list.pathAt, err = list.Column(o.pathColumn()); err != nil {
			return inFile(list.path, err)
		}
		if at, err := list.Column(o.labelColumn()); err == nil && o.Table == "" && list.hasCells(at) {
			list.labelAt = at
		}
		lists = append(lists, list)
	}
	t.lists = lists
	return nil
}

// followLists keeps the items that the split lists name. One that is in two lists is in both splits.
func followLists(ctx context.Context, t *Tree, found *Samples) error {
	if len(t.Options.SplitLists) == 0 {
		return nil
	}
	items := found.items
	items.Sort(compareItems)
	if err := openLists(ctx, t, items); err != nil {
		return err
	}
	defer items.Close()
	listed := make([]bool, items.Len())
	found.items = temporary(t, items.Like())
	for _, list := range t.lists {
		if t.labels.from == fromRows && list.labelAt != absent {
			if err := list.dropNumbers(t, list.labelAt); err != nil {
				return err
			}
		}
		list.choose(t, items, found.items, listed)
	}
	for _, inList := range listed {
		if !inList {
			t.listing.Unlisted++
		}
	}
	return ctx.Err()
}

// choose appends the list's items to chosen, and marks them as listed.
func (l splitList) choose(t *Tree, items, chosen *spill.List[Item], listed []bool) {
	sorter := newRowSorter(t, l.tableFile)
	defer sorter.finish(t.listing)
	for line := range l.Rows {
		i, item, err := l.read(t, items, line)
		if i != absent {
			listed[i] = true
		}
		switch {
		case t.withheld[item.Key]:
		case err != nil:
			sorter.fault(line.Line, item.Key, err)
		default:
			sorter.rows.Append(row{Item: Item{Label: item.Label}, line: line.Line, subject: i})
		}
	}
	for rows := range sorter.bySubject() {
		item, faults := items.At(rows[0].subject), len(sorter.faults)
		item.Split, item.Label = l.split, rows[0].Label
		for _, row := range rows[1:] {
			if row.Label != item.Label {
				sorter.fault(row.line, item.Key, fmt.Errorf("%s: its label is %q here, and %q on line %d", item.Key, row.Label, item.Label, rows[0].line))
			}
		}
		if len(sorter.faults) == faults {
			chosen.Append(item)
		}
	}
}

// read returns the position of the item that a row names, or absent, and a copy of the item with the row's label.
func (l splitList) read(t *Tree, items *spill.List[Item], row table.Row) (_ int, item Item, err error) {
	if row.Err != nil {
		return absent, item, row.Err
	}
	if item.Key = table.Trim(row.Cells[l.pathAt]); item.Key == "" {
		return absent, item, errors.New("its path is empty")
	}
	if t.Options.VolumeColumn == "" {
		file, err := l.resolve(item.Key)
		if err != nil {
			return absent, Item{}, err
		}
		item.Key = file.Name
	}
	i, known, found := items.Search(item.Key)
	if !found && t.Options.Table != "" {
		return absent, item, fmt.Errorf("%s has no row in %s", item.Key, t.Options.Table)
	} else if !found {
		return absent, item, fmt.Errorf("%s is no image", item.Key)
	}
	if item = known; t.labels.from == fromRows && t.Options.Table == "" {
		typed := ""
		if l.labelAt != absent {
			typed = row.Cells[l.labelAt]
		}
		if item.Label, err = t.labels.clean(typed); err != nil {
			err = fmt.Errorf("%s: %w", item.Key, err)
		}
	}
	return i, item, err
}
