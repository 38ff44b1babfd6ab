package source

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/tfshard/tfshard/internal/records/spill"
	"github.com/tfshard/tfshard/label"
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

// addAs adds a value whose kind may differ from row to row.
func (s *sheet) addAs(like columnar.Column, row int, value string) {
	c := s.column(like)
	if s.add(c, row, value); like.Kind != columnar.Text {
		c.numbers++
	}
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

// addJSON adds a value under a name, which is "" for a whole row.
func (s *sheet) addJSON(row int, name string, value gjson.Result, inList bool) {
	like, text := columnar.Column{Name: name, Kind: columnar.Text, IsList: inList}, value.Str
	switch {
	case len(s.columns) >= maxSheetColumns && s.byName[name] == nil && value.Type != gjson.JSON:
		s.faults[row] = fmt.Errorf("its %s is one of over %d different names", name, maxSheetColumns)
		return
	case value.IsObject():
		for key, member := range value.ForEach {
			s.addJSON(row, strings.TrimPrefix(name+".", ".")+key.Str, member, inList)
		}
		return
	case value.IsArray():
		holdsNumbers := sync.OnceValue(func() bool {
			return slices.ContainsFunc(value.Array(), func(v gjson.Result) bool { return v.Type == gjson.Number })
		})
		for _, element := range value.ForEach {
			if element.Type == gjson.Null && holdsNumbers() {
				s.addAs(columnar.Column{Name: name, Kind: columnar.Float, IsList: true}, row, columnar.Gap)
			}
			s.addJSON(row, name, element, true)
		}
		return
	case value.Type == gjson.Null:
		return
	case value.IsBool():
		like.Kind, text = columnar.Int, strconv.FormatInt(value.Int(), 10)
	case value.Type == gjson.Number:
		like.Kind, text = kindOfNumber(value.Raw), value.Raw
	}
	s.addAs(like, row, text)
}

var errNoObject = errors.New("it is not one whole JSON object")

// addObject adds a row that is a JSON object.
func (s *sheet) addObject(row int, text string) error {
	text, ok := table.StandardJSON(text)
	object := gjson.Parse(text)
	if !ok || !object.IsObject() {
		return errNoObject
	}
	s.addJSON(row, "", object, false)
	return nil
}

// plainNumber leaves out what a number would not spell alike, such as 007.
var plainNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]\d+)?$`)

func kindOfNumber(text string) columnar.Kind {
	if _, err := strconv.ParseInt(text, 10, 64); err == nil {
		return columnar.Int
	} else if strings.Trim(text, "+-0123456789") != "" {
		return columnar.Float
	}
	return columnar.Text // It is too long for an integer, and so is an id.
}

// listOfTexts tells several captions from a text such as [1].
var listOfTexts = regexp.MustCompile(`^\[\s*['"]`)

// addTyped adds a cell of a table, which may spell a number, or a list or an object as JSON or Python does.
func (s *sheet) addTyped(row int, name, cell string) {
	like, trimmed := columnar.Column{Name: name, Kind: columnar.Text}, table.Trim(cell)
	if trimmed == "" {
		return
	}
	if (trimmed[0] == '[' || trimmed[0] == '{') && (!isAmong(name, textColumns) || listOfTexts.MatchString(trimmed)) {
		for _, text := range []string{trimmed, strings.ReplaceAll(trimmed, "'", `"`)} {
			if text, ok := table.StandardJSON(text); ok {
				s.addJSON(row, name, gjson.Parse(text), false)
				return
			}
		}
	}
	if plainNumber.MatchString(trimmed) {
		like.Kind, cell = kindOfNumber(trimmed), trimmed
	}
	s.addAs(like, row, cell)
}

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

// nameClasses gives columns the names of their classes, from Hugging Face's description of a feature.
func (s *sheet) nameClasses(name string, feature gjson.Result) {
	switch kind := feature.Get("_type").Str; {
	case kind == "ClassLabel" && s.byName[name] != nil && s.byName[name].Kind <= columnar.Int:
		s.byName[name].classes = distinctNames(feature.Get("names").Array())
	case kind != "":
		s.nameClasses(name, feature.Get("feature"))
	case feature.IsArray():
		s.nameClasses(name, feature.Get("0"))
	case feature.IsObject():
		for key, member := range feature.ForEach {
			s.nameClasses(strings.TrimPrefix(name+".", ".")+key.Str, member)
		}
	}
}

// distinctNames adds its id to a name that is empty or taken, as ImageNet's second crane is.
func distinctNames(typed []gjson.Result) (names []string) {
	taken := map[string]bool{"": true}
	for id, value := range typed {
		name := label.Normalize(table.Trim(value.String()))
		if taken[name] {
			name = strings.TrimSpace(fmt.Sprintf("%s (%d)", name, id))
		}
		taken[name], names = true, append(names, name)
	}
	return names
}

// spellClasses turns the ids in columns of classes into names. The id -1 means that there is no class.
func (s *sheet) spellClasses() {
	for c := range s.left {
		for row := 0; row < c.cells.Len() && c.classes != nil; row++ {
			ids := c.cell(row)
			c.cells.Set(row, "")
			for id := range values(ids) {
				if name := className(c.classes, id); name != "" {
					s.add(c, row, name)
				} else if id != noClass || c.IsList {
					s.faults[row] = fmt.Errorf("its %s is %s, and the classes run from 0 to %d", c.Name, id, len(c.classes)-1)
				}
			}
		}
	}
}

const noClass = "-1"
