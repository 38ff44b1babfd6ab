package sample

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
)

// Objects are things in the image, a row each. The parts of a row stay together:
// an object whose box leaves the image goes with all its columns.
type Objects struct {
	Boxes []Box
	// Classes and Masks are empty, or have a row for each box.
	Classes Classes
	Masks   []Mask
	// Columns has a list for each of the field's Columns.
	Columns []Value

	floats []float32
	ints   []int64
}

// usualObjects names the objects field whose parts keep the first release's names, such as box_classes.
const usualObjects = "boxes"

// Kind returns "objects".
func (*Objects) Kind() string { return "objects" }

// Part names the feature and the array that hold a part of the field's objects:
// box_classes for the field boxes, and NAME_classes for another.
func (f *Field) Part(part string) string {
	if f.Name == usualObjects {
		return usualParts[part]
	}
	return f.Name + "_" + part
}

var usualParts = map[string]string{"classes": "box_classes", "slices": "box_slices", "offsets": "box_offsets"}

// ClassFeature names the feature that holds the field's class ids.
func (f *Field) ClassFeature() string {
	if f.Kind == "objects" {
		return f.Part("classes")
	}
	return f.Name
}

// rowList is a kind that can be a column of objects.
type rowList interface {
	Flat
	// prune removes the rows of the boxes that are gone.
	prune(boxes []Box)
}

func (f *Field) validateColumns(taken map[string]bool) error {
	_, hasObjects := f.New().(*Objects)
	if hasObjects && f.Name != usualObjects && f.ArrayName() != f.Name {
		return problem.Optionf("objects cannot be named %q: a batch has an array of that name, or it is no plain file name", f.Name)
	}
	for part := range usualParts {
		if hasObjects && taken[f.Part(part)] {
			return problem.Optionf("the name %q is taken by a part of field %q", f.Part(part), f.Name)
		}
	}
	for _, column := range f.Columns {
		if _, isList := column.New().(rowList); !isList || !hasObjects {
			return problem.Optionf("field %q cannot have the column %q: objects have columns, which are lists", f.Name, column.Name)
		}
	}
	return nil
}

// Check looks at every box, and sees that each column has a row for it.
func (v *Objects) Check(f *Field, c *Checker) error {
	for i := range v.Boxes {
		if err := cmp.Or(v.Boxes[i].Check(), v.Boxes[i].checkSlice(c.image)); err != nil {
			return fmt.Errorf("box %d %w", i, err)
		}
	}
	if n := len(v.Classes.IDs); n != len(v.Boxes) && (n > 0 || len(f.Classes) > 0 && !f.Optional) {
		return fmt.Errorf("it has %d classes for %d boxes", n, len(v.Boxes))
	} else if n := len(v.Masks); n != len(v.Boxes) && n > 0 {
		return fmt.Errorf("it has %d masks for %d boxes", n, len(v.Boxes))
	} else if err := v.Classes.checkIDs(f); err != nil {
		return fmt.Errorf("a box: %w", err)
	}
	for i := range v.Masks {
		err := v.Masks[i].checkSize(c)
		if err == nil {
			err = c.checkFile(v.Masks[i].File)
		}
		if err != nil {
			return fmt.Errorf("the mask of box %d: %w", i, err)
		}
	}
	if err := matches(f.Columns, v.Columns); err != nil {
		return err
	}
	for i, column := range f.Columns {
		if n, width := v.Columns[i].(rowList).List().Len(), max(column.Count, 1); n != width*len(v.Boxes) {
			return fmt.Errorf("column %q has %d values, and needs %d for each of the %d boxes", column.Name, n, width, len(v.Boxes))
		}
		c.column = column
		c.column.Count = 0 // It counts the values of one object, not of the list.
		if err := v.Columns[i].Check(&c.column, c); err != nil {
			return inField(&c.column, err)
		}
	}
	return nil
}

// Store writes x, y, width and height for each box, and a feature for each other part.
func (v *Objects) Store(f *Field, example *proto.Builder) error {
	v.floats, v.ints = v.floats[:0], v.ints[:0]
	stacked := f.Stack
	for _, b := range v.Boxes {
		v.floats, v.ints = append(v.floats, b.X, b.Y, b.Width, b.Height), append(v.ints, int64(b.Slice))
		stacked = stacked || b.Slice != 0
	}
	example.Floats(f.Name, v.floats...)
	if stacked && len(v.Boxes) > 0 {
		example.Ints(f.Part("slices"), v.ints...)
	}
	return v.StoreColumns(f, example)
}

// StoreColumns is Store without the boxes, for conventions that lay those out in another way.
func (v *Objects) StoreColumns(f *Field, example *proto.Builder) error {
	if len(v.Masks) > 0 {
		return errors.New("the masks of objects can only be read")
	}
	if len(v.Classes.IDs) > 0 || len(f.Classes) > 0 {
		example.Ints(f.Part("classes"), v.Classes.IDs...)
	}
	for i, column := range v.Columns {
		if err := column.Store(&f.Columns[i], example); err != nil {
			return err
		}
	}
	return nil
}

