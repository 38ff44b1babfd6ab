// Package source lists the samples of a data set as it lies on disk. Listing
// reads names and sizes; a sample's bytes are read only when it is loaded.
package source

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/schema"
)

// Source is a data set that is not in shards.
type Source interface {
	List(ctx context.Context) (*Listing, error)
}

// Item is a sample that has not been read.
type Item struct {
	Key   string // Its path below the source, with slashes.
	Split string
	Label string // The text or the class's name, in NFC.
	Size  int64  // In bytes.
}

// Files reads what a Listing names. It is safe for concurrent use.
type Files interface {
	// Append appends a file's content to dst.
	Append(ctx context.Context, dst []byte, name string) ([]byte, error)
	// Path tells a person where a file is. The empty name is the source itself.
	Path(name string) string
}

// Listing is all the samples of a Source.
type Listing struct {
	Items     []Item // Sorted by key.
	LabelKind schema.LabelKind
	// Classes are the class names by id, where labels are classes.
	Classes []string
	// Problems are the samples that are bad on sight. They are not among the Items.
	Problems problem.List
	// Ignored counts the files and folders that were passed over.
	Ignored int

	files    Files
	classIDs map[string]int64
}

// NewListing makes the Listing of a Source of your own. Classes are numbered
// in the order of their sorted names, over all splits together.
func NewListing(items []Item, kind schema.LabelKind, files Files) *Listing {
	slices.SortFunc(items, func(a, b Item) int { return cmp.Compare(a.Key, b.Key) })
	listing := &Listing{Items: items, LabelKind: kind, files: files, classIDs: map[string]int64{}}
	if kind == schema.Class {
		listing.Classes = distinct(items, func(item *Item) string { return item.Label })
		for id, name := range listing.Classes {
			listing.classIDs[name] = int64(id)
		}
	}
	return listing
}

func distinct(items []Item, of func(*Item) string) []string {
	seen := map[string]bool{}
	for i := range items {
		seen[of(&items[i])] = true
	}
	return slices.Sorted(maps.Keys(seen))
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

// Path tells a person where the source is.
func (l *Listing) Path() string { return l.files.Path("") }

// Problem places a cause at an item.
func (l *Listing) Problem(item *Item, cause error) *problem.Error {
	return itemProblem(l.files, item, cause)
}

func itemProblem(files Files, item *Item, cause error) *problem.Error {
	fault := problem.InFile(files.Path(item.Key), cause)
	fault.Key = item.Key
	return fault
}

// Loaded is a Sample with memory of its own, which the next Load reuses.
type Loaded struct {
	schema.Sample
	content []byte
}

// Load reads one item. It is safe for concurrent use.
func (l *Listing) Load(ctx context.Context, item *Item, into *Loaded) (err error) {
	into.content, err = l.files.Append(ctx, into.content[:0], item.Key)
	into.Key = append(into.Key[:0], item.Key...)
	into.Images = append(into.Images[:0], into.content)
	into.LabelKind, into.Class, into.Text = l.LabelKind, l.classIDs[item.Label], append(into.Text[:0], item.Label...)
	return err
}
