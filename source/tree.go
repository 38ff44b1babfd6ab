package source

import (
	"context"
	"io"
	"io/fs"
	"iter"
	"slices"
	"strings"

	"golang.org/x/text/encoding"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/source/internal/table"
	"github.com/tfshard/tfshard/source/internal/tree"
)

// Tree is the files of a source as a Layout sees them, whether they lie in a folder, an archive or a bucket.
// Names start at the source's root and have slashes. Hidden files are left out.
type Tree struct {
	// Options are the caller's, completed by those of a recipe.
	Options Options

	origin   origin
	files    rooted
	catalog  *catalog
	encoding encoding.Encoding
	labels   labeller
	lists    []splitList // Those of Options.SplitLists, once they are opened.

	problems          problem.List
	withheld          map[string]bool // The keys of bad rows, which need no second problem.
	ignored, unlisted int
	unusedColumns     []string
}

// rooted is the files below one folder of a tree.
type rooted struct {
	tree tree.Tree
	root string
}

func (r rooted) path(name string) string {
	if r.tree == nil { // A Source of the user's own has no files.
		return name
	}
	return r.tree.Path(tree.Join(r.root, name))
}

func (r rooted) open(ctx context.Context, name string) (io.ReadCloser, error) {
	if r.tree == nil {
		return nil, fs.ErrNotExist
	}
	return r.tree.Open(ctx, tree.Join(r.root, name))
}

func (r rooted) appendFile(ctx context.Context, dst []byte, name string) ([]byte, error) {
	if r.tree == nil {
		return dst, fs.ErrNotExist
	}
	return r.tree.Append(ctx, dst, tree.Join(r.root, name))
}

// Files yields the name and size of each file, sorted by name.
func (t *Tree) Files() iter.Seq2[string, int64] {
	return func(yield func(string, int64) bool) {
		for _, file := range t.catalog.Files {
			if !yield(file.Name, file.Size) {
				return
			}
		}
	}
}

// Find returns the item for a file, however the accents in its name are composed.
func (t *Tree) Find(name string) (item Item, found bool) {
	if i, found := t.catalog.find(name); found {
		return Item{Key: t.catalog.Files[i].Name, Size: t.catalog.Files[i].Size}, true
	}
	return item, false
}

// Open opens a file, which is also an io.ReaderAt unless it lies in a zip or an fs.FS that has none. It is safe for concurrent use.
func (t *Tree) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	return t.files.open(ctx, name)
}

// ReadText reads a file that is in Options.Encoding. It is safe for concurrent use.
func (t *Tree) ReadText(ctx context.Context, name string) (string, error) {
	return place{t.files.tree, tree.Join(t.files.root, name)}.readText(ctx, t.encoding)
}

// Reject records that a file's sample is bad. The layout leaves that sample out of its list.
func (t *Tree) Reject(name string, cause error) {
	t.problems = append(t.problems, itemProblem(t.files, &Item{Key: name}, cause))
}

// Images returns an item for each picture, which is known by its extension or its content, and counts the other files as passed over.
// A picture in a format that is not read is among them, and is refused when it is checked.
func (t *Tree) Images(ctx context.Context) ([]Item, error) {
	items := make([]Item, 0, len(t.catalog.Files))
	for name, size := range t.Files() {
		switch isSample, err := t.holdsSample(ctx, name); {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err != nil:
			t.Reject(name, err)
		case isSample:
			items = append(items, Item{Key: name, Size: size})
		case !t.labels.isLabelFile(name):
			t.ignored++
		}
	}
	return items, nil
}

// namesSample reports whether a file's name says that it is an image, or one of Options.Bytes.
func (t *Tree) namesSample(name string) bool {
	if len(t.Options.Bytes) == 0 {
		return codec.HasImageExtension(name)
	}
	return !t.labels.isLabelFile(name) && slices.ContainsFunc(t.Options.Bytes, func(extension string) bool {
		return extension == "*" || strings.HasSuffix(strings.ToLower(name), "."+strings.ToLower(strings.TrimLeft(extension, "*.")))
	})
}

func (t *Tree) holdsSample(ctx context.Context, name string) (bool, error) {
	if named := t.namesSample(name); named || len(t.Options.Bytes) > 0 || t.labels.isLabelFile(name) {
		return named, nil
	}
	head, err := readHead(ctx, t, name, codec.SniffLen)
	return codec.Sniff(head) != codec.Unknown, err
}

// keep returns the items that pass a check, and records the others as problems. A wrong call ends it.
func (t *Tree) keep(items []Item, check func(i int, item *Item) error) ([]Item, error) {
	return keepItems(items, t.files, &t.problems, check)
}

// place is a file in any tree, the source's or another.
type place struct {
	tree tree.Tree
	name string
}

func (p place) path() string { return p.tree.Path(p.name) }

func (p place) readText(ctx context.Context, from encoding.Encoding) (string, error) {
	file, err := p.tree.Open(ctx, p.name)
	if err != nil {
		return "", problem.InFile(p.path(), err)
	}
	defer file.Close()
	text, err := table.ReadText(file, from)
	return text, inFile(p.path(), err)
}

// inFile places a cause in a file, unless it is nil or blames the call.
func inFile(file string, cause error) error {
	if cause == nil || problem.KindOf(cause) == problem.Usage {
		return cause
	}
	return problem.InFile(file, cause)
}
