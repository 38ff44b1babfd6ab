package source

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/source/internal/tree"
)

// containers are the layouts whose samples lie inside files. They have labels of their own, which options may replace.
var containers = []namedLayout{{"parquet", parquetFiles{}}, {"lmdb", lmdbFiles{}}, {"cifar", cifarFiles{}}, {"arrays", arrayFiles{}}}

func holdsContainers(ctx context.Context, t *Tree) bool {
	return slices.ContainsFunc(containers, func(layout namedLayout) bool { return layout.Recognizes(ctx, t) })
}

// isContainer reports whether a file's name says that it holds samples, and is no archive of files.
func isContainer(name string) bool {
	return hasEnding(name, ".npz") || slices.ContainsFunc([]func(string) bool{isParquet, isLMDB, isArray, isPickle, cifarName.MatchString},
		func(is func(string) bool) bool { return is(name) })
}

// holdsOnly reports whether a tree has the wanted files, and beside them at most so many pictures, which are smaller in all.
func holdsOnly(t *Tree, wanted func(name string) bool, pictures int) bool {
	found, excess := false, int64(0)
	for name, size := range t.Files() {
		if t.namesSample(name) {
			if pictures, excess = pictures-1, excess+size; pictures < 0 {
				return false
			}
		} else if wanted(name) {
			found, excess = true, excess-size
		}
	}
	return found && excess <= 0 && len(t.Options.Bytes) == 0
}

// illustrations is how many pictures the README of a download may have.
const illustrations = 16

// containersIn returns the wanted files, and counts the others as passed over. One that cannot be read fails the whole listing.
func containersIn(t *Tree, what string, wanted func(name string) bool) (names []string, _ error) {
	for _, fault := range t.catalog.Faults {
		if wanted(fault.Name) {
			return nil, problem.InFile(t.place(fault.Name).Path(), fault.Err)
		}
	}
	for _, file := range filesWhere(t, wanted) {
		names = append(names, file.Key)
	}
	if t.listing.Ignored += t.catalog.Files.Len() - len(names); len(names) == 0 {
		return nil, fmt.Errorf("it holds no %s", what)
	}
	return names, nil
}

func isInContainer(item *Item) bool { return recordOf(item) != nil && recordOf(item).InContainer }

// openContainer gives random access to a file, until the Listing is closed.
func (l *Listing) openContainer(ctx context.Context, name string, access tree.Access) (*io.SectionReader, error) {
	content, err := l.containers.Open(ctx, l.root.Join(name), access)
	return content, l.inContainer(name, err)
}

func (l *Listing) inContainer(name string, cause error) error {
	return inFile(l.root.Join(name).Path(), cause)
}

// appendSpan appends so many bytes of a container.
func appendSpan(dst []byte, from io.ReaderAt, offset, size int64) ([]byte, error) {
	start := len(dst)
	dst = slices.Grow(dst, int(size))[:start+int(size)]
	if n, err := from.ReadAt(dst[start:], offset); n < int(size) {
		return dst[:start], fmt.Errorf("reading at byte %d: %w", offset, err)
	}
	return dst, nil
}

// rowKey is the key of a container's row. Keys sort as the rows do.
func rowKey(container string, row, rows int) string {
	digits := strconv.Itoa(row)
	return container + "/" + strings.Repeat("0", max(len(strconv.Itoa(rows)), 6)-len(digits)) + digits
}

// hubName matches the names that the Hugging Face hub gives files, which start with any split's name.
var hubName = regexp.MustCompile(`([\pL\pN_]+)-\d{5}-of-\d{5}`)

// splitOfContainer returns the split in a container's path, or "".
func splitOfContainer(name string) string {
	if match := hubName.FindStringSubmatch(path.Base(name)); match != nil && match[1] != "data" {
		return strings.ToLower(match[1])
	}
	return splitIn(strings.ReplaceAll(name, "t10k", "test"))
}

// splitsOfContainers returns each container's split. Where only some name one, the others get their own names, and so stay out of train.
func splitsOfContainers(names []string) map[string]string {
	found, named := map[string]string{}, false
	for _, name := range names {
		found[name] = splitOfContainer(name)
		named = named || found[name] != ""
	}
	for _, name := range names {
		if top, _, _ := strings.Cut(name, "/"); named {
			found[name] = cmp.Or(found[name], splits.Fit(strings.ToLower(cmp.Or(strings.TrimRight(stemOf(top), "0123456789-_"), "other"))))
		}
	}
	return found
}
