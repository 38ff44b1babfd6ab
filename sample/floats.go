package sample

import "github.com/tfshard/tfshard/proto"

// Floats is a list of numbers.
type Floats struct{ Values []float32 }

// Kind returns "floats".
func (*Floats) Kind() string { return "floats" }

// Check compares the length with the field's Count.
func (v *Floats) Check(f *Field, _ *Checker) error { return f.checkCount(len(v.Values)) }

// Store writes one feature.
func (v *Floats) Store(f *Field, example *proto.Builder) error { return v.List().store(f, example) }

// Load takes a missing feature for an empty list.
func (v *Floats) Load(f *Field, example *proto.View) error {
	value, err := f.feature(example, proto.Float)
	v.Values = value.AppendFloats(v.Values[:0])
	return err
}

// Collate adds to the array of the field's name.
func (v *Floats) Collate(f *Field, c *Collator) error { return collateNumbers(c, f, v.Values) }

// List implements [Flat].
func (v *Floats) List() List { return List{Kind: proto.Float, Floats: v.Values} }

func (v *Floats) prune(boxes []Box) { v.Values = keptRows(v.Values, boxes) }
