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
	text      Text // From the header's line on.
	skipped   int  // The lines before that.
	delimiter rune
	header    []string
	padded    bool // Spaces around cells are layout, as the header or all rows show.
	options   Options
}

// findHeader looks for the line that names the key column. If a title names it too, the line with more cells wins.
// The search ends at the first line that names a file, since that is a row even if its label is "path".
func findHeader(text Text, options Options) (best *sheet) {
	offset, skipped := 0, 0
	for line := range text.rawLines {
		if namesFile(line, options.IsPath) {
			break
		}
		for _, delimiter := range delimiters {
			cells := splitLine(line, delimiter)
			if slices.ContainsFunc(cells, func(cell string) bool { return SameName(cell, options.Key) }) && (best == nil || filled(cells) > filled(best.header)) {
				bare := strings.TrimRight(line, "\r\n")
				padded := strings.Contains(bare, string(delimiter)+" ") || strings.Contains(bare, " "+string(delimiter)) || strings.Trim(bare, " ") != bare
				best = &sheet{text: text.from(int64(offset)), skipped: skipped, delimiter: delimiter, header: cells, padded: padded}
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
func guessSheet(text Text) (s *sheet, first []string) {
	s = &sheet{text: text, delimiter: ','}
	for _, line := range text.lines() {
		for _, delimiter := range delimiters {
			if cells := splitLine(line, delimiter); len(cells) > len(first) {
				s.delimiter, first = delimiter, cells
			}
		}
		break
	}
	s.padded = s.delimiter != '\t' && s.allRows(func(line string) bool {
		_, rest, _ := strings.Cut(line, string(s.delimiter))
		return strings.HasPrefix(rest, " ")
	})
	return s, first
}

// allRows reports whether there are several rows below the header, and all of them pass a test.
func (s *sheet) allRows(test func(line string) bool) bool {
	rows := 0
	for _, line := range s.text.lines() {
		if test(line) {
			rows++
		} else if rows > 0 || !s.isHeader(splitLine(line, s.delimiter)) {
			return false
		}
	}
	return rows > 1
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
	for line := range s.text.rawLines {
		if line[0] == '"' || strings.Contains(line, "\t\"") && neededQuotes.MatchString(line) {
			return !hasError(s.quoted)
		}
	}
	return false
}

func (s *sheet) table(options Options) *Table {
	records := s.unquoted
	if s.options = options; s.quotes() {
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
	reader, keepsEnds := s.reader(s.text.from(0), s.padded), s.endsAreText()
	for {
		start := reader.InputOffset()
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return
		}
		var row Row
		raw := func() string { return strings.Trim(s.text.Slice(start, reader.InputOffset()), "\r\n") }
		if fault, ok := errors.AsType[*csv.ParseError](err); ok {
			row.Line = fault.StartLine
			if cells, err = s.reader(strings.NewReader(raw()), true).Read(); err != nil { // A space before an opening quote is no fault.
				row.Err = fmt.Errorf("%w: put quotes around the cell, and double those within it", fault.Err)
			}
		} else {
			row.Line, _ = reader.FieldPos(0)
		}
		if row.Err == nil && slices.ContainsFunc(cells, s.swallowsRow) {
			row.Err = errors.New("its quotation mark is closed only in a later row: put quotes around the cell, and double those within it")
		}
		if row.Err == nil && keepsEnds {
			s.restoreEnd(cells, raw)
		}
		if row.Cells = cells; !yield(row) {
			return
		}
	}
}

func (s *sheet) reader(text io.Reader, padded bool) *csv.Reader {
	reader := csv.NewReader(text)
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = s.delimiter, -1, true
	reader.TrimLeadingSpace = padded && s.delimiter != '\t'
	return reader
}

// endsAreText reports whether a delimiter after a row's last cell is a part of that cell, as in
// `a.png,he said ,`. It is not if every row ends in one, as where a spreadsheet saved empty columns.
func (s *sheet) endsAreText() bool {
	last, delimiter := s.header[len(s.header)-1], string(s.delimiter)
	return s.delimiter != '\t' && !SameName(last, s.options.Key) && !s.allRows(func(line string) bool {
		rest, ends := strings.CutSuffix(Trim(line), delimiter)
		return ends && (s.padded || !strings.HasSuffix(rest, " "))
	})
}

// restoreEnd gives the delimiters that end a row back to its last cell, unless that is quoted.
func (s *sheet) restoreEnd(cells []string, rawRow func() string) {
	last := len(s.header) - 1
	if len(cells) <= last+1 || filled(cells[last+1:]) > 0 || filled(cells) == 0 || s.isHeader(cells[:last+1]) ||
		cells[last] == "" && !SameName(s.header[last], s.options.Value) {
		return
	}
	raw := rawRow()
	end := len(raw)
	for range cells[last+1:] {
		end = strings.LastIndexByte(raw[:end], byte(s.delimiter))
	}
	if !strings.HasSuffix(raw[:end], `"`) {
		cells[last] += raw[end:]
	}
}

// swallowsRow reports whether a cell of several lines holds a later row, which stray quotation marks cause.
func (s *sheet) swallowsRow(cell string) bool {
	_, later, _ := strings.Cut(cell, "\n")
	for line := range strings.Lines(later) {
		if cells := strings.Split(Trim(line), string(s.delimiter)); len(cells) > 1 && slices.ContainsFunc(cells, s.options.IsPath) {
			return true
		}
	}
	return false
}

func (s *sheet) unquoted(yield func(Row) bool) {
	var cells []string
	for number, line := range s.text.lines() {
		if cells = slices.AppendSeq(cells[:0], strings.SplitSeq(line, "\t")); !yield(Row{Line: number, Cells: cells}) {
			return
		}
	}
}
