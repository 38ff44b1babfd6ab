package source

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/internal/records/spill"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/source/internal/columnar"
	"github.com/tfshard/tfshard/source/internal/table"
)

// sheet gathers what a data set says of its items in columns that no option need name. Row n is about item n.
// A nested value is in a column with a name like objects.bbox, and nested lists are laid end to end.
type sheet struct {
	columns     []*sheetColumn
	byName      map[string]*sheetColumn
	byPlainName map[string][]*sheetColumn
	buffer      *spill.Buffer // The cells of all columns.
	faults      map[int]error // By row.
	unused      []string      // The columns that no field can hold.
}

// sheetLayout is a layout with a sheet, whose columns options may name. It embeds withSheet.
type sheetLayout interface{ hasSheet() }

type withSheet struct{}

func (withSheet) hasSheet() {}

type sheetColumn struct {
	columnar.Column
	classes []string     // By id, if the data set names them.
	cells   *spill.Cells // With valueEnd after each value.
	numbers int          // How many of its values were written as numbers.
	taken   bool         // It has been given its use.
}

const maxSheetColumns = 1000

func newSheet(t *Tree) *sheet {
	return &sheet{byName: map[string]*sheetColumn{}, byPlainName: map[string][]*sheetColumn{}, buffer: temporary(t, new(spill.Buffer)), faults: map[int]error{}}
}

// left yields the columns that are not taken.
func (s *sheet) left(yield func(*sheetColumn) bool) {
	for _, c := range s.columns {
		if !c.taken && !yield(c) {
			return
		}
	}
}

// fillItems lets each item take what it needs from its row, and keeps those without a fault.
func (s *sheet) fillItems(t *Tree, items *spill.List[Item], fill func(row int, item *Item) error) error {
	items.Gain(s.buffer.Content().Size() + stringSize*int64(len(s.columns))*int64(items.Len()))
	row := -1
	return t.listing.sift(items, func(item *Item) error {
		row++
		return cmp.Or(s.faults[row], fill(row, item))
	})
}

// column returns the named column, widened to hold such values.
func (s *sheet) column(like columnar.Column) *sheetColumn {
	c := s.byName[like.Name]
	if c == nil {
		c = &sheetColumn{Column: like, cells: spill.NewCells(s.buffer)}
		plain := table.PlainName(c.Name)
		s.byPlainName[plain] = append(s.byPlainName[plain], c)
		s.byName[c.Name], s.columns = c, append(s.columns, c)
	}
	c.Kind, c.IsList = max(c.Kind, like.Kind), c.IsList || like.IsList
	return c
}

func (s *sheet) add(c *sheetColumn, row int, value string) {
	if strings.Contains(value, valueEnd) {
		s.faults[row] = fmt.Errorf("its %s holds a NUL character", c.Name)
	}
	c.cells.Add(row, value)
	c.cells.Add(row, valueEnd)
}

// cell returns "" for a nil column.
func (c *sheetColumn) cell(row int) string {
	if c == nil {
		return ""
	}
	return c.cells.Get(row)
}

// value returns the cell of a column that is no list.
func (c *sheetColumn) value(row int) string { return strings.TrimSuffix(c.cell(row), valueEnd) }

// take marks and returns the first column left that has one of the names and fits, or nil.
func (s *sheet) take(fits func(*sheetColumn) bool, names ...string) *sheetColumn {
	for _, name := range names {
		for _, c := range s.byPlainName[table.PlainName(name)] {
			if !c.taken && fits(c) {
				c.taken = true
				return c
			}
		}
	}
	return nil
}

func anyColumn(*sheetColumn) bool { return true }

func isSingle(c *sheetColumn) bool { return !c.IsList }

// need returns the column that an option names, or nil for no name. Several options may name one column.
func (s *sheet) need(name, option string) (*sheetColumn, error) {
	if name == "" {
		return nil, nil
	}
	if found := s.byPlainName[table.PlainName(name)]; len(found) == 1 {
		found[0].taken = true
		return found[0], nil
	}
	_, err := (&table.Table{Columns: slices.Sorted(maps.Keys(s.byName))}).Column(name) // It says why.
	return nil, problem.Errorf("%w (see "+option+")", err)
}
