package sample

import (
	"cmp"
	"fmt"
	"slices"
	"unsafe"
)

// Objects are things in the image, a row each. The parts of a row stay together:
// an object whose box leaves the image goes with all its columns.
type Objects struct {
	Boxes []Box
	// Classes, Ignored and Outlines are empty, or have a row for each box.
	Classes Classes
	// Ignored marks what a score leaves out, such as COCO's crowds and VOC's difficult objects.
	Ignored  []bool
	Outlines []Outline
	// Keypoints has, for each box in turn, the points that the field names.
	Keypoints []Keypoint
	// Columns has a list for each of the field's Columns.
	Columns []Value
	// BeforeEXIF says that all of this lies on the image as it is stored, so that Check must turn it upright.
	BeforeEXIF bool

	visible    []float32 // For each box, the share that is still in view. It is empty before the first move.
	partners   []int     // For each keypoint, the one that it becomes in a mirror.
	partnersOf *string   // The Keypoints of the field that partners is for.
	tracer     tracer
	list       List // Memory for features.
}

// Kind returns "objects".
func (*Objects) Kind() string { return "objects" }

// Reset removes all objects, and keeps their memory for those of the given field that follow.
func (v *Objects) Reset(f *Field) {
	v.Boxes, v.Ignored, v.Outlines, v.Keypoints, v.visible = v.Boxes[:0], v.Ignored[:0], v.Outlines[:0], v.Keypoints[:0], v.visible[:0]
	v.Classes.prune(nil)
	v.Columns, v.BeforeEXIF = f.Columns.fit(v.Columns), false
	for _, column := range v.Columns {
		column.(rowList).prune(nil)
	}
	v.pairKeypoints(f)
}

func (v *Objects) pairKeypoints(f *Field) {
	if names := unsafe.SliceData(f.Keypoints); names != v.partnersOf || len(f.Keypoints) != len(v.partners) {
		v.partners, v.partnersOf = f.partners(), names
	}
}

// rowList is a kind that can be a column of objects.
type rowList interface {
	Flat
	// prune keeps only the rows of the boxes that are not gone.
	prune(boxes []Box)
	// merge appends the rows of a list of the same kind.
	merge(other Value)
}

// Check looks at every part of every object, and turns them upright.
func (v *Objects) Check(f *Field, c *Checker) error {
	if v.visible = v.visible[:0]; c.DropOutlines {
		v.Outlines = v.Outlines[:0]
	}
	if err := v.checkRows(f, c); err != nil {
		return err
	}
	v.pairKeypoints(f)
	for i := range v.Boxes {
		if err := cmp.Or(v.Boxes[i].Check(), v.Boxes[i].checkSlice(c.image)); err != nil {
			return fmt.Errorf("box %d %w", i, err)
		}
	}
	for i, id := range v.Classes.IDs {
		if len(f.Classes) > 0 && f.Classes[id] == "" {
			return fmt.Errorf("box %d has the class %d, which the data set does not use", i, id)
		}
	}
	for i := range v.Keypoints {
		if err := v.Keypoints[i].Check(); err != nil {
			return fmt.Errorf("the keypoint %q of box %d %w", f.Keypoints[i%len(f.Keypoints)], i/len(f.Keypoints), err)
		}
	}
	if len(v.Outlines) == 0 && !v.BeforeEXIF {
		return nil
	}
	return v.checkOnImage(c)
}

// checkRows sees that each part has a row for each box, and checks the classes and the columns.
func (v *Objects) checkRows(f *Field, c *Checker) error {
	boxes := len(v.Boxes)
	switch classes := len(v.Classes.IDs); {
	case classes != boxes && (classes > 0 || len(f.Classes) > 0 && !f.Optional):
		return fmt.Errorf("it has %d classes for %d boxes", classes, boxes)
	case len(v.Ignored) != boxes && len(v.Ignored) > 0:
		return fmt.Errorf("it says of %d boxes whether they are ignored, and has %d", len(v.Ignored), boxes)
	case !f.Ignorable && slices.Contains(v.Ignored, true):
		return fmt.Errorf("it has an ignored box, and field %q does not set Ignorable", f.Name)
	case len(v.Outlines) > 0 && !f.Outlines:
		return fmt.Errorf("it has outlines, and field %q does not set Outlines", f.Name)
	case len(v.Outlines) != boxes && len(v.Outlines) > 0:
		return fmt.Errorf("it has %d outlines for %d boxes", len(v.Outlines), boxes)
	case len(v.Keypoints) != boxes*len(f.Keypoints):
		return fmt.Errorf("it has %d keypoints, and needs %d for each of the %d boxes", len(v.Keypoints), len(f.Keypoints), boxes)
	}
	if err := v.Classes.checkIDs(f); err != nil {
		return fmt.Errorf("a box: %w", err)
	}
	for i, column := range f.Columns {
		if n, width := v.Columns[i].(rowList).List().Len(), max(column.Count, 1); n != width*boxes {
			return fmt.Errorf("column %q has %d values, and needs %d for each of the %d boxes", column.Name, n, width, boxes)
		}
		c.column = column
		c.column.Count = 0 // It counts the values of one object, not of the list.
		if err := v.Columns[i].Check(&c.column, c); err != nil {
			return inField(&c.column, err)
		}
	}
	return nil
}

