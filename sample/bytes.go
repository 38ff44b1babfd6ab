package sample

import "github.com/tfshard/tfshard/proto"

// Bytes is a list of byte strings, which may hold anything.
type Bytes struct{ Values [][]byte }

// Kind returns "bytes".
func (*Bytes) Kind() string { return "bytes" }

// Check compares the length with the field's Count.
func (v *Bytes) Check(f *Field, _ *Checker) error { return f.checkCount(len(v.Values)) }

// Store writes one feature.
func (v *Bytes) Store(f *Field, example *proto.Builder) error { return v.List().store(f, example) }

// Load takes a missing feature for an empty list.
func (v *Bytes) Load(f *Field, example *proto.View) error {
	value, err := f.feature(example, proto.Bytes)
	v.Values = value.AppendBytes(v.Values[:0])
	return err
}

// Collate adds to the array of the field's name.
func (v *Bytes) Collate(f *Field, c *Collator) error { return collateStrings(c, f, v.Values) }

// List implements [Flat].
func (v *Bytes) List() List { return List{Kind: proto.Bytes, Bytes: v.Values} }

func (v *Bytes) prune(boxes []Box) { v.Values = keptRows(v.Values, boxes) }
