package source

import (
	"cmp"
	"context"
	"encoding/gob"
	"fmt"
	"image"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/dataset/classes"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/source/internal/table"
)

func init() {
	gob.Register(&annotation{})
	gob.Register(&annotationReader{})
}

// annotation is what COCO, YOLO, Pascal VOC or a folder of masks says of one picture. It holds no pointers, so it prints alike everywhere.
type annotation struct {
	File     string      // The name of the file that says it.
	Size     image.Point // As the file states it, or zero.
	ImageID  string
	Objects  []object
	Captions []string
	// Mask names the picture's mask or target, and ObjectMask an image that gives each pixel its object's ID.
	Mask, ObjectMask string
}

// object is kept small, since a listing holds millions.
type object struct {
	Class     string
	Outline   string     // As JSON, in one of the forms of COCO's segmentation. It is parsed when the sample is read.
	Keypoints []float32  // x, y and visibility.
	Box       [4]float32 // x, y, width and height.
	ID        int64      // COCO's id, or else the object's line or position in its file.
	Area      float32
	Ignored   bool
}

func annotationOf(item *Item) *annotation {
	a, _ := item.Data().(*annotation)
	return a
}

// annotate attaches an annotation and its masks to a picture's item.
func annotate(t *Tree, item *Item, a *annotation) {
	files := []string{item.Key}
	for _, name := range slices.Compact([]string{a.Mask, a.ObjectMask}) {
		if name == "" {
			continue
		} else if mask, found := t.Find(name); found {
			files, item.Size = append(files, name), item.Size+mask.Size
		}
	}
	item.Attach(a, files...)
}

// annotationReader is the Reader of items that have an annotation.
type annotationReader struct {
	Noun      string // What an object's ID counts, for messages: annotation, line or object.
	Fractions bool   // Coordinates are fractions of the image, and not pixels.
	Masks     maskFormat
}

// samples describes annotated items, which have an image and the given fields.
func (r *annotationReader) samples(items []Item, fields ...sample.Field) Samples {
	classesOf := func(item *Item, field string) iter.Seq[string] {
		return func(yield func(string) bool) {
			for _, o := range annotationOf(item).Objects {
				if field != sample.Boxes || !yield(o.Class) {
					return
				}
			}
		}
	}
	return Samples{Spec: append(sample.Spec{{Name: "image", Kind: "image"}}, fields...), Items: items, Reader: r, ClassesOf: classesOf}
}

// reading is one sample while it is read.
type reading struct {
	*annotationReader
	*annotation
	from             *Listing
	key              string
	size             image.Point // Of the picture as the annotator saw it.
	storedSize       image.Point
	beforeEXIF       bool // The annotator saw it as it is stored, and not upright.
	mask, objectMask []byte
}

func (r *annotationReader) Read(ctx context.Context, from *Listing, item *Item, into *sample.Sample) error {
	picture, names := sample.First[*sample.Image](into), item.Files()
	files, err := from.ReadFiles(ctx, picture.Files, names...)
	if err != nil {
		return err
	}
	picture.Files, picture.Pixels = files[:1], nil
	if err := from.refuseByName(names, files); err != nil {
		return err
	}
	s := reading{annotationReader: r, annotation: annotationOf(item), from: from, key: item.Key}
	if s.Mask != "" {
		s.mask = files[1]
	}
	if s.ObjectMask != "" {
		s.objectMask = files[len(files)-1]
	}
	err = s.measure(files[0])
	for i := 1; i < len(into.Values) && err == nil; i++ {
		err = s.fill(&from.spec[i], into.Values[i])
	}
	return err
}

// measure compares the stated size with the picture's. That shows whether the annotator's tool applied the EXIF orientation.
func (s *reading) measure(picture []byte) error {
	header, err := codec.ReadHeader(picture)
	if err != nil {
		return err
	}
	s.size, s.storedSize = image.Pt(header.Width, header.Height), image.Pt(header.StoredSize())
	if s.Size.X == 0 || s.Size.Y == 0 || s.Size == s.size {
		return nil
	} else if s.Size != s.storedSize {
		return s.fault(s.File, fmt.Errorf("it gives %s %dx%d pixels, and the picture has %dx%d", s.key, s.Size.X, s.Size.Y, s.size.X, s.size.Y))
	}
	s.size, s.beforeEXIF = s.Size, true
	return nil
}

// fault places a cause in one of the source's files. It returns nil for nil.
func (s *reading) fault(file string, cause error) error {
	if cause == nil {
		return nil
	}
	return problem.InFile(s.from.root.Join(file).Path(), cause)
}

func (s *reading) fill(f *sample.Field, value sample.Value) error {
	switch value := value.(type) {
	case *sample.Objects:
		return s.fillObjects(f, value)
	case *sample.Mask:
		return s.fault(cmp.Or(s.Mask, s.key), s.fillMask(f, value))
	case *sample.Target:
		value.Reset(s.mask)
	case *sample.Texts:
		value.Values = value.Values[:0]
		for _, caption := range s.Captions {
			value.Values = append(value.Values, []byte(caption))
		}
	default:
		if f.Name == sample.ImageID {
			setCell(s.from, f.Name, value, s.ImageID+valueEnd)
		}
	}
	return nil
}

// classTable holds the names of classes by the source's own ids.
type classTable map[int64]string

// add takes an id and a name as they were typed.
func (c classTable) add(typedID, name string) error {
	id, whole := classes.Number(typedID)
	name = cmp.Or(label.Normalize(table.Trim(name)), typedID)
	if !whole || id < 0 || id >= classes.MaxNumbered {
		return fmt.Errorf("the class %q has the id %q, and ids are whole numbers from 0 to %d", name, typedID, classes.MaxNumbered-1)
	} else if c[id] != "" && c[id] != name {
		return fmt.Errorf("the class %d is both %q and %q", id, c[id], name)
	}
	c[id] = name
	return nil
}

// byID lists the names, with "" at unused ids. Where a name repeats, the last class keeps it and the others get their ids added.
// That suits Roboflow, whose unused class 0 often has the name of a real one.
func (c classTable) byID() (names []string) {
	for id, name := range c {
		names = append(names, make([]string, max(int(id)+1-len(names), 0))...)
		names[id] = name
	}
	seen := map[string]bool{}
	for id, name := range slices.Backward(names) {
		if name != "" && seen[strings.ToLower(name)] {
			names[id] = fmt.Sprintf("%s (%d)", name, id)
		}
		seen[strings.ToLower(name)] = true
	}
	return names
}

// className returns the name of an id as it was typed, or "".
func className(byID []string, typedID string) string {
	if id, whole := classes.Number(typedID); whole && id >= 0 && id < int64(len(byID)) {
		return byID[id]
	}
	return ""
}

// numbered names things "0", "1" and so on.
func numbered(count int) (names []string) {
	for i := range count {
		names = append(names, strconv.Itoa(i))
	}
	return names
}