// checkOnImage is the part of Check that needs the image's size and orientation.
func (v *Objects) checkOnImage(c *Checker) error {
	turn, err := c.image.Turn()
	if err != nil {
		return err
	}
	size := turn.To
	if v.tracer.decoded = nil; v.BeforeEXIF {
		size = turn.From
	}
	defer v.tracer.release(&c.decoder)
	for i := range v.Outlines {
		if err := v.tracer.check(&v.Outlines[i], size, &c.decoder); err != nil {
			return fmt.Errorf("the outline of box %d: %w", i, err)
		}
	}
	if v.BeforeEXIF && !turn.IsIdentity() {
		v.Move(turn)
	}
	v.BeforeEXIF = false
	return nil
}

// Move moves every part, and removes the objects that leave the window. Keypoints swap sides
// in a mirror, by the pairs of the field that the objects were last checked or reset for.
func (v *Objects) Move(m Map) {
	v.visible = padded(v.visible, len(v.Boxes), 1)
	for i := range v.Boxes {
		v.visible[i] *= float32(v.Boxes[i].Move(m))
	}
	for i := range v.Outlines {
		o := &v.Outlines[i]
		o.Size, o.moves = cmp.Or(o.Size, m.From), append(o.moves, m) // One that was loaded but not checked has no size yet.
	}
	v.moveKeypoints(&m)
	v.Prune()
}

// Visible returns the share of a box that the moves since the check have left in view, from 0 to 1.
func (v *Objects) Visible(row int) float32 {
	if row < len(v.visible) {
		return v.visible[row]
	}
	return 1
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
	v.Ignored, v.Outlines = keptRows(v.Ignored, v.Boxes), keptRows(v.Outlines, v.Boxes)
	v.Keypoints, v.visible = keptRows(v.Keypoints, v.Boxes), keptRows(v.visible, v.Boxes)
	v.Boxes = slices.DeleteFunc(v.Boxes, func(b Box) bool { return b.Gone })
}

// keptRows returns the rows whose boxes are not gone. The values are shared evenly among the boxes.
// It swaps rows, so that no two come to share memory.
func keptRows[T any](values []T, boxes []Box) []T {
	width, kept := len(values)/max(len(boxes), 1), 0
	for i, box := range boxes {
		for j := i * width; j < (i+1)*width && !box.Gone; j++ {
			values[kept], values[j] = values[j], values[kept]
			kept++
		}
	}
	return values[:kept]
}

// Merge implements [Merger].
func (v *Objects) Merge(other Value) {
	from := other.(*Objects)
	before, all := len(v.Boxes), len(v.Boxes)+len(from.Boxes)
	v.Boxes, v.Keypoints = append(v.Boxes, from.Boxes...), append(v.Keypoints, from.Keypoints...)
	v.visible = padded(append(padded(v.visible, before, 1), from.visible...), all, 1)
	v.Ignored = padded(append(padded(v.Ignored, before, false), from.Ignored...), all, false)
	if len(v.Classes.IDs)+len(from.Classes.IDs) > 0 {
		v.Classes.IDs = padded(v.Classes.IDs, before, -1)
		v.Classes.merge(&from.Classes)
		v.Classes.IDs = padded(v.Classes.IDs, all, -1)
	}
	for i, column := range v.Columns {
		column.(rowList).merge(from.Columns[i])
	}
	for row := len(v.Outlines); row < all && len(v.Outlines)+len(from.Outlines) > 0; row++ {
		if added := v.AddOutline(); row >= before && len(from.Outlines) > 0 {
			o := &from.Outlines[row-before]
			added.RLE, added.Size, added.moves = o.RLE, o.Size, append(added.moves, o.moves...)
		}
	}
}

// AddOutline appends an empty outline, in the memory of an earlier sample's.
func (v *Objects) AddOutline() *Outline {
	added := extend(&v.Outlines)
	added.Reset()
	return added
}

// extend lengthens a list by one element, which keeps what it held before, and returns that.
func extend[T any](list *[]T) *T {
	*list = slices.Grow(*list, 1)[:len(*list)+1]
	return &(*list)[len(*list)-1]
}

// padded appends a value until the list has a length.
func padded[T any](list []T, length int, value T) []T {
	for len(list) < length {
		list = append(list, value)
	}
	return list
}

// Draw tints each object's outline, frames its box, and marks its keypoints.
func (v *Objects) Draw(f *Field, on Canvas) error {
	for i := range v.Outlines {
		if len(v.Outlines[i].RLE) == 0 {
			continue
		}
		inside, err := v.Pixels(i)
		if err != nil {
			return fmt.Errorf("the outline of box %d: %w", i, err)
		}
		on.Tint(inside, int64(i))
	}
	for i, box := range v.Boxes {
		shade, name := int64(0), ""
		if len(v.Classes.IDs) > 0 {
			shade, name = v.Classes.IDs[i], f.className(v.Classes.IDs[i], v.Classes.name(i))
		}
		if len(v.Ignored) > 0 && v.Ignored[i] {
			name += " ignored"
		}
		on.Box(box, shade, name)
	}
	v.drawKeypoints(f, on)
	return nil
}

// EachClass implements [Classified].
func (v *Objects) EachClass(visit func(id *int64, name []byte)) { v.Classes.EachClass(visit) }
