package sample

import (
	"fmt"
	"unsafe"

	"github.com/tfshard/tfshard/proto"
)

// Class is one class. Only its ID is stored.
type Class struct {
	ID int64 // It is -1 where an optional field has no class.
	// Name is set where the sample itself names its class. A writer then chooses the ID.
	Name []byte
}

// Kind returns "class".
func (*Class) Kind() string { return "class" }

func (v *Class) absent(f *Field) bool { return f.Optional && v.ID == -1 }

// Check compares the id with the field's classes.
func (v *Class) Check(f *Field, _ *Checker) error {
	if v.absent(f) {
		return nil
	}
	return f.checkClass(v.ID)
}

func (f *Field) checkClass(id int64) error {
	if len(f.Classes) > 0 && (id < 0 || id >= int64(len(f.Classes))) {
		return fmt.Errorf("its class is %d, and the data set's classes run from 0 to %d", id, len(f.Classes)-1)
	} else if id < 0 {
		return fmt.Errorf("its class is %d, and a class cannot be negative", id)
	}
	return nil
}

// Store writes the id.
func (v *Class) Store(f *Field, example *proto.Builder) error {
	if !v.absent(f) {
		example.Ints(f.Name, v.ID)
	}
	return nil
}

// Load reads the id.
func (v *Class) Load(f *Field, example *proto.View) error {
	value := example.Get(f.Name)
	if id, ok := value.Int(); ok {
		*v = Class{ID: id}
		return nil
	}
	*v = Class{ID: -1}
	if f.Optional && value.Kind() == proto.Missing {
		return nil
	}
	return f.notOne(value, "integer")
}

// Collate adds the label to the array classes, and another class to that of its field's name.
func (v *Class) Collate(f *Field, c *Collator) error {
	name := "classes"
	if f.Name != Label {
		name = c.heading(f).Name
	}
	Rows[int64](c, Heading{Name: name}, 1)[0] = v.ID
	return nil
}

// Draw makes the label a caption.
func (v *Class) Draw(f *Field, on Canvas) error {
	if f.Name == Label && !v.absent(f) {
		on.Caption(f.className(v.ID, v.Name))
	}
	return nil
}

// EachClass implements [Classified].
func (v *Class) EachClass(visit func(id *int64, name []byte)) {
	if v.ID != -1 || len(v.Name) > 0 {
		visit(&v.ID, v.Name)
	}
}

// List implements [Flat].
func (v *Class) List() List {
	if v.ID == -1 {
		return List{Kind: proto.Int64}
	}
	return List{Kind: proto.Int64, Ints: unsafe.Slice(&v.ID, 1)}
}
