// Package tree lists and reads the files of a folder, an archive or an fs.FS. Names
// are relative to its top, with slashes.
package tree

import (
	"cmp"
	"context"
	"io"
	"path/filepath"
	"strings"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/records/spill"
	"github.com/tfshard/tfshard/store"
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
	Files  *spill.List[File] // Sorted by name. A long list has a temporary file until it is closed.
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

// tempError is a failure of a temporary file. It counts as store.ErrUnavailable, so that no sample is skipped as bad for it.
type tempError struct{ error }

func (e tempError) Unwrap() []error { return []error{e.error, store.ErrUnavailable} }

// NewContents returns contents that have the given files.
func NewContents(files ...File) *Contents {
	form := spill.Form[File]{Key: func(f *File) *string { return &f.Name }, Rest: func(c *spill.Coder, f *File) { c.Int(&f.Size) }}
	return &Contents{Files: spill.NewList(form, files)}
}

// Sort puts the Files in the order of their names.
func (c *Contents) Sort() { c.Files.Sort(func(a, b File) int { return cmp.Compare(a.Name, b.Name) }) }

// Search returns the position of a name among the Files, or where it would be.
func (c *Contents) Search(name string) (int, bool) {
	i, _, found := c.Files.Search(name)
	return i, found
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
