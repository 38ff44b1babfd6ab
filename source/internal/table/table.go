// Package table reads label tables as people save them: CSV and its kin, JSON
// Lines, and lists with a path and a label on each line. Every cell stays text.
//
// A byte-order mark, CRLF, ; or | between cells, a title above the header and empty rows change nothing.
// In a TSV, quotation marks belong to the cell, unless the file shows that its writer quotes cells.
// In a list, # starts a comment line, and numbers that follow every label after tabs are left out.
package table

import (
	"errors"
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
)

// Options say how to read a table.
type Options struct {
	// Key is the column of paths, by which the header is known.
	Key string
	// Header names the columns of a table that does not. A list's default is Key and Value.
	Header []string
	Value  string
	// IsPath tells rows from other lines, and where a path with spaces ends.
	IsPath func(string) bool
}

// Table is a header and rows.
type Table struct {
	Columns []string
	// Semicolons separate its cells, so its numbers may be written 0,5.
	Semicolons bool
	// IsList says that white space separates its cells, and that the last takes the rest of its line.
	IsList bool
	// Rows yields those that are not empty. It can be used more than once.
	Rows iter.Seq[Row]

	positions map[string][]int // Of the columns, by PlainName.
}

// Row has a cell for each column, or else an error. The slice is reused for the next row.
type Row struct {
	Line  int
	Cells []string
	Err   error
	// Object is the whole line, in JSON Lines.
	Object string
}

// Parse finds the form and the header of a table, given its file's name.
func Parse(name string, text Text, options Options) (*Table, error) {
	extension := strings.ToLower(path.Ext(name))
	if start := text.start(); start == "" {
		return nil, errors.New("it is empty")
	} else if strings.HasPrefix(start, `{"`) || slices.Contains([]string{".jsonl", ".ndjson", ".json"}, extension) {
		return parseJSON(text)
	}
	if sheet := findHeader(text, options); sheet != nil {
		return sheet.table(options), nil
	}
	header := options.Header
	if len(header) == 0 {
		header = []string{options.Key, options.Value}
	}
	if len(header) == 2 && isICDAR(text) {
		return parseICDAR(text, header), nil
	}
	sheet, first := guessSheet(text)
	isSheet := extension == ".csv" || extension == ".tsv"
	if !isSheet && (sheet.delimiter == '\t' || len(first) < 2 || !slices.ContainsFunc(first, options.IsPath)) {
		return parseList(text, header, options), nil
	}
	if isSheet && len(options.Header) == 0 {
		return nil, problem.Optionf("%s has no column %q, and starts with %s: choose one with {Options.PathColumn} or, if it has no header, give one with {Options.Header}",
			name, options.Key, human.List(first))
	}
	sheet.header = header
	return sheet.table(options), nil
}

// Column returns the position of a column, whatever its letter case and spacing.
func (t *Table) Column(name string) (int, error) {
	if t.positions == nil {
		t.positions = make(map[string][]int, len(t.Columns))
		for i, column := range t.Columns {
			plain := PlainName(column)
			t.positions[plain] = append(t.positions[plain], i)
		}
	}
	switch found := t.positions[PlainName(name)]; len(found) {
	case 0:
		return 0, fmt.Errorf("there is no column %q, only %s", name, strings.Join(t.Columns, ", "))
	case 1:
		return found[0], nil
	}
	return 0, fmt.Errorf("two columns are named %q", name)
}

// guard is put before a cell that a spreadsheet would run as a formula. A column with such cells has it at the end of its name.
const guard = "'"

var spacing = strings.NewReplacer("_", " ", "-", " ")

// SameName reports whether two spellings name one column.
func SameName(a, b string) bool { return PlainName(a) == PlainName(b) }

// PlainName is the same for all spellings of a column's name.
func PlainName(name string) string {
	name = spacing.Replace(label.Normalize(strings.TrimSuffix(Trim(name), guard)))
	return strings.ToLower(strings.ToUpper(strings.Join(strings.Fields(name), "")))
}
