// Package textfile turns the bytes of a file that a user saved into UTF-8 text.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tfshard/tfshard/problem"
)

// Encoding returns the encoding of that name. The empty name is UTF-8, which is [encoding.Nop].
func Encoding(name string) (encoding.Encoding, error) {
	if name == "" {
		return encoding.Nop, nil
	}
	named, err := htmlindex.Get(name)
	if err != nil {
		named, _ = ianaindex.IANA.Encoding(name) // It has the DOS code pages of zip files.
	}
	switch named {
	case nil:
		return nil, problem.Optionf("there is no encoding %q: give a name such as windows-1252, gbk, shift_jis or utf-16le", name)
	case unicode.UTF8:
		return encoding.Nop, nil // Its decoder would replace bad bytes, and so hide them.
	}
	return named, nil
}

// An EncodingError gives the first line that is not text in the expected encoding.
type EncodingError struct {
	Line     int
	Expected string
}

func (e *EncodingError) Error() string { return fmt.Sprintf("line %d is not %s", e.Line, e.Expected) }

// Decode streams a file as UTF-8. A byte-order mark overrides the encoding.
func Decode(file io.Reader, from encoding.Encoding) io.Reader {
	return transform.NewReader(file, unicode.BOMOverride(from.NewDecoder()))
}

// Read reads a file of at most limit bytes. A byte-order mark overrides the
// encoding. Lines that end in CR alone are made to end in LF.
func Read(file io.Reader, from encoding.Encoding, limit int64) (string, error) {
	var content bytes.Buffer
	// A first look turns away a large file that was named by mistake.
	for _, size := range []int64{4096, limit} {
		if _, err := content.ReadFrom(io.LimitReader(file, size)); err != nil {
			return "", err
		} else if bytes.Contains(content.Bytes(), []byte{0, 0, 0, 0}) {
			return "", errors.New("it is not text: save a spreadsheet as CSV")
		}
	}
	if int64(content.Len()) > limit {
		return "", fmt.Errorf("it is larger than the limit of %d MiB", limit>>20)
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(from.NewDecoder()), content.Bytes())
	text, number := string(decoded), 0
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	for line := range strings.Lines(text) {
		switch number++; {
		case from != encoding.Nop && strings.ContainsRune(line, utf8.RuneError):
			return "", &EncodingError{number, fmt.Sprint(from)}
		case strings.Contains(line, "\x00"):
			return "", &EncodingError{number, "UTF-8, and holds a NUL character as UTF-16 does"}
		case !utf8.ValidString(line):
			return "", &EncodingError{number, "UTF-8"}
		}
	}
	return text, err
}
