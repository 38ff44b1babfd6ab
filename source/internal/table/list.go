package table

import (
	"slices"
	"strings"
	"unicode"
)

// parseList reads lines of cells with a tab or spaces between them. The last cell takes the rest of its line.
func parseList(text Text, header []string, options Options) *Table {
	key := slices.IndexFunc(header, func(name string) bool { return SameName(name, options.Key) })
	return &Table{Columns: header, IsList: true, Rows: func(yield func(Row) bool) {
		cells, first := make([]string, len(header)), true
		for number, line := range text.lines() {
			rest := Trim(line)
			// A line with a tab for each of several gaps may have empty cells, and spaces in any cell.
			tabbed := len(header) > 2 && strings.Count(line, "\t") == len(header)-1
			if tabbed {
				rest = line
			}
			for i := range len(header) - 1 {
				switch {
				case tabbed:
					cells[i], rest, _ = strings.Cut(rest, "\t")
				case i == key:
					cells[i], rest = cutPath(rest, options.IsPath)
				default:
					cells[i], rest = cutAt(rest, strings.IndexFunc(rest, unicode.IsSpace))
				}
			}
			if cells[len(header)-1] = Trim(rest); key >= 0 {
				if path, rest, quoted := cutQuoted(cells[key], options.IsPath); quoted && rest == "" {
					cells[key] = path
				}
			}
			if strings.HasPrefix(cells[0], "#") && !options.IsPath(cells[0]) {
				continue
			}
			isHeader := first && slices.EqualFunc(cells, header, SameName)
			if first = false; !isHeader && !yield(Row{Line: number, Cells: cells}) {
				return
			}
		}
	}}
}

// cutPath cuts at the first space that ends a known path or, failing that, at the first of all.
func cutPath(line string, isPath func(string) bool) (path, rest string) {
	const maxPathLength = 1024
	if path, rest, quoted := cutQuoted(line, isPath); quoted {
		return path, rest
	}
	first := strings.IndexFunc(line, unicode.IsSpace)
	if first < 0 || line[first] == '\t' {
		return cutAt(line, first)
	}
	for i, char := range line[first:min(len(line), max(first, maxPathLength))] {
		if unicode.IsSpace(char) && isPath(line[:first+i]) {
			return cutAt(line, first+i)
		}
	}
	if isPath(line) {
		return line, ""
	}
	return cutAt(line, first)
}

// cutQuoted cuts off a known path in quotation marks, as a shell or a file manager writes it.
func cutQuoted(line string, isPath func(string) bool) (path, rest string, found bool) {
	if line == "" || line[0] != '"' && line[0] != '\'' {
		return "", "", false
	}
	path, rest, found = strings.Cut(line[1:], line[:1])
	if rest = Trim(rest); strings.Count(rest, line[:1]) == 2 && rest[0] == line[0] && rest[len(rest)-1] == line[0] {
		rest = rest[1 : len(rest)-1] // Its writer quotes the label too, as R does.
	}
	return path, rest, found && isPath(path)
}

func cutAt(line string, i int) (cell, rest string) {
	if i < 0 {
		return line, ""
	}
	return line[:i], Trim(line[i:])
}
