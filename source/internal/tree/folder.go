package tree

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"iter"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/internal/jobs/budget"
	"github.com/tfshard/tfshard/internal/jobs/errand"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/store"
)

// Folder is the Tree below a path. Links are followed, except in a loop.
type Folder struct {
	Store store.Store
	Top   string
}

// Path implements Tree.
func (f Folder) Path(name string) string {
	if f.Top == "" && address.IsURL(name) {
		return name
	}
	return address.Join(f.Top, name)
}

// Append implements Tree.
func (f Folder) Append(ctx context.Context, dst []byte, name string) ([]byte, error) {
	return fileio.AppendFile(ctx, f.Store, dst, f.Path(name))
}

// Open implements Tree.
func (f Folder) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	file, _, err := fileio.OpenSized(ctx, f.Store, f.Path(name))
	if err != nil {
		return nil, err
	}
	return readCloser{io.NewSectionReader(file, 0, math.MaxInt64), file}, nil
}

// readCloser is also an io.ReaderAt.
type readCloser struct {
	*io.SectionReader
	io.Closer
}

// Close implements Tree.
func (Folder) Close() error { return nil }

// Walk implements Tree.
func (f Folder) Walk(ctx context.Context, folder string) (*Contents, error) {
	return f.WalkWith(ctx, folder, nil)
}

// WalkWith is Walk, but lists only the folder itself, and leaves those within it to the scouts, if there are any.
func (f Folder) WalkWith(ctx context.Context, folder string, scouts errand.Runner) (*Contents, error) {
	f.Top = f.Path(folder)
	top, err := f.Store.Stat(ctx, f.Top)
	if err != nil {
		return nil, err
	}
	w := f.newWalk(ctx)
	w.scouts, w.shallow = scouts, scouts != nil
	return w.run(ctx, top, parentsOf(f.Top))
}

func (f Folder) newWalk(ctx context.Context) *walk {
	// Each folder lists many subfolders at once, so without a common bound the requests would multiply with the depth.
	const inFlight = 512
	listings := make(chan struct{}, budget.Requests(inFlight))
	return &walk{top: f.Top, list: func(dir string) iter.Seq2[fs.FileInfo, error] {
		return func(yield func(fs.FileInfo, error) bool) {
			listings <- struct{}{}
			defer func() { <-listings }()
			f.Store.List(ctx, f.Path(dir))(yield)
		}
	}}
}

// A walk collects the contents of a folder and of all below it.
type walk struct {
	*Contents
	list    func(dir string) iter.Seq2[fs.FileInfo, error]
	top     string // Its path. In a bucket, several folders are listed at once.
	scouts  errand.Runner
	shallow bool // Subfolders are not entered, but added to pending.
	pending []string
	mutex   sync.Mutex // Guards Contents and pending.
}

func (w *walk) run(ctx context.Context, top fs.FileInfo, parents []fs.FileInfo) (*Contents, error) {
	if !top.IsDir() {
		return nil, errors.New("not a folder")
	}
	w.Contents = NewContents()
	err := w.visit(ctx, "", append(parents, top))
	for err == nil && len(w.pending) > 0 {
		err = w.sendScouts(ctx)
	}
	if err := cmp.Or(err, ctx.Err()); err != nil {
		w.Files.Close()
		return nil, err
	}
	w.Sort()
	slices.SortFunc(w.Faults, func(a, b Fault) int { return cmp.Compare(a.Name, b.Name) })
	return w.Contents, w.Files.Err()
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

// visit adds the contents of dir. It skips a link to any of the folders above, which would be a loop.
func (w *walk) visit(ctx context.Context, dir string, above []fs.FileInfo) error {
	var subfolders []fs.FileInfo
	for entry, err := range w.list(dir) {
		if err != nil {
			return err
		}
		w.mutex.Lock()
		switch name := join(dir, entry.Name()); {
		case entry.Name() == setfile.Lock || entry.Name() == setfile.Stage: // Packing into the source makes these itself.
		case fileio.IsHidden(entry.Name()) || entry.IsDir() && loops(entry, above):
			w.Hidden++
		case entry.IsDir() && w.shallow:
			w.pending = append(w.pending, name)
		case entry.IsDir():
			subfolders = append(subfolders, entry)
		case entry.Mode().IsRegular():
			w.Files.Append(File{name, entry.Size()})
		case entry.Mode()&fs.ModeSymlink != 0:
			w.Faults = append(w.Faults, Fault{name, errors.New("the link is broken"), path.Ext(name) == ""})
		default:
			w.Faults = append(w.Faults, Fault{name, errNotRegular, false})
		}
		w.mutex.Unlock()
	}
	return fileio.Each(ctx, w.top, len(subfolders), func(i int) error {
		return w.enter(ctx, join(dir, subfolders[i].Name()), append(slices.Clip(above), subfolders[i]))
	})
}

// enter is visit for a folder below the top. One that cannot be read is a Fault.
func (w *walk) enter(ctx context.Context, dir string, above []fs.FileInfo) error {
	err := w.visit(ctx, dir, above)
	if err == nil || errors.Is(err, store.ErrUnavailable) {
		return err
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.Faults = append(w.Faults, Fault{dir, err, true})
	return nil
}

var errNotRegular = errors.New("not a regular file")

func loops(entry fs.FileInfo, above []fs.FileInfo) bool {
	return slices.ContainsFunc(above, func(folder fs.FileInfo) bool { return os.SameFile(folder, entry) })
}
