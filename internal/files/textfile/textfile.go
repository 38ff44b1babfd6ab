// Package textfile turns the bytes of a file that a user saved into UTF-8 text.
package textfile

import (
	"bufio"
	"bytes"
	"cmp"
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
	var text strings.Builder
	if err := Copy(&text, file, from, limit); err != nil {
		return "", err
	}
	return text.String(), nil
}

// Copy is Read for a file that need not fit in memory.
func Copy(out io.Writer, file io.Reader, from encoding.Encoding, limit int64) error {
	raw := &screen{file: file, limit: limit}
	lines := bufio.NewReader(Decode(raw, from))
	var long []byte
	for number := 1; ; number++ {
		line, err := lines.ReadSlice('\n')
		for long = long[:0]; errors.Is(err, bufio.ErrBufferFull); line = long {
			if len(long) == 0 {
				long = append(long, line...)
			} else if len(long) > maxLine {
				return fmt.Errorf("line %d is longer than the limit of %d MiB", number, maxLine>>20)
			}
			line, err = lines.ReadSlice('\n')
			long = append(long, line...)
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		} else if err != nil && number == 1 && bytes.ContainsRune(line, '\r') {
			lines = bufio.NewReader(bytes.NewReader(bytes.ReplaceAll(line, []byte("\r"), []byte("\n"))))
			number--
			continue
		}
		if expected := misfit(line, from); expected != "" {
			_, err := io.Copy(io.Discard, raw) // That the file is no text at all is the better message.
			return cmp.Or(err, error(&EncodingError{number, expected}))
		} else if _, failed := out.Write(line); failed != nil || err != nil {
			return failed
		}
	}
}

const maxLine = 1 << 30

// misfit returns the encoding that a decoded line is not in, or "".
func misfit(line []byte, from encoding.Encoding) string {
	switch {
	case from != encoding.Nop && bytes.ContainsRune(line, utf8.RuneError):
		return fmt.Sprint(from)
	case bytes.IndexByte(line, 0) >= 0:
		return "UTF-8, and holds a NUL character as UTF-16 does"
	case !utf8.Valid(line):
		return "UTF-8"
	}
	return ""
}

// screen is a reader that refuses a file which is too large, or which has four zero bytes in a row, as no text does.
type screen struct {
	file        io.Reader
	limit, read int64
	err         error
}

func (s *screen) Read(p []byte) (n int, _ error) {
	if s.err != nil {
		return 0, s.err
	}
	n, s.err = s.file.Read(p)
	if s.read += int64(n); bytes.Contains(p[:n], []byte{0, 0, 0, 0}) {
		n, s.err = 0, errors.New("it is not text: save a spreadsheet as CSV")
	} else if s.read > s.limit {
		n, s.err = 0, fmt.Errorf("it is larger than the limit of %d MiB", s.limit>>20)
	}
	return n, s.err
}
