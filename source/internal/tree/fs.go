package tree

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"iter"
	"path"
)

// FS is the Tree in an [fs.FS]. Links are followed as in a [Folder].
type FS struct {
	Files fs.FS
	Name  string // What messages call its top. It may be empty.
}

// Path implements Tree.
func (f FS) Path(name string) string { return join(f.Name, name) }

// Open implements Tree.
func (f FS) Open(_ context.Context, name string) (io.ReadCloser, error) {
	if name = path.Clean(name); !fs.ValidPath(name) {
		return nil, fs.ErrNotExist
	}
	return f.Files.Open(name)
}

// Append implements Tree.
func (f FS) Append(ctx context.Context, dst []byte, name string) ([]byte, error) {
	file, err := f.Open(ctx, name)
	if err != nil {
		return dst, err
	}
	return appendAll(dst, file)
}

// appendAll appends the rest of a file to dst, and closes the file.
func appendAll(dst []byte, file io.ReadCloser) ([]byte, error) {
	defer file.Close()
	content := bytes.NewBuffer(dst)
	_, err := content.ReadFrom(file)
	return content.Bytes(), err
}

// Close implements Tree.
func (FS) Close() error { return nil }

// Walk implements Tree.
func (f FS) Walk(ctx context.Context, folder string) (*Contents, error) {
	top, err := fs.Stat(f.Files, path.Clean(folder))
	if err != nil {
		return nil, err
	}
	w := walk{list: func(dir string) iter.Seq2[fs.FileInfo, error] { return f.list(path.Join(".", folder, dir)) }}
	return w.run(ctx, top, nil)
}

// list describes the entries of a folder. A link is described by its target, if it has one.
func (f FS) list(dir string) iter.Seq2[fs.FileInfo, error] {
	return func(yield func(fs.FileInfo, error) bool) {
		entries, err := fs.ReadDir(f.Files, dir)
		if err != nil {
			yield(nil, err)
			return
		}
		for _, entry := range entries {
			info, err := fs.Stat(f.Files, path.Join(dir, entry.Name()))
			if err != nil {
				info, err = entry.Info()
			}
			if !yield(info, err) {
				return
			}
		}
	}
}
