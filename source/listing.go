package source

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/address"
	"github.com/tfshard/tfshard/internal/splits"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/source/internal/download"
)

// Listing is all the samples of a Source.
type Listing struct {
	Items []Item // Sorted by key, and then by split.
	// Layout names the layout that listed them. It is empty for a Source of your own.
	Layout string
	// HasSplits says that the source names its splits. Otherwise all is in train.
	HasSplits bool
	// MaxSize makes Load refuse a sample of more bytes. The default is 1 GiB.
	MaxSize int64

	// Problems are the samples that are bad on sight. They are not among the Items.
	Problems problem.List
	// Ignored counts the files and folders that were passed over, and Unlisted
	// the images that have no row in the table or are in no split list.
	Ignored, Unlisted int
	// UnusedColumns are the table's columns that no option names.
	UnusedColumns []string

	spec   sample.Spec
	ids    map[string]map[string]int64 // By field, and then by class name.
	reader Reader
	files  rooted
}

// NewListing makes the Listing of a Source of your own, whose Samples need a Reader.
// Items that could not be stored and read back, such as two with one key, become its Problems.
func NewListing(found Samples) (*Listing, error) {
	if found.Reader == nil {
		return nil, problem.Optionf("a Source of your own needs a Reader")
	}
	return newListing(found, rooted{}, nil)
}

func newListing(found Samples, files rooted, problems problem.List) (*Listing, error) {
	l := &Listing{spec: found.Spec.Clone(), ids: map[string]map[string]int64{}, reader: found.Reader, files: files, Problems: problems}
	if l.spec.Index(groupField) < 0 && slices.ContainsFunc(found.Items, func(item Item) bool { return item.Group != "" }) {
		l.spec = append(l.spec, sample.Field{Name: groupField, Kind: "text"})
	}
	if err := l.spec.Validate(); err != nil {
		return nil, err
	}
	l.admit(found.Items)
	l.numberClasses(&found)
	if i := l.spec.Index(sample.Label); i >= 0 && l.spec[i].Kind == "text" && l.spec[i].Charset == nil {
		l.spec[i].Charset = charactersOf(l.Items)
	}
	slices.SortStableFunc(l.Problems, func(a, b *problem.Error) int { return cmp.Compare(a.File, b.File) })
	return l, nil
}

// admit takes the items whose keys, splits and labels are fit to store. Of those that share a key in a split, it takes the first.
func (l *Listing) admit(items []Item) {
	for i := range items {
		l.HasSplits = l.HasSplits || items[i].Split != ""
		items[i].Split = cmp.Or(items[i].Split, splits.Default)
	}
	sortItems(items)
	l.Items = items
	var previous Item
	l.keep(func(item *Item) error {
		before := previous
		switch previous = *item; {
		case item.Key == "":
			return errors.New("a sample has no key")
		case l.files.tree == nil && !utf8.ValidString(item.Key): // A file's name is stored as it is.
			return fmt.Errorf("its key %q is not UTF-8", item.Key)
		case item.Key == before.Key && item.Split == before.Split:
			return fmt.Errorf("another sample of %s has this key", item.Split)
		case item.Split != splits.Default && splits.Check(item.Split) != nil:
			return errors.New(splits.Check(item.Split).Error()) // The data is at fault here, and not the call.
		case !utf8.ValidString(item.Label):
			return errLabelNotUTF8
		}
		item.Label = label.Normalize(item.Label)
		return nil
	})
}

// keep moves the items that fail a check to the Problems.
func (l *Listing) keep(check func(item *Item) error) {
	l.Items, _ = keepItems(l.Items, l.files, &l.Problems, func(_ int, item *Item) error { return check(item) })
}

func charactersOf(items []Item) (characters []string) {
	seen := map[rune]bool{}
	for i := range items {
		for _, char := range items[i].Label {
			seen[char] = true
		}
	}
	for _, char := range slices.Sorted(maps.Keys(seen)) {
		characters = append(characters, string(char))
	}
	return characters
}

// Spec returns the samples' fields, with their classes and the characters of their labels. The caller may change it.
func (l *Listing) Spec() sample.Spec { return l.spec.Clone() }

// Close closes the Reader and an archive, and removes its temporary copy. No sample can be loaded after it.
func (l *Listing) Close() (err error) {
	if closer, ok := l.reader.(io.Closer); ok {
		err = closer.Close()
	}
	if l.files.tree != nil {
		err = errors.Join(err, l.files.tree.Close())
	}
	return err
}

// Splits returns the names of the splits, sorted.
func (l *Listing) Splits() []string {
	seen := map[string]bool{}
	for i := range l.Items {
		seen[l.Items[i].Split] = true
	}
	return slices.Sorted(maps.Keys(seen))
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

// Fingerprint tells lists of items apart by all that is known of them without reading their files.
// Saved states hold it, so its value must not change.
func (l *Listing) Fingerprint(items []*Item) uint64 {
	classes := classesByFeature(l.spec)
	labels := classes[sample.Label]
	delete(classes, sample.Label)
	hash := xxh3.New()
	fmt.Fprintf(hash, "%q %q\n", labels, classes)
	for _, item := range items {
		if fmt.Fprintf(hash, "%q %q %d\n", item.Key, item.Label, item.Size); item.attached != nil {
			fmt.Fprintln(hash, item.Data())
		}
	}
	return hash.Sum64()
}

// Path tells a person where the source is.
func (l *Listing) Path() string { return cmp.Or(l.files.path(""), "the source") }

// Readers returns how many samples to load at once, given so many cores. In a bucket that is more, since each is a wait.
func (l *Listing) Readers(cores int) int { return readersOf(l.Path(), cores) }

func readersOf(path string, cores int) int {
	const inFlight = 64
	if address.IsURL(path) && !download.IsURL(path) {
		return max(cores, inFlight)
	}
	return cores
}

// Problem places a cause at an item's file, or at the slice that it names.
func (l *Listing) Problem(item *Item, cause error) *problem.Error {
	return itemProblem(l.files, item, cause)
}
