package sample

import (
	"unicode/utf8"

	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/proto"
)

// Texts is a list of texts, in UTF-8.
type Texts struct{ Values [][]byte }

// Kind returns "texts".
func (*Texts) Kind() string { return "texts" }

// Check looks at the encoding of each text, and at their number.
func (v *Texts) Check(f *Field, _ *Checker) error {
	for _, text := range v.Values {
		if !utf8.Valid(text) {
			return errNotUTF8
		}
	}
	return f.checkCount(len(v.Values))
}

// Store writes one feature.
func (v *Texts) Store(f *Field, example *proto.Builder) error { return v.List().store(f, example) }

// Load takes a missing feature for an empty list.
func (v *Texts) Load(f *Field, example *proto.View) error { return (*Bytes)(v).Load(f, example) }

// Collate adds to the array of the field's name.
func (v *Texts) Collate(f *Field, c *Collator) error { return v.List().collate(f, c) }

// List implements [Flat].
func (v *Texts) List() List { return List{Kind: proto.Bytes, Bytes: v.Values} }

func (v *Texts) prune(boxes []Box) { v.Values = keptRows(v.Values, boxes) }

func (v *Texts) merge(other Value) { v.Values = append(v.Values, other.(*Texts).Values...) }

// Draw makes the first of a sample's captions a caption.
func (v *Texts) Draw(f *Field, on Canvas) error {
	if f.Name == Captions && len(v.Values) > 0 {
		on.Caption(human.Printable(string(v.Values[0])))
	}
	return nil
}
