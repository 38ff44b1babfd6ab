package source

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/tfshard/tfshard/source/internal/columnar"
	"github.com/tfshard/tfshard/source/internal/table"
)

// addAs adds a value whose kind may differ from row to row.
func (s *sheet) addAs(like columnar.Column, row int, value string) {
	c := s.column(like)
	if s.add(c, row, value); like.Kind != columnar.Text {
		c.numbers++
	}
}

// addJSON adds a value under a name, which is "" for a whole row.
func (s *sheet) addJSON(row int, name string, value gjson.Result, inList bool) {
	like, text := columnar.Column{Name: name, Kind: columnar.Text, IsList: inList}, value.Str
	switch {
	case len(s.columns) >= maxSheetColumns && s.byName[name] == nil && value.Type != gjson.JSON:
		s.faults[row] = fmt.Errorf("with its field %s, the source has over %d different names of fields", name, maxSheetColumns)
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
