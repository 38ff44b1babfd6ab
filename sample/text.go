package sample

import (
	"errors"
	"unicode/utf8"
	"unsafe"

	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/proto"
)

// Text is one text, in UTF-8.
type Text struct {
	Value []byte
	// IDs is set by Check, where the field has a charset or an encoder.
	IDs []int32
}

// Kind returns "text".
func (*Text) Kind() string { return "text" }

var errNotUTF8 = errors.New("its text is not valid UTF-8")

// Check numbers the text, which fails if it has an unknown character.
func (v *Text) Check(f *Field, c *Checker) error {
	v.IDs = v.IDs[:0]
	encoder, err := c.encoder(f)
	if encoder != nil {
		v.IDs, err = encoder.Append(v.IDs, v.Value)
	} else if err == nil && !utf8.Valid(v.Value) {
		err = errNotUTF8
	}
	return err
}

// Store writes the text.
func (v *Text) Store(f *Field, example *proto.Builder) error {
	example.Bytes(f.Name, v.Value)
	return nil
}

// Load takes a missing feature for an empty text, if the field is optional.
func (v *Text) Load(f *Field, example *proto.View) error {
	value, ok := example.Get(f.Name), false
	if v.Value, ok = value.Bytes(); ok || f.Optional && value.Kind() == proto.Missing {
		return nil
	}
	return f.notOne(value, "text")
}

// Collate adds the label to the array texts and its ids to values. Another text goes to the array of its field's name.
func (v *Text) Collate(f *Field, c *Collator) error {
	name := "texts"
	if f.Name == Label {
		copy(Rows[int32](c, Heading{Name: "values", Ragged: true}, len(v.IDs)), v.IDs)
	} else {
		name = c.heading(f).Name
	}
	c.Strings(Heading{Name: name}, v.List().Bytes, 1)
	return nil
}

// Draw makes the label a caption.
func (v *Text) Draw(f *Field, on Canvas) error {
	if f.Name == Label {
		on.Caption(human.Printable(string(v.Value)))
	}
	return nil
}

// List implements [Flat].
func (v *Text) List() List { return List{Kind: proto.Bytes, Bytes: unsafe.Slice(&v.Value, 1)} }
