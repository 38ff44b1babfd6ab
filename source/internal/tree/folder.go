package tree

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/tfshard/tfshard/store"
)

// Folder is the Tree below a path. Links are followed, except in a loop.
type Folder struct {
	Store store.Store
	Top   string
}

// Path implements Tree.
func (f Folder) Path(name string) string { return store.Join(f.Top, name) }

// Append implements Tree.
func (f Folder) Append(ctx context.Context, dst []byte, name string) ([]byte, error) {
	return store.AppendFile(ctx, f.Store, dst, f.Path(name))
}

// Open implements Tree.
func (f Folder) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	file, err := f.Store.Open(ctx, f.Path(name))
	if err != nil {
		return nil, err
	}
	return readCloser{io.NewSectionReader(file, 0, math.MaxInt64), file}, nil
}

type readCloser struct {
	io.Reader
	io.Closer
}

// Close implements Tree.
func (Folder) Close() error { return nil }

// Walk implements Tree.
func (f Folder) Walk(ctx context.Context, folder string) (*Contents, error) {
	f.Top = f.Path(folder)
	top, err := f.Store.Stat(ctx, f.Top)
	if err != nil {
		return nil, err
	} else if !top.IsDir() {
		return nil, errors.New("not a folder")
	}
	w := walk{Folder: f, above: append(parentsOf(f.Top), top)}
	if err := cmp.Or(w.visit(ctx, ""), ctx.Err()); err != nil {
		return nil, err
	}
	slices.SortFunc(w.Files, func(a, b File) int { return cmp.Compare(a.Name, b.Name) })
	return &w.Contents, nil
}

type walk struct {
	Folder
	Contents
	above []fs.FileInfo // A link to one of these folders would be a loop.
}

// parentsOf returns the folders around a local one.
func parentsOf(folder string) (parents []fs.FileInfo) {
	current, _ := filepath.Abs(folder)
	current, err := filepath.EvalSymlinks(current)
	for ; err == nil && filepath.Dir(current) != current; current = filepath.Dir(current) {
		if info, err := os.Stat(filepath.Dir(current)); err == nil {
			parents = append(parents, info)
		}
	}
	return parents
}

func (w *walk) visit(ctx context.Context, dir string) error {
	var subfolders []fs.FileInfo
	for entry, err := range w.Store.List(ctx, w.Path(dir)) {
		if err != nil {
			return err
		}
		switch name := Join(dir, entry.Name()); {
		case isHidden(entry.Name()) || entry.IsDir() && w.loops(entry):
			w.Hidden++
		case entry.IsDir():
			subfolders = append(subfolders, entry)
		case entry.Mode().IsRegular():
			w.Files = append(w.Files, File{name, entry.Size()})
		case entry.Mode()&fs.ModeSymlink != 0:
			w.Faults = append(w.Faults, Fault{name, errors.New("the link is broken"), path.Ext(name) == ""})
		default:
			w.Faults = append(w.Faults, Fault{name, errNotRegular, false})
		}
	}
	for _, subfolder := range subfolders {
		name := Join(dir, subfolder.Name())
		w.above = append(w.above, subfolder)
		if err := w.visit(ctx, name); err != nil {
			w.Faults = append(w.Faults, Fault{name, err, true})
		}
		w.above = w.above[:len(w.above)-1]
	}
	return nil
}

var errNotRegular = errors.New("not a regular file")

func (w *walk) loops(entry fs.FileInfo) bool {
	return slices.ContainsFunc(w.above, func(above fs.FileInfo) bool { return os.SameFile(above, entry) })
}
