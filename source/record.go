package source

import (
	"cmp"
	"context"
	"encoding/gob"
	"fmt"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/internal/dataset/portable"
	"github.com/tfshard/tfshard/internal/records/spill"
	"github.com/tfshard/tfshard/sample"
)

func init() {
	gob.Register(&record{})
	gob.Register(&recordReader{})
	gob.Register(pictureFiles{})
}

// record is what a sheet says of an item, and where the item lies in its container.
type record struct {
	Row rowData
	// Start and Part mean what the item's pictureStore makes of them, such as an offset and a size.
	Start, Part int64
	InContainer bool
}

// String is what Listing.Fingerprint hashes.
func (r *record) String() string { return fmt.Sprint(&r.Row, r.Start, r.Part) }

func recordOf(item *Item) *record {
	r, _ := item.Data().(*record)
	return r
}

// newRow returns an item that lies in a container.
func newRow(key, split string, size int64, container []string, start, part int64) Item {
	item := Item{Key: key, Split: split, Size: size}
	item.Attach(&record{Start: start, Part: part, InContainer: true}, container...)
	return item
}

// pictureStore holds the pictures of items that have a record.
type pictureStore interface {
	// read gives the image its pixels, or else a file for each of the item's pictures. It reuses the image's memory.
	read(ctx context.Context, from *Listing, item *Item, into *sample.Image) error
}

// pictureFiles is the pictureStore of items whose pictures are their files.
type pictureFiles struct{}

func (pictureFiles) read(ctx context.Context, from *Listing, item *Item, into *sample.Image) (err error) {
	if into.Files, err = from.ReadFiles(ctx, into.Files, item.Files()...); err != nil {
		return err
	}
	return from.refuseByName(item.Files(), into.Files)
}

// recordReader is the Reader of items that have a record.
type recordReader struct {
	Store pictureStore
	// Further names the pictures after the first: by their columns at first, and then by their fields.
	Further []string
	Masks   *annotationReader // Set if one of them is a mask whose format was learned.
	Cells   cellReader
	// Extracted is set for a data set that extract wrote. The cells are then its features.
	Extracted *portable.Description
}

func (r *recordReader) Read(ctx context.Context, from *Listing, item *Item, into *sample.Sample) error {
	picture := sample.First[*sample.Image](into)
	if err := r.Store.read(ctx, from, item, picture); err != nil {
		return err
	}
	if len(r.Further) > 0 {
		files := picture.Files
		picture.Files = files[:1]
		for n, name := range r.Further {
			if err := r.setPicture(from, from.spec.Index(name), files[0], files[1+n], into); err != nil {
				return fmt.Errorf("its %s: %w", name, err)
			}
		}
	}
	if r.Extracted != nil {
		return loadFeatures(from, r.Extracted, dataOf(item).Cells, into)
	}
	return r.Cells.fill(from, dataOf(item), into)
}

func (r *recordReader) setPicture(from *Listing, field int, first, file []byte, into *sample.Sample) error {
	switch value := into.Values[field].(type) {
	case *sample.Image:
		value.Files = append(value.Files[:0], file)
	case *sample.Target:
		value.Reset(file)
	case *sample.Mask:
		if value.Reset(file); r.Masks != nil {
			s := reading{annotationReader: r.Masks, annotation: &annotation{}, mask: file}
			if len(file) > 0 {
				s.Mask = sample.Segmentation
			}
			return cmp.Or(s.measure(first), s.fillMask(&from.spec[field], value))
		}
	}
	return nil
}

// peek reads the pictures of an item while it is being listed, and returns its key.
func (r *recordReader) peek(ctx context.Context, t *Tree, items *spill.List[Item], i int, into *sample.Image) (key string, _ error) {
	item := items.At(i)
	if err := items.Err(); err != nil {
		return "", err
	}
	return item.Key, r.Store.read(ctx, t.listing, &item, into)
}

// addPictureFields gives each further picture a field: the first mask and the first target their usual ones, and any other an image.
func (r *recordReader) addPictureFields(ctx context.Context, t *Tree, items *spill.List[Item], spec *sample.Spec) error {
	for n, name := range r.Further {
		read := func(i int) (string, []byte, error) {
			var picture sample.Image
			key, err := r.peek(ctx, t, items, i, &picture)
			if err != nil {
				return key, nil, err
			}
			return key, picture.Files[1+n], nil
		}
		field := sample.Field{Name: name, Kind: "image"}
		switch role := roleOfPicture(name); {
		case role == maskRole && r.Masks == nil && items.Len() > 0:
			seen := surveyMasks(ctx, t, items.Len(), read)
			if seen.colorful != "" && t.Options.MaskClassList == "" {
				t.warn(t.listing.root, "%s has colours in place of ids, and is stored as an image: to make it a mask, list its classes with {Options.MaskClassList}", name)
				break
			}
			var err error
			r.Masks = &annotationReader{}
			if field, err = r.Masks.Masks.learnFrom(ctx, t, seen, nil); err != nil {
				return err
			}
		case role == targetRole && spec.Index(sample.TargetImage) < 0 && items.Len() > 0:
			_, file, err := read(0)
			t.tolerate(err) // A bad one is reported when it is loaded.
			if target, err := sample.TargetField(sample.TargetImage, file); err == nil {
				field = target
			}
		}
		for field.Kind == "image" && (spec.Index(field.Name) >= 0 || slices.Contains(append(usualFields, "key"), field.Name)) {
			field.Name = "source_" + field.Name
		}
		r.Further[n], *spec = field.Name, append(*spec, field)
	}
	return nil
}

var usualFields = []string{sample.Label, sample.Boxes, sample.Segmentation, sample.TargetImage}

// roleOfPicture returns the role that the words of a picture's column or ending give it.
func roleOfPicture(name string) (found role) {
	for _, word := range wordsOf(name) {
		if r := tellingRole(word); r != noRole && (found == noRole || r != inputRole) {
			found = r
		}
	}
	return found
}

// imageFirst orders a sample's pictures. The image is the one that is named like one, or else the first that is no mask or target.
func imageFirst(names []string) {
	rank := func(name string) int {
		if name == "" || strings.EqualFold(name, "image") {
			return 0
		}
		return map[role]int{inputRole: 1, noRole: 2, targetRole: 3, maskRole: 3}[roleOfPicture(name)]
	}
	slices.SortStableFunc(names, func(a, b string) int { return rank(a) - rank(b) })
}
