// Package tree lists and reads the files of a folder, an archive or an fs.FS. Names
// are relative to its top, with slashes.
package tree

import (
	"cmp"
	"context"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/internal/address"
)

// Tree is a folder or an archive. It is safe for concurrent use.
type Tree interface {
	// Walk finds the files below a folder, which is "" for the top, and names them from there.
	Walk(ctx context.Context, folder string) (*Contents, error)
	// Open streams a file. A missing one gives fs.ErrNotExist.
	Open(ctx context.Context, name string) (io.ReadCloser, error)
	// Append appends a file's content to dst.
	Append(ctx context.Context, dst []byte, name string) ([]byte, error)
	// Path tells a person where a file is.
	Path(name string) string
	Close() error
}

// Contents is what a walk found.
type Contents struct {
	Files  []File // Sorted by name.
	Faults []Fault
	Hidden int // The files and folders that were passed over.
}

// File is a regular file.
type File struct {
	Name string
	Size int64
}

// Fault is an entry that cannot be read.
type Fault struct {
	Name string
	Err  error
	// MayBeFolder says that more than one file may be lost.
	MayBeFolder bool
}

// Search returns the position of a name among the Files, or where it would be.
func (c *Contents) Search(name string) (int, bool) {
	return slices.BinarySearchFunc(c.Files, name, func(file File, name string) int { return cmp.Compare(file.Name, name) })
}

// Beside resolves a path that is written in a file, unless it is absolute or a URL.
func Beside(file, written string) string {
	if filepath.IsAbs(written) || strings.Contains(written, "://") {
		return written
	}
	return address.Join(address.Dir(file), strings.ReplaceAll(written, `\`, "/"))
}

// join is path.Join for names that are clean already.
func join(folder, name string) string {
	if folder == "" || name == "" {
		return folder + name
	}
	return folder + "/" + name
}
