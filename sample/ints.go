package sample

import "github.com/tfshard/tfshard/proto"

// Ints is a list of whole numbers.
type Ints struct{ Values []int64 }

// Kind returns "ints".
func (*Ints) Kind() string { return "ints" }

// Check compares the length with the field's Count.
func (v *Ints) Check(f *Field, _ *Checker) error { return f.checkCount(len(v.Values)) }

// Store writes one feature.
func (v *Ints) Store(f *Field, example *proto.Builder) error { return v.List().store(f, example) }

// Load takes a missing feature for an empty list.
func (v *Ints) Load(f *Field, example *proto.View) error {
	value, err := f.feature(example, proto.Int64)
	v.Values = value.AppendInts(v.Values[:0])
	return err
}

// Collate adds to the array of the field's name.
func (v *Ints) Collate(f *Field, c *Collator) error { return collateNumbers(c, f, v.Values) }

// List implements [Flat].
func (v *Ints) List() List { return List{Kind: proto.Int64, Ints: v.Values} }

func (v *Ints) prune(boxes []Box) { v.Values = keptRows(v.Values, boxes) }
