package table

import (
	"bufio"
	"io"
	"iter"
	"strings"
	"unicode/utf8"
)

// Lines yields the lines that are not blank, without their ends, and their numbers from 1.
func Lines(text string) iter.Seq2[int, string] { return filledLines(strings.Lines(text)) }

func filledLines(lines iter.Seq[string]) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		number := 0
		for line := range lines {
			if number++; Trim(line) != "" && !yield(number, strings.TrimRight(line, "\r\n")) {
				return
			}
		}
	}
}

// Text is a table's text, which may lie in a file. Its owner must learn of a failure to read it, which here only ends it.
type Text struct{ *io.SectionReader }

// TextOf returns a string as a Text.
func TextOf(text string) Text {
	return Text{io.NewSectionReader(strings.NewReader(text), 0, int64(len(text)))}
}

func (t Text) from(offset int64) Text { return Text{io.NewSectionReader(t, offset, t.Size()-offset)} }

// Slice returns a part of the text.
func (t Text) Slice(start, end int64) string {
	content := make([]byte, end-start)
	n, _ := t.ReadAt(content, start)
	return string(content[:n])
}

// rawLines yields all lines, with their ends.
func (t Text) rawLines(yield func(string) bool) {
	for lines := bufio.NewReaderSize(t.from(0), int(min(t.Size(), 32<<10))); ; {
		if line, err := lines.ReadString('\n'); line != "" && !yield(line) || err != nil {
			return
		}
	}
}

// lines is Lines for a Text.
func (t Text) lines() iter.Seq2[int, string] { return filledLines(t.rawLines) }

// start returns the first line that is not blank, trimmed.
func (t Text) start() string {
	for _, line := range t.lines() {
		return Trim(line)
	}
	return ""
}

// Trim removes the spaces around a cell, with those that have no width.
func Trim(cell string) string {
	if cell = strings.TrimSpace(cell); cell != "" && max(cell[0], cell[len(cell)-1]) >= utf8.RuneSelf {
		return strings.TrimSpace(strings.Trim(cell, "\ufeff\u200b"))
	}
	return cell
}
