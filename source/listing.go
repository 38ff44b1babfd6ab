package source

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/jobs/budget"
	"github.com/tfshard/tfshard/internal/records/spill"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/source/internal/download"
	"github.com/tfshard/tfshard/source/internal/tree"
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
	// Warnings say how something doubtful was read.
	Warnings problem.List
	// Ignored counts the files and folders that were passed over, and Unlisted
	// the images that have no row in the table or are in no split list.
	Ignored, Unlisted int
	// UnusedColumns are the table's columns that no option names.
	UnusedColumns []string
	// StoredTransform is the steps that the images have been through already, if that is known.
	StoredTransform string

	items  *spill.List[Item] // The Items while they are listed, and after ListOnDisk.
	spec   sample.Spec
	ids    map[string]map[string]int64 // By field, and then by class name.
	reader Reader
	root   tree.Place // The folder at which the names of files start.

	containers *tree.Containers
}

// NewListing makes the Listing of a Source of your own, whose Samples need a Reader.
// Items that could not be stored and read back, such as two with one key, become its Problems.
func NewListing(found Samples) (*Listing, error) {
	if found.Reader == nil {
		return nil, problem.Optionf("a Source of your own needs a Reader")
	}
	l := &Listing{root: tree.Place{Tree: tree.FS{Files: embed.FS{}}}, containers: new(tree.Containers)} // It has no files.
	found.items = listOf(found.Items)
	if err := l.fill(found); err != nil {
		return nil, err
	}
	l.Items, l.items = l.items.Slice(), nil
	return l, nil
}

// fill takes the samples that pass the checks, and completes the spec with their classes and characters.
func (l *Listing) fill(found Samples) error {
	l.items, l.spec, l.reader, l.ids = found.items, found.Spec.Clone(), found.Reader, map[string]map[string]int64{}
	hasGroups := false
	for _, item := range l.items.All() {
		hasGroups, l.HasSplits = hasGroups || item.Group != "", l.HasSplits || item.Split != ""
	}
	if hasGroups && l.spec.Index(sample.Group) < 0 {
		l.spec = append(l.spec, sample.Field{Name: sample.Group, Kind: "text"})
	}
	if err := l.spec.Validate(); err != nil && l.Layout != "" {
		return errors.New(err.Error()) // The files have named the fields, so the call is not at fault.
	} else if err != nil {
		return err
	}
	l.admit()
	l.numberClasses(&found)
	if i := l.spec.Index(sample.Label); i >= 0 && l.spec[i].Kind == "text" && l.spec[i].Charset == nil {
		l.spec[i].Charset = charactersOf(l.items)
	}
	slices.SortStableFunc(l.Problems, func(a, b *problem.Error) int { return cmp.Compare(a.File, b.File) })
	return nil
}

// admit takes the items whose keys, splits and labels are fit to store. Of those that share a key in a split, it takes the first.
func (l *Listing) admit() {
	l.items.Sort(compareItems)
	var lastKey, lastSplit string
	_ = l.sift(l.items, func(item *Item) error {
		item.Split = cmp.Or(item.Split, splits.Default)
		repeated := item.Key == lastKey && item.Split == lastSplit
		lastKey, lastSplit = item.Key, item.Split
		switch {
		case item.Key == "":
			return errors.New("a sample has no key")
		case l.Layout == "" && !utf8.ValidString(item.Key): // A file's name is stored as it is.
			return fmt.Errorf("its key %q is not UTF-8", item.Key)
		case repeated:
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

// keep returns the items that pass a check, and adds the others to the Problems. It stops at a usage error.
func (l *Listing) keep(items []Item, check func(i int, item *Item) error) ([]Item, error) {
	kept := items[:0]
	for i := range items {
		switch err := check(i, &items[i]); {
		case err == nil:
			kept = append(kept, items[i])
		case problem.KindOf(err) == problem.Usage:
			return nil, err
		default:
			l.report(l.Problem(&items[i], err))
		}
	}
	return kept, nil
}

// sift is keep for a list, which it changes.
func (l *Listing) sift(items *spill.List[Item], check func(item *Item) error) error {
	return items.Rewrite(func(part []Item) ([]Item, error) {
		return l.keep(part, func(_ int, item *Item) error { return check(item) })
	})
}

func (l *Listing) report(fault *problem.Error) { l.Problems = append(l.Problems, fault) }

func charactersOf(items *spill.List[Item]) (characters []string) {
	seen := map[rune]bool{}
	for _, item := range items.All() {
		for _, char := range item.Label {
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
	if l.items != nil {
		l.items.Close()
	}
	if closer, ok := l.reader.(io.Closer); ok {
		err = closer.Close()
	}
	return errors.Join(err, l.containers.Close(), l.root.Tree.Close())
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

// Fingerprint hashes the classes, and the items' keys, labels, sizes and attached data.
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
func (l *Listing) Path() string { return cmp.Or(l.root.Path(), "the source") }

// Readers returns how many samples to load at once on so many cores. For a bucket it is more, since loads mostly wait.
func (l *Listing) Readers(cores int) int {
	const inFlight = 64
	if path := l.Path(); address.IsURL(path) && !download.IsURL(path) {
		return max(cores, budget.Requests(inFlight))
	}
	return cores
}

// Problem places a cause at an item's file, or at the slice that it names.
func (l *Listing) Problem(item *Item, cause error) *problem.Error {
	name, files := item.Key, item.Files()
	if isInContainer(item) {
		if name = files[0]; problem.InFile("", cause).File == "" {
			cause = fmt.Errorf("%s: %w", item.Key, cause)
		}
	} else if len(files) == 1 || recordOf(item) != nil {
		name = files[0]
	} else if in, ok := errors.AsType[*sample.SliceError](cause); ok && in.Slice < len(files) {
		name, cause = files[in.Slice], fmt.Errorf("slice %d of %s: %w", in.Slice, item.Key, in.Err)
	}
	fault := problem.InFile(l.root.Join(name).Path(), cause)
	fault.Key = item.Key
	return fault
}
