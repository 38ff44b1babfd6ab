package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tfshard/tfshard/internal/human"
	"github.com/tfshard/tfshard/problem"
)

// MaxSize bounds a file of text, in bytes.
const MaxSize = 1 << 30

// Encoding returns the encoding of that name. The empty name is UTF-8.
func Encoding(name string) (encoding.Encoding, error) {
	if name == "" {
		return encoding.Nop, nil
	}
	named, err := htmlindex.Get(name)
	if err != nil {
		return nil, problem.Optionf("there is no encoding %q: give a name such as windows-1252, gbk, shift_jis or utf-16le", name)
	} else if named == unicode.UTF8 {
		return encoding.Nop, nil // Its decoder would replace bad bytes, and so hide them.
	}
	return named, nil
}

// ReadText reads a file as UTF-8. A byte-order mark overrides the encoding.
func ReadText(file io.Reader, from encoding.Encoding) (string, error) {
	var content bytes.Buffer
	// A first look turns away a large file that was named by mistake.
	for _, limit := range []int64{4096, MaxSize} {
		if _, err := content.ReadFrom(io.LimitReader(file, limit)); err != nil {
			return "", err
		} else if bytes.Contains(content.Bytes(), []byte{0, 0, 0, 0}) {
			return "", errors.New("it is not text: save a spreadsheet as CSV")
		}
	}
	if content.Len() > MaxSize {
		return "", fmt.Errorf("it is larger than the limit of %s", human.Count(MaxSize, "byte"))
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(from.NewDecoder()), content.Bytes())
	text := string(decoded)
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	for number, line := range Lines(text) {
		switch {
		case from != encoding.Nop && strings.ContainsRune(line, utf8.RuneError):
			return "", fmt.Errorf("line %d is not %v: check --encoding", number, from)
		case strings.Contains(line, "\x00"):
			return "", fmt.Errorf("line %d holds a NUL character: if the file is UTF-16, pass --encoding utf-16le", number)
		case !utf8.ValidString(line):
			return "", fmt.Errorf("line %d is not UTF-8: save the file as UTF-8, or name its encoding, as in --encoding windows-1252", number)
		}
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
