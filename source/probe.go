package source

import (
	"bytes"
	"context"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/internal/files/textfile"
)

// Recognisers read only this many files of a kind, and only their starts.
const (
	probes    = 16
	probeSize = 256 << 10
)

// probe returns a few of the files that are wanted, spread evenly over the tree.
func probe(t *Tree, wanted func(name string) bool) (names []string) {
	step, seen := 1, 0
	for name := range t.Files() {
		if !wanted(name) {
			continue
		}
		if seen%step == 0 {
			names = append(names, name)
		}
		if seen++; len(names) == probes {
			for i := range probes / 2 {
				names[i] = names[2*i]
			}
			names, step = names[:probes/2], 2*step
		}
	}
	return names
}

// anyHolds reports whether a probe of the files with an extension finds one of the patterns.
// Under Options.Bytes such files may be samples, and say nothing of the layout.
func anyHolds(ctx context.Context, t *Tree, extension string, patterns ...*regexp.Regexp) bool {
	if len(t.Options.Bytes) > 0 || !t.catalog.hasExtension(extension) {
		return false
	}
	names := probe(t, func(name string) bool { return hasEnding(name, extension) })
	return slices.ContainsFunc(names, func(name string) bool { return holds(ctx, t, name, patterns...) })
}

// holds reports whether the start of a text file has one of the patterns.
func holds(ctx context.Context, t *Tree, name string, patterns ...*regexp.Regexp) bool {
	head, err := readHead(ctx, t, name, probeSize)
	t.tolerate(err) // A file that cannot be read is reported when it is listed.
	head, _ = io.ReadAll(textfile.Decode(bytes.NewReader(head), t.encoding))
	head = bytes.ReplaceAll(head, []byte("\r"), []byte("\n"))
	return slices.ContainsFunc(patterns, func(pattern *regexp.Regexp) bool { return pattern.Match(head) })
}

func readHead(ctx context.Context, t *Tree, name string, size int64) ([]byte, error) {
	file, err := t.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, size))
}

// hasFolder reports whether any file lies in a folder with one of the names.
func hasFolder(t *Tree, names ...string) bool {
	previous := ""
	for name := range t.Files() {
		folder, _ := path.Split(name)
		if folder != previous && liesIn(name, names) {
			return true
		}
		previous = folder
	}
	return false
}

// liesIn reports whether any folder above a file has one of the names, in any letter case.
func liesIn(file string, names []string) bool {
	for folder, rest, nested := strings.Cut(file, "/"); nested; folder, rest, nested = strings.Cut(rest, "/") {
		if isAmong(folder, names) {
			return true
		}
	}
	return false
}

// isAmong reports whether a word is one of the words, in any letter case.
func isAmong(word string, words []string) bool {
	return slices.ContainsFunc(words, func(other string) bool { return len(other) == len(word) && strings.EqualFold(other, word) })
}

// hasEnding is strings.HasSuffix in any letter case.
func hasEnding(name, ending string) bool {
	return len(name) >= len(ending) && strings.EqualFold(name[len(name)-len(ending):], ending)
}
