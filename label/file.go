package label

import (
	"bytes"
	"context"
	"io"
	"strings"

	"golang.org/x/text/encoding"

	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/internal/files/textfile"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/store"
)

// maxFileSize is many times the largest vocabulary in use. It turns away a shard
// or an archive that was named by mistake.
const maxFileSize = 64 << 20

func readFile(path string) ([]byte, error) {
	file, err := fileio.OpenStream(context.Background(), store.OrDefault(nil), path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if len(content) > maxFileSize {
		return nil, problem.InFilef(path, "it is larger than the limit of %d MiB", maxFileSize>>20)
	}
	return content, err
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

const blanks = " \t"

func isBlank(line string) bool { return strings.Trim(line, blanks) == "" }

// parseLines calls parse with the lines of a text file, without the blank ones at
// its end. It adds the path to any error.
func parseLines(path string, parse func(lines []string) error) error {
	content, err := readFile(path)
	if err != nil {
		return err
	}
	text, err := textfile.Read(bytes.NewReader(content), encoding.Nop, maxFileSize)
	if err != nil {
		return problem.InFilef(path, "%w: save the file as UTF-8", err)
	}
	lines := strings.Split(lineEnds.Replace(text), "\n")
	// A lone space may be a charset's last character.
	for last := len(lines) - 1; last >= 0 && isBlank(lines[last]) && lines[last] != " "; last-- {
		lines = lines[:last]
	}
	if err := parse(lines); err != nil {
		return problem.InFile(path, err)
	}
	return nil
}
