package table

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const maxColumns = 10_000

// parseJSON reads an object a line. Its columns are the names in any of them.
func parseJSON(text Text) (*Table, error) {
	t, positions, bad := &Table{}, map[string]int{}, map[int]error{}
	for number, line := range text.lines() {
		line, ok := StandardJSON(Trim(line))
		if !ok || line[0] != '{' {
			if bad[number] = errNoObject; len(t.Columns) == 0 {
				return nil, fmt.Errorf("line %d: %w", number, errNoObject)
			}
			continue
		}
		for name := range gjson.Parse(line).ForEach {
			if _, known := positions[name.Str]; !known {
				positions[name.Str], t.Columns = len(t.Columns), append(t.Columns, name.Str)
			}
		}
		if len(t.Columns) > maxColumns {
			return nil, fmt.Errorf("line %d: there are over %d different names", number, maxColumns)
		}
	}
	t.Rows = func(yield func(Row) bool) {
		cells := make([]string, len(t.Columns))
		for number, line := range text.lines() {
			row := Row{Line: number, Cells: cells, Err: bad[number], Object: Trim(line)}
			if clear(cells); row.Err == nil {
				if strings.Contains(line, "NaN") || strings.Contains(line, "Infinity") {
					line, _ = StandardJSON(Trim(line))
				}
				row.Err = readObject(Trim(line), positions, cells)
			}
			if !yield(row) {
				return
			}
		}
	}
	return t, nil
}

var (
	stringOrNonFinite = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN|Infinity`)
	nonFinite         = map[string]string{"NaN": "null", "Infinity": "1e999"}
)

// StandardJSON reports whether text is one JSON value, once Python's NaN is null and its Infinity a number.
func StandardJSON(text string) (standard string, ok bool) {
	if json.Valid([]byte(text)) {
		return text, true
	}
	text = stringOrNonFinite.ReplaceAllStringFunc(text, func(token string) string { return cmp.Or(nonFinite[token], token) })
	return text, json.Valid([]byte(text))
}

var errNoObject = errors.New("it is not one whole JSON object, as each line of JSON Lines is")

// readObject gives a cell a string's content, nothing for null, and any other value as it was typed.
func readObject(line string, positions map[string]int, cells []string) error {
	for name, value := range gjson.Parse(line).ForEach {
		cell := &cells[positions[name.Str]]
		if *cell != "" {
			return fmt.Errorf("it has %q twice", name.Str)
		} else if *cell = value.Raw; slices.Contains([]gjson.Type{gjson.String, gjson.Null}, value.Type) {
			*cell = value.Str
		}
	}
	return nil
}
