package source

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"slices"
	"strings"

	"golang.org/x/text/encoding"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/records/spill"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/source/internal/tree"
	"github.com/tfshard/tfshard/store"
)

// Tree is the files of a source as a Layout sees them, whether they lie in a folder, an archive or a bucket.
// Names start at the source's root and have slashes. Hidden files are left out.
type Tree struct {
	// Options are the caller's, completed by those of a recipe.
	Options Options

	origin   origin
	listing  *Listing // The result, which gathers problems and counts from the start.
	catalog  *catalog
	encoding encoding.Encoding
	labels   labeller
	lists    []splitList     // Those of Options.SplitLists, once they are opened.
	spilled  []spilled       // All that may have a temporary file.
	withheld map[string]bool // The keys of bad rows, which need no second problem.
	outage   error           // The first failure of the store where a file's own fault is passed over.

	unusedSplitColumn string // A column that names splits, and that no option takes.
}

// spilled is a list or a buffer that moves to a temporary file once it is long.
type spilled interface {
	Close()
	Err() error
}

// temporary has a list or a buffer checked and closed when the listing ends, and returns it.
func temporary[T spilled](t *Tree, value T) T {
	t.spilled = append(t.spilled, value)
	return value
}

func (t *Tree) newItems() *spill.List[Item] { return temporary(t, spill.NewList(itemForm, nil)) }

// closeFiles removes all temporary files but that of the listing's items, and returns the first failure of any.
func (t *Tree) closeFiles() (err error) {
	if t.catalog.Contents != nil {
		temporary(t, t.catalog.Files)
	}
	for _, value := range t.spilled {
		if err = cmp.Or(err, value.Err()); value != spilled(t.listing.items) {
			value.Close()
		}
	}
	return err
}

// tolerate passes over the failure to read a file for a guess. An outage still fails the listing, since the guess may then be wrong.
func (t *Tree) tolerate(err error) {
	if t.outage == nil && errors.Is(err, store.ErrUnavailable) {
		t.outage = err
	}
}

// firstOutage returns a failure of the store that was tolerated or taken for a bad file, or nil.
func (t *Tree) firstOutage() error {
	for _, fault := range t.listing.Problems {
		t.tolerate(fault)
	}
	return t.outage
}

// place returns where a file is. The empty name gives the root.
func (t *Tree) place(name string) tree.Place { return t.listing.root.Join(name) }

// Files yields the name and size of each file, sorted by name.
func (t *Tree) Files() iter.Seq2[string, int64] {
	return func(yield func(string, int64) bool) {
		for _, file := range t.catalog.Files.All() {
			if !yield(file.Name, file.Size) {
				return
			}
		}
	}
}

// Find returns the item for a file, however the accents in its name are composed. It is safe for concurrent use.
func (t *Tree) Find(name string) (item Item, found bool) {
	file, found := t.catalog.find(name)
	return Item{Key: file.Name, Size: file.Size}, found
}

// Open opens a file. It is safe for concurrent use.
// The result is also an io.ReaderAt, except in a zip, or in an fs.FS whose files are not.
func (t *Tree) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	return t.place(name).Open(ctx)
}

// ReadText reads a file that is in Options.Encoding. It is safe for concurrent use.
func (t *Tree) ReadText(ctx context.Context, name string) (string, error) {
	return t.place(name).ReadText(ctx, t.encoding)
}

// Reject records that a file's sample is bad. The layout leaves that sample out of its list.
func (t *Tree) Reject(name string, cause error) {
	t.listing.report(t.listing.Problem(&Item{Key: name}, cause))
}

// rejectIn records that another file's entry for an item is bad.
func (t *Tree) rejectIn(file tree.Place, item *Item, cause error) {
	t.listing.report(t.listing.Problem(item, problem.InFile(file.Path(), cause)))
}

// warn notes something that the user should know, and that costs no sample.
func (t *Tree) warn(file tree.Place, format string, args ...any) {
	t.listing.Warnings = append(t.listing.Warnings, problem.InFilef(file.Path(), format, args...))
}

// Images returns an item for each picture, which is known by its extension or its content, and counts the other files as passed over.
// A picture in a format that is not read is among them, and is refused when it is checked.
func (t *Tree) Images(ctx context.Context) ([]Item, error) {
	items, err := t.images(ctx)
	return items.Slice(), cmp.Or(err, items.Err())
}

func (t *Tree) images(ctx context.Context) (*spill.List[Item], error) {
	items := t.newItems()
	items.Grow(t.catalog.Files.Len())
	for name, size := range t.Files() {
		switch isSample, err := t.holdsSample(ctx, name); {
		case ctx.Err() != nil:
			return items, ctx.Err()
		case err != nil:
			t.Reject(name, err)
		case isSample:
			items.Append(Item{Key: name, Size: size})
		case !t.labels.isLabelFile(name):
			t.listing.Ignored++
		}
	}
	return items, nil
}

// namedSamples is images for the files whose names say that they are samples. It counts no others.
func (t *Tree) namedSamples() *spill.List[Item] {
	items := t.newItems()
	for name, size := range t.Files() {
		if t.namesSample(name) {
			items.Append(Item{Key: name, Size: size})
		}
	}
	return items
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

// inFile places a cause in a file, unless it is nil or a usage error.
func inFile(file string, cause error) error {
	if cause == nil || problem.KindOf(cause) == problem.Usage {
		return cause
	}
	return problem.InFile(file, cause)
}
