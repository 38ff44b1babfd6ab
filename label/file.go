package label

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFileSize is many times the largest vocabulary in use. It turns away a shard
// or an archive that was named by mistake.
const maxFileSize = 64 << 20

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if len(content) > maxFileSize {
		return nil, fmt.Errorf("%s: larger than the limit of %d MiB", path, maxFileSize>>20)
	}
	return content, err
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// parseLines hands parse the lines of a text file, less any empty ones at its
// end, and adds the path to its error.
func parseLines[T any](path string, parse func(lines []string) (T, error)) (T, error) {
	var none T
	content, err := readFile(path)
	if err != nil {
		return none, err
	}
	content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return none, fmt.Errorf("%s: %w", path, err)
	}
	lines := strings.Split(strings.TrimRight(lineEnds.Replace(string(content)), "\n"), "\n")
	for i, line := range lines {
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return none, fmt.Errorf("%s: line %d is not UTF-8 text: save the file as UTF-8", path, i+1)
		}
	}
	parsed, err := parse(lines)
	if err != nil {
		return none, fmt.Errorf("%s: %w", path, err)
	}
	return parsed, nil
}
