package source

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/store"
)

// Folder is the images below a folder. Its top folders are splits if they are
// named train, val, valid, validation, dev or test, and the folders below those
// are classes unless options give other labels.
//
// An image is known by its content or its extension. Other files, and hidden
// files and folders, are passed over. Links are followed, except in a loop.
func Folder(path string, options Options) Source {
	return &folder{root: path, store: store.OrDefault(options.Store), options: options}
}

type folder struct {
	root    string
	store   store.Store
	options Options
}

func (f *folder) Path(name string) string { return store.Join(f.root, name) }

func (f *folder) Append(ctx context.Context, dst []byte, name string) ([]byte, error) {
	return store.AppendFile(ctx, f.store, dst, f.Path(name))
}

func (f *folder) List(ctx context.Context) (*Listing, error) {
	labeller, err := newLabeller(f.options)
	if err != nil {
		return nil, err
	}
	root, err := f.store.Stat(ctx, f.root)
	if err == nil && !root.IsDir() {
		err = errors.New("not a folder")
	}
	walk := walk{folder: f, above: append(parentsOf(f.root), root)}
	if err == nil {
		err = walk.visit(ctx, "")
	}
	if err == nil {
		err = ctx.Err()
	}
	if err != nil {
		return nil, problem.InFile(f.root, err)
	}
	return labeller.list(walk.found, f)
}

// found is the images of a source before they have splits and labels.
type found struct {
	items    []Item
	problems problem.List
	ignored  int
}

type walk struct {
	*folder
	found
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
	for entry, err := range w.store.List(ctx, w.Path(dir)) {
		switch {
		case err != nil:
			return err
		case isHidden(entry.Name()) || entry.IsDir() && w.loops(entry):
			w.ignored++
		case entry.IsDir():
			subfolders = append(subfolders, entry)
		default:
			w.addFile(ctx, path.Join(dir, entry.Name()), entry)
		}
	}
	for _, subfolder := range subfolders {
		name := path.Join(dir, subfolder.Name())
		w.above = append(w.above, subfolder)
		if err := w.visit(ctx, name); err != nil {
			w.problems = append(w.problems, problem.InFile(w.Path(name), err))
		}
		w.above = w.above[:len(w.above)-1]
	}
	return nil
}

func (w *walk) loops(entry fs.FileInfo) bool {
	return slices.ContainsFunc(w.above, func(above fs.FileInfo) bool { return os.SameFile(above, entry) })
}

func (w *walk) addFile(ctx context.Context, name string, info fs.FileInfo) {
	var err error
	image := codec.HasImageExtension(name)
	switch {
	case info.Mode()&fs.ModeSymlink != 0 && (image || path.Ext(name) == ""): // It may have been a whole class.
		err = errors.New("the link is broken")
	case !info.Mode().IsRegular() && image:
		err = errors.New("not a regular file")
	case info.Mode().IsRegular() && !image:
		image, err = w.startsLikeImage(ctx, name)
	}
	switch {
	case err != nil:
		w.problems = append(w.problems, problem.InFile(w.Path(name), err))
	case image:
		w.items = append(w.items, Item{Key: name, Size: info.Size()})
	default:
		w.ignored++
	}
}

func (w *walk) startsLikeImage(ctx context.Context, name string) (bool, error) {
	file, err := w.store.Open(ctx, w.Path(name))
	if err != nil {
		return false, err
	}
	defer file.Close()
	head, err := io.ReadAll(io.NewSectionReader(file, 0, codec.SniffLen))
	return codec.Sniff(head) != codec.Unknown, err
}

// isHidden reports whether a name is one that systems and tools leave among a
// user's files. Several of these hold thumbnails.
func isHidden(name string) bool {
	leftovers := []string{"__MACOSX", "Thumbs.db", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found"}
	return strings.HasPrefix(name, ".") || slices.ContainsFunc(leftovers, func(leftover string) bool { return strings.EqualFold(leftover, name) })
}
