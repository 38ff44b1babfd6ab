package sample

import (
	"fmt"
	"strings"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
	"github.com/tfshard/tfshard/proto"
)

// Classes is a list of classes. Only their IDs are stored.
type Classes struct {
	IDs []int64
	// Names is empty, or names each class. A writer then chooses the IDs.
	Names [][]byte
}

// Kind returns "classes".
func (*Classes) Kind() string { return "classes" }

// Check compares the ids with the field's classes.
func (v *Classes) Check(f *Field, _ *Checker) error {
	if err := v.checkIDs(f); err != nil {
		return err
	}
	return f.checkCount(len(v.IDs))
}

func (v *Classes) checkIDs(f *Field) error {
	if len(v.Names) > 0 && len(v.Names) != len(v.IDs) {
		return fmt.Errorf("it has %d class names for %d ids", len(v.Names), len(v.IDs))
	}
	for _, id := range v.IDs {
		if err := f.checkClass(id); err != nil {
			return err
		}
	}
	return nil
}

// Store writes the ids.
func (v *Classes) Store(f *Field, example *proto.Builder) error { return v.List().store(f, example) }

// Load takes a missing feature for an empty list.
func (v *Classes) Load(f *Field, example *proto.View) error {
	value, err := f.feature(example, proto.Int64)
	v.IDs, v.Names = value.AppendInts(v.IDs[:0]), v.Names[:0]
	return err
}

// Collate adds to the array of the field's name.
func (v *Classes) Collate(f *Field, c *Collator) error { return v.List().collate(f, c) }

// Draw lists the classes in a caption.
func (v *Classes) Draw(f *Field, on Canvas) error {
	names := make([]string, len(v.IDs))
	for i, id := range v.IDs {
		names[i] = f.className(id, v.name(i))
	}
	if len(names) > 0 {
		on.Caption(strings.Join(names, ", "))
	}
	return nil
}

func (v *Classes) name(i int) []byte {
	if i < len(v.Names) {
		return v.Names[i]
	}
	return nil
}

// EachClass implements [Classified]. It first makes an id for each name.
func (v *Classes) EachClass(visit func(id *int64, name []byte)) {
	if len(v.Names) > 0 && len(v.IDs) != len(v.Names) {
		v.IDs = pixel.Resize(v.IDs, len(v.Names))
	}
	for i := range v.IDs {
		visit(&v.IDs[i], v.name(i))
	}
}

// List implements [Flat].
func (v *Classes) List() List { return List{Kind: proto.Int64, Ints: v.IDs} }

func (v *Classes) prune(boxes []Box) {
	v.IDs, v.Names = keptRows(v.IDs, boxes), keptRows(v.Names, boxes)
}

func (v *Classes) merge(other Value) {
	from := other.(*Classes)
	if v.IDs, v.Names = append(v.IDs, from.IDs...), append(v.Names, from.Names...); len(v.Names) != len(v.IDs) {
		v.Names = v.Names[:0]
	}
}
