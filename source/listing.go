package source

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/source/internal/download"
	"github.com/tfshard/tfshard/store"
)

// Item is a sample that has not been read.
type Item struct {
	Key   string // Its path below the source, with slashes, or a volume's or a protocol's id.
	Split string
	Label string // The text or the class's name, in NFC.
	Group string // What it must share a split with, or "".
	Size  int64  // In bytes.

	details *details
}

// details are what few data sets have, so that an Item without them stays small.
type details struct {
	files     []string // Where they are not just the key.
	isVolume  bool
	boxes     []float32
	boxSlices []int64
	cells     []string // For each of the Listing's Features, its values with valueEnd after each.
}

// lastCell holds the classes of the boxes, where they have any.
func (d *details) lastCell() *string { return &d.cells[len(d.cells)-1] }

func (item *Item) more() *details {
	if item.details == nil {
		item.details = new(details)
	}
	return item.details
}

// Files reads what a Listing names. It is safe for concurrent use, and is closed with the Listing if it is an io.Closer.
type Files interface {
	// Append appends a file's content to dst.
	Append(ctx context.Context, dst []byte, name string) ([]byte, error)
	// Path tells a person where a file is. The empty name is the source itself.
	Path(name string) string
}

// Listing is all the samples of a Source.
type Listing struct {
	Items     []Item // Sorted by key, and then by split.
	LabelKind schema.LabelKind
	// Features are what samples have beside an image, a label and a key.
	Features []Column
	// NotImages says that the files are plain bytes. The others say what samples may have.
	NotImages, HasBoxes, HasSlices, HasGroups bool
	// HasSplits says that the source names its splits. Otherwise all is in train.
	HasSplits bool
	// MaxSize makes Load refuse a sample of more bytes.
	MaxSize int64

	// Problems are the samples that are bad on sight. They are not among the Items.
	Problems problem.List
	// Ignored counts the files and folders that were passed over, and Unlisted
	// the images that have no row in the table or are in no split list.
	Ignored, Unlisted int
	// UnusedColumns are the table's columns that no option names.
	UnusedColumns []string

	files        Files
	boxPixels    bool
	classes      numbering
	valueClasses []numbering // For each of the Features.
}

// NewListing makes the Listing of a Source of your own. Classes are numbered
// in the order of their sorted names, over all splits together.
func NewListing(items []Item, kind schema.LabelKind, files Files) *Listing {
	sortItems(items)
	listing := &Listing{Items: items, LabelKind: kind, files: files}
	if kind == schema.Class {
		listing.classes = newNumbering(distinct(items, func(item *Item) string { return item.Label }))
	}
	return listing
}

func sortItems(items []Item) {
	slices.SortFunc(items, func(a, b Item) int {
		if order := cmp.Compare(a.Key, b.Key); order != 0 {
			return order
		}
		return cmp.Compare(a.Split, b.Split)
	})
}

func distinct(items []Item, of func(*Item) string) []string {
	seen := map[string]bool{}
	for i := range items {
		seen[of(&items[i])] = true
	}
	return slices.Sorted(maps.Keys(seen))
}

// Close closes an archive, and removes its temporary copy. No sample can be loaded after it.
func (l *Listing) Close() error {
	if closer, ok := l.files.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

// Splits returns the names of the splits, sorted.
func (l *Listing) Splits() []string {
	return distinct(l.Items, func(item *Item) string { return item.Split })
}

// Split returns the items of one split.
func (l *Listing) Split(name string) (items []*Item) {
	for i := range l.Items {
		if l.Items[i].Split == name {
			items = append(items, &l.Items[i])
		}
	}
	return items
}

// Characters returns the sorted characters of all text labels.
func (l *Listing) Characters() (characters []string) {
	if l.LabelKind != schema.Text {
		return nil
	}
	seen := map[rune]bool{}
	for _, item := range l.Items {
		for _, char := range item.Label {
			seen[char] = true
		}
	}
	for _, char := range slices.Sorted(maps.Keys(seen)) {
		characters = append(characters, string(char))
	}
	return characters
}

// Fingerprint tells lists of items apart by all that is known of them without reading their files.
func (l *Listing) Fingerprint(items []*Item) uint64 {
	hash := xxh3.New()
	fmt.Fprintf(hash, "%q %q\n", l.Classes(), l.FeatureClasses())
	for _, item := range items {
		if fmt.Fprintf(hash, "%q %q %d\n", item.Key, item.Label, item.Size); item.details != nil {
			fmt.Fprintf(hash, "%v %v %q\n", item.details.boxes, item.details.boxSlices, item.details.cells)
		}
	}
	return hash.Sum64()
}

// Path tells a person where the source is.
func (l *Listing) Path() string { return l.files.Path("") }

// Readers returns how many samples to load at once, given so many cores. In a bucket that is more, since each is a wait.
func (l *Listing) Readers(cores int) int { return readersOf(l.Path(), cores) }

func readersOf(path string, cores int) int {
	const inFlight = 64
	if store.IsURL(path) && !download.IsURL(path) {
		return max(cores, inFlight)
	}
	return cores
}

// Problem places a cause at an item.
func (l *Listing) Problem(item *Item, cause error) *problem.Error {
	return itemProblem(l.files, item, cause)
}

func itemProblem(files Files, item *Item, cause error) *problem.Error {
	name := item.Key
	if item.details != nil && len(item.details.files) == 1 {
		name = item.details.files[0]
	}
	fault := problem.InFile(files.Path(name), cause)
	fault.Key = item.Key
	return fault
}
