package table

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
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
	isPath    func(string) bool
}

// findHeader looks for the line that names the key column, and takes the widest if a title does too.
// A line that names a file is a row, even if its label is "path", and no header comes after it.
func findHeader(text string, options Options) (best *sheet) {
	offset, skipped := 0, 0
	for line := range strings.Lines(text) {
		if namesFile(line, options.IsPath) {
			break
		}
		for _, delimiter := range delimiters {
			cells := splitLine(line, delimiter)
			if slices.ContainsFunc(cells, func(cell string) bool { return SameName(cell, options.Key) }) && (best == nil || filled(cells) > filled(best.header)) {
				bare := strings.TrimRight(line, "\r\n")
				padded := strings.Contains(bare, string(delimiter)+" ") || strings.Contains(bare, " "+string(delimiter)) || strings.Trim(bare, " ") != bare
				best = &sheet{text: text[offset:], skipped: skipped, delimiter: delimiter, header: cells, padded: padded}
			}
		}
		if offset, skipped = offset+len(line), skipped+1; skipped > maxTitleRows || best != nil && filled(best.header) > 1 {
			break
		}
	}
	return best
}

// namesFile reports whether a line starts with a file's path, extension and all.
func namesFile(line string, isPath func(string) bool) bool {
	line = Trim(line)
	if end := strings.IndexAny(line, delimiters); end >= 0 {
		line = line[:end]
	}
	name, _ := cutPath(strings.Trim(line, `" `), isPath)
	return strings.Contains(name, ".") && isPath(name)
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

// neededQuotes matches a cell that a writer of tabs has reason to quote.
var neededQuotes = regexp.MustCompile(`\t"[^"]*(""|[\t\n,])`)

// quotes reports whether quotation marks wrap cells. Programs that write tabs
// often quote nothing, and then a quotation mark is a part of its label.
func (s *sheet) quotes() bool {
	if s.delimiter != '\t' {
		return true
	}
	return (s.text[0] == '"' || strings.Contains(s.text, "\n\"") || neededQuotes.MatchString(s.text)) && !hasError(s.quoted)
}

func (s *sheet) table(isPath func(string) bool) *Table {
	records := s.unquoted
	if s.isPath = isPath; s.quotes() {
		records = s.quoted
	}
	return &Table{Columns: s.header, Semicolons: s.delimiter == ';', Rows: func(yield func(Row) bool) {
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
			if slices.ContainsFunc(cells, s.swallowsRow) {
				row.Err = errors.New("its quotation mark is closed only in a later row: put quotes around the cell, and double those within it")
			}
		}
		if !yield(row) {
			return
		}
	}
}

// swallowsRow tells a cell of several lines from two rows with a stray quotation mark each.
func (s *sheet) swallowsRow(cell string) bool {
	_, later, _ := strings.Cut(cell, "\n")
	for line := range strings.Lines(later) {
		if cells := strings.Split(Trim(line), string(s.delimiter)); len(cells) > 1 && slices.ContainsFunc(cells, s.isPath) {
			return true
		}
	}
	return false
}

func (s *sheet) unquoted(yield func(Row) bool) {
	var cells []string
	for number, line := range Lines(s.text) {
		if cells = slices.AppendSeq(cells[:0], strings.SplitSeq(line, "\t")); !yield(Row{Line: number, Cells: cells}) {
			return
		}
	}
}
