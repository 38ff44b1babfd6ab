package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tfshard/tfshard/source/internal/table"
)

// splitList is a file that names the samples of one split, perhaps with their labels.
type splitList struct {
	*tableFile
	split           string
	pathAt, labelAt int
}

// followLists keeps the items that the split lists name. One that is in two lists is in both splits.
func (l *lister) followLists(ctx context.Context) error {
	lists, err := l.openLists(ctx)
	if err != nil {
		return err
	}
	var chosen []Item
	listed := make([]bool, len(l.items))
	for _, list := range lists {
		chosen = l.followList(list, chosen, listed)
	}
	for _, inList := range listed {
		if !inList {
			l.unlisted++
		}
	}
	l.items = chosen
	return ctx.Err()
}

func (l *lister) openLists(ctx context.Context) (lists []splitList, err error) {
	isKey := func(typed string) bool { _, found := l.search(typed); return found }
	for _, split := range slices.Sorted(maps.Keys(l.SplitLists)) {
		list := splitList{split: split, labelAt: absent}
		if list.tableFile, err = l.openTable(ctx, l.SplitLists[split], nil, isKey); err != nil {
			return nil, err
		}
		if list.pathAt, err = list.Column(l.pathColumn()); err != nil {
			return nil, list.fault(err)
		}
		if at, err := list.Column(l.labelColumn()); err == nil && l.Table == "" && list.hasCells(at) {
			list.labelAt, l.LabelFrom = at, cmp.Or(l.LabelFrom, fromRows)
		}
		lists = append(lists, list)
	}
	return lists, nil
}

func (t *tableFile) hasCells(column int) bool {
	for cell := range t.cells(column) {
		if cell != "" {
			return true
		}
	}
	return false
}

func (l *lister) search(key string) (int, bool) {
	return slices.BinarySearchFunc(l.items, key, func(item Item, key string) int { return cmp.Compare(item.Key, key) })
}

func (l *lister) followList(list splitList, chosen []Item, listed []bool) []Item {
	type mention struct{ chosen, line int32 }
	first, start, torn := make([]mention, len(l.items)), len(chosen), map[string]bool{}
	for row := range list.Rows {
		i, item, err := l.readListed(list, row)
		if i != absent {
			listed[i] = true
		}
		switch {
		case l.withheld[item.Key]:
		case err != nil:
			l.problems = append(l.problems, list.problem(row.Line, item.Key, err))
		case first[i].line == 0:
			first[i], chosen = mention{int32(len(chosen)), int32(row.Line)}, append(chosen, item)
		case chosen[first[i].chosen].Label != item.Label:
			err := fmt.Errorf("%s: its label is %q here, and %q on line %d", item.Key, item.Label, chosen[first[i].chosen].Label, first[i].line)
			torn[item.Key], l.problems = true, append(l.problems, list.problem(row.Line, item.Key, err))
		}
	}
	return chosen[:start+len(slices.DeleteFunc(chosen[start:], func(item Item) bool { return torn[item.Key] }))]
}

// readListed returns the position of a row's item, or else absent, and the item as the list has it.
func (l *lister) readListed(list splitList, row table.Row) (_ int, item Item, err error) {
	if row.Err != nil {
		return absent, item, row.Err
	}
	if item.Key = table.Trim(row.Cells[list.pathAt]); item.Key == "" {
		return absent, item, errors.New("its path is empty")
	}
	if l.VolumeColumn == "" {
		file, err := list.resolve(item.Key)
		if err != nil {
			return absent, Item{}, err
		}
		item.Key = l.files.Files[file].Name
	}
	i, found := l.search(item.Key)
	if !found && l.Table != "" {
		return absent, item, fmt.Errorf("%s has no row in %s", item.Key, l.Table)
	} else if !found {
		return absent, item, fmt.Errorf("%s is no image", item.Key)
	}
	item = l.items[i]
	if item.Split = list.split; l.LabelFrom == fromRows && l.Table == "" {
		typed := ""
		if list.labelAt != absent {
			typed = row.Cells[list.labelAt]
		}
		if item.Label, err = l.cleanLabel(typed); err != nil {
			err = fmt.Errorf("%s: %w", item.Key, err)
		}
	}
	return i, item, err
}
