package table

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
)

const (
	delimiters   = ",\t;|"
	maxTitleRows = 50
)

// sheet is a table with a delimiter between its cells.
type sheet struct {
	text      string // From the header's line on.
	skipped   int    // The lines before that.
	delimiter rune
	header    []string
	padded    bool // The header has spaces around its names, so those around cells mean nothing either.
}

// findHeader looks for the line that names the key column, and takes the widest if a title does too.
func findHeader(text, key string) (best *sheet) {
	offset, skipped := 0, 0
	for line := range strings.Lines(text) {
		for _, delimiter := range delimiters {
			cells := splitLine(line, delimiter)
			if slices.ContainsFunc(cells, func(cell string) bool { return SameName(cell, key) }) && (best == nil || filled(cells) > filled(best.header)) {
				bare := strings.TrimRight(line, "\r\n")
				padded := strings.Contains(bare, string(delimiter)+" ") || strings.Contains(bare, " "+string(delimiter)) || strings.Trim(bare, " ") != bare
				best = &sheet{text[offset:], skipped, delimiter, cells, padded}
			}
		}
		if offset, skipped = offset+len(line), skipped+1; skipped > maxTitleRows || best != nil && filled(best.header) > 1 {
			break
		}
	}
	return best
}

// guessSheet takes the delimiter that gives the first line the most cells, and returns those too.
func guessSheet(text string) (s *sheet, first []string) {
	s = &sheet{text: text, delimiter: ','}
	for _, line := range Lines(text) {
		for _, delimiter := range delimiters {
			if cells := splitLine(line, delimiter); len(cells) > len(first) {
				s.delimiter, first = delimiter, cells
			}
		}
		break
	}
	return s, first
}

func splitLine(line string, delimiter rune) []string {
	reader := csv.NewReader(strings.NewReader(line))
	reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = delimiter, true, delimiter != '\t'
	cells, _ := reader.Read()
	for i := range cells {
		cells[i] = Trim(cells[i])
	}
	return cells
}

func filled(cells []string) (count int) {
	for _, cell := range cells {
		if Trim(cell) != "" {
			count++
		}
	}
	return count
}

func (s *sheet) table() *Table {
	records := s.quoted
	// Programs that write tabs often quote nothing, and then a quotation mark is part of its label.
	if s.delimiter == '\t' && strings.Contains(s.text, `"`) && hasError(s.quoted) {
		records = s.unquoted
	}
	return &Table{Columns: s.header, DecimalComma: s.delimiter == ';', Rows: func(yield func(Row) bool) {
		for row := range records {
			if row.Err == nil && (filled(row.Cells) == 0 || s.isHeader(row.Cells)) {
				continue
			}
			if row.Line += s.skipped; row.Err == nil {
				row.Cells, row.Err = s.fit(row.Cells)
			}
			if !yield(row) {
				return
			}
		}
	}}
}

func hasError(rows iter.Seq[Row]) bool {
	for row := range rows {
		if row.Err != nil {
			return true
		}
	}
	return false
}

// isHeader also finds the header's repeats in tables that were joined end to end.
func (s *sheet) isHeader(cells []string) bool {
	return slices.EqualFunc(cells, s.header, func(cell, name string) bool { return Trim(cell) == name })
}

func (s *sheet) fit(cells []string) ([]string, error) {
	for len(cells) < len(s.header) {
		cells = append(cells, "")
	}
	if filled(cells[len(s.header):]) > 0 {
		return nil, fmt.Errorf("it has %d cells, and the header %d: put quotes around a cell that holds %q", len(cells), len(s.header), s.delimiter)
	}
	for i, name := range s.header {
		if s.padded {
			cells[i] = Trim(cells[i])
		}
		if strings.HasSuffix(name, guard) {
			cells[i] = strings.TrimPrefix(cells[i], guard)
		}
	}
	return cells[:len(s.header)], nil
}

func (s *sheet) quoted(yield func(Row) bool) {
	reader := csv.NewReader(strings.NewReader(s.text))
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = s.delimiter, -1, true
	reader.TrimLeadingSpace = s.padded && s.delimiter != '\t'
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return
		}
		row := Row{Cells: cells}
		if fault, ok := errors.AsType[*csv.ParseError](err); ok {
			row.Line, row.Err = fault.StartLine, fmt.Errorf("%w: put quotes around the cell, and double those within it", fault.Err)
		} else {
			row.Line, _ = reader.FieldPos(0)
		}
		if !yield(row) {
			return
		}
	}
}

func (s *sheet) unquoted(yield func(Row) bool) {
	for number, line := range Lines(s.text) {
		if !yield(Row{Line: number, Cells: strings.Split(line, string(s.delimiter))}) {
			return
		}
	}
}
