package table

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

const maxColumns = 10_000

// parseJSON reads an object a line. Its columns are the names in any of them.
func parseJSON(text string) (*Table, error) {
	object, positions := map[string]json.RawMessage{}, map[string]int{}
	read := func(line string) error {
		clear(object)
		if err := json.Unmarshal([]byte(Trim(line)), &object); err != nil {
			return fmt.Errorf("it is not one JSON object, as each line of JSON Lines is: %w", err)
		}
		return nil
	}
	// The rows are read only once all columns are known, so these are gathered first.
	var firstErr error
	for number, line := range Lines(text) {
		if err := read(line); err != nil && firstErr == nil {
			firstErr = fmt.Errorf("line %d: %w", number, err)
		}
		for name := range object {
			positions[name] = 0
		}
		if len(positions) > maxColumns {
			return nil, fmt.Errorf("line %d: there are over %d different names", number, maxColumns)
		}
	}
	if len(positions) == 0 && firstErr != nil {
		return nil, firstErr
	}
	t := &Table{Columns: slices.Sorted(maps.Keys(positions))}
	for i, name := range t.Columns {
		positions[name] = i
	}
	t.Rows = func(yield func(Row) bool) {
		cells := make([]string, len(t.Columns))
		for number, line := range Lines(text) {
			clear(cells)
			err := read(line)
			for name, value := range object {
				cells[positions[name]] = cellOf(value)
			}
			if !yield(Row{number, cells, err}) {
				return
			}
		}
	}
	return t, nil
}

// cellOf returns a string's content, nothing for null, and any other value as it was typed.
func cellOf(value json.RawMessage) (cell string) {
	if value[0] != '"' && value[0] != 'n' {
		return string(value)
	}
	_ = json.Unmarshal(value, &cell) // It has been parsed once.
	return cell
}
