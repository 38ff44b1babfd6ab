package table

import "strings"

// cutICDAR splits a line of the form `word_1.png, "Exit"`, and returns the text between the quotes.
func cutICDAR(line string) (path, quoted string, ok bool) {
	path, rest, found := strings.Cut(Trim(line), `, "`)
	quoted, closed := strings.CutSuffix(rest, `"`)
	moreCells := strings.Count(quoted, `", "`) > strings.Count(quoted, `\", "`)
	return path, quoted, found && closed && !moreCells && !strings.ContainsAny(path, ",\"\t")
}

// isICDAR reports whether text is a list of words as the ICDAR competitions publish them.
func isICDAR(text Text) bool {
	for _, line := range text.lines() {
		if _, _, ok := cutICDAR(line); !ok {
			return false
		}
	}
	return true
}

// unescape undoes ICDAR's backslashes, and the doubled quotes of CSV.
var unescape = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `""`, `"`)

func parseICDAR(text Text, header []string) *Table {
	return &Table{Columns: header, Rows: func(yield func(Row) bool) {
		cells := make([]string, 2)
		for number, line := range text.lines() {
			path, quoted, _ := cutICDAR(line)
			if cells[0], cells[1] = path, unescape.Replace(quoted); !yield(Row{Line: number, Cells: cells}) {
				return
			}
		}
	}}
}