// Load reads what Store wrote.
func (v *Objects) Load(f *Field, example *proto.View) error {
	numbers, err := f.feature(example, proto.Float)
	if err != nil {
		return err
	}
	v.floats, v.ints = numbers.AppendFloats(v.floats[:0]), example.Get(f.Part("slices")).AppendInts(v.ints[:0])
	if len(v.floats)%4 != 0 {
		return fmt.Errorf("feature %q has %d numbers, and a box needs four", f.Name, len(v.floats))
	} else if len(v.ints) > 0 && len(v.ints) != len(v.floats)/4 {
		return fmt.Errorf("feature %q has %d values, and needs one for each of the %d boxes", f.Part("slices"), len(v.ints), len(v.floats)/4)
	}
	v.Boxes = v.Boxes[:0]
	for n := range slices.Chunk(v.floats, 4) {
		v.Boxes = append(v.Boxes, Box{X: n[0], Y: n[1], Width: n[2], Height: n[3]})
	}
	for i, slice := range v.ints {
		v.Boxes[i].Slice = int(slice)
	}
	return v.LoadColumns(f, example)
}

// LoadColumns reads what StoreColumns wrote.
func (v *Objects) LoadColumns(f *Field, example *proto.View) error {
	v.Classes = Classes{example.Get(f.Part("classes")).AppendInts(v.Classes.IDs[:0]), v.Classes.Names[:0]}
	v.Masks, v.Columns = v.Masks[:0], f.Columns.fit(v.Columns)
	for i, column := range v.Columns {
		if err := column.Load(&f.Columns[i], example); err != nil {
			return err
		}
	}
	return nil
}

// Move moves the boxes and masks, and removes the objects that leave the window.
func (v *Objects) Move(m Map) {
	for i := range v.Boxes {
		v.Boxes[i].Move(m)
	}
	for i := range v.Masks {
		v.Masks[i].Move(m)
	}
	v.Prune()
}

// Prune removes the objects whose boxes are Gone.
func (v *Objects) Prune() {
	if !slices.ContainsFunc(v.Boxes, func(b Box) bool { return b.Gone }) {
		return
	}
	v.Classes.prune(v.Boxes)
	for _, column := range v.Columns {
		column.(rowList).prune(v.Boxes)
	}
	v.Masks = keptRows(v.Masks, v.Boxes)
	v.Boxes = slices.DeleteFunc(v.Boxes, func(b Box) bool { return b.Gone })
}

// keptRows returns the rows whose boxes are not gone. The values are shared evenly among the boxes.
// It swaps rows, so that no two come to share memory.
func keptRows[T any](values []T, boxes []Box) []T {
	width, kept := len(values)/len(boxes), 0
	for i, box := range boxes {
		for j := i * width; j < (i+1)*width && !box.Gone; j++ {
			values[kept], values[j] = values[j], values[kept]
			kept++
		}
	}
	return values[:kept]
}

// Collate adds the corners x₀, y₀, x₁, y₁ in pixels of the finished image, each box's class or -1, and its slice.
func (v *Objects) Collate(f *Field, c *Collator) error {
	n, width, height := len(v.Boxes), float64(c.Size.X), float64(c.Size.Y)
	corners := Rows[float32](c, Heading{Name: f.Name, Ragged: true, Offsets: f.Part("offsets")}, n, 4)
	for i, b := range v.Boxes {
		corners[4*i], corners[4*i+2] = float32(float64(b.X)*width), float32(min(float64(b.X)+float64(b.Width), 1)*width)
		corners[4*i+1], corners[4*i+3] = float32(float64(b.Y)*height), float32(min(float64(b.Y)+float64(b.Height), 1)*height)
	}
	classes := Rows[int64](c, Heading{Name: f.Part("classes"), Ragged: true}, n)
	for i := copy(classes, v.Classes.IDs); i < n; i++ {
		classes[i] = -1
	}
	slices := Rows[int64](c, Heading{Name: f.Part("slices"), Ragged: true}, n)
	for i, b := range v.Boxes {
		slices[i] = int64(b.Slice)
	}
	return nil
}

// Draw tints each object's mask, and outlines its box.
func (v *Objects) Draw(f *Field, on Canvas) error {
	for i := range v.Masks {
		if err := v.Masks[i].tint(on, int64(i)); err != nil {
			return fmt.Errorf("the mask of box %d: %w", i, err)
		}
	}
	for i, box := range v.Boxes {
		if len(v.Classes.IDs) == 0 {
			on.Box(box, 0, "")
		} else {
			on.Box(box, v.Classes.IDs[i], f.className(v.Classes.IDs[i], v.Classes.name(i)))
		}
	}
	return nil
}

// EachClass implements [Classified].
func (v *Objects) EachClass(visit func(id *int64, name []byte)) { v.Classes.EachClass(visit) }
