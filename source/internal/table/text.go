package table

import (
	"errors"
	"io"
	"iter"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"github.com/tfshard/tfshard/internal/textfile"
	"github.com/tfshard/tfshard/problem"
)

// MaxSize bounds a file of text, in bytes.
const MaxSize = 1 << 30

// Encoding returns the encoding of that name. The empty name is UTF-8.
func Encoding(name string) (encoding.Encoding, error) { return textfile.Encoding(name) }

// ReadText reads one of a source's text files. If it is in another encoding, the error says how to name that.
func ReadText(file io.Reader, from encoding.Encoding) (string, error) {
	text, err := textfile.Read(file, from, MaxSize)
	if _, misread := errors.AsType[*textfile.EncodingError](err); misread {
		err = problem.Errorf("%w: save the file as UTF-8, or name its encoding, as in {Options.Encoding=windows-1252} or {Options.Encoding=utf-16le}", err)
	}
	return text, err
}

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
