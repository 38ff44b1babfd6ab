package table

import (
	"iter"
	"strings"
	"unicode/utf8"
)

// Lines yields the lines that are not blank, without their ends, and their numbers from 1.
func Lines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		number := 0
		for line := range strings.Lines(text) {
			if number++; Trim(line) != "" && !yield(number, strings.TrimRight(line, "\r\n")) {
				return
			}
		}
	}
}

// Trim removes the spaces around a cell, with those that have no width.
func Trim(cell string) string {
	if cell = strings.TrimSpace(cell); cell != "" && max(cell[0], cell[len(cell)-1]) >= utf8.RuneSelf {
		return strings.TrimSpace(strings.Trim(cell, "\ufeff\u200b"))
	}
	return cell
}
