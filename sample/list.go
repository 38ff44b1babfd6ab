package sample

import (
	"fmt"

	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/proto"
)

type (
	// Ints is a list of whole numbers: Ints{Values: []int64{1, 2}}.
	Ints = listOf[int64]
	// Floats is a list of numbers: Floats{Values: []float32{0.5}}.
	Floats = listOf[float32]
	// Bytes is a list of byte strings, which may hold anything: Bytes{Values: [][]byte{data}}.
	Bytes = listOf[[]byte]
)

// listOf is a list that is stored and collated as it is.
type listOf[T int64 | float32 | []byte] struct{ Values []T }

// Kind returns "ints", "floats" or "bytes".
func (v *listOf[T]) Kind() string {
	switch any(v).(type) {
	case *Ints:
		return "ints"
	case *Floats:
		return "floats"
	}
	return "bytes"
}

// List implements [Flat].
func (v *listOf[T]) List() List {
	switch v := any(v).(type) {
	case *Ints:
		return List{Kind: proto.Int64, Ints: v.Values}
	case *Floats:
		return List{Kind: proto.Float, Floats: v.Values}
	}
	return List{Kind: proto.Bytes, Bytes: any(v).(*Bytes).Values}
}

// Check compares the length with the field's Count.
func (v *listOf[T]) Check(f *Field, _ *Checker) error { return f.checkCount(len(v.Values)) }

// Store writes one feature.
func (v *listOf[T]) Store(f *Field, example *proto.Builder) error { return v.List().store(f, example) }

// Load takes a missing feature for an empty list.
func (v *listOf[T]) Load(f *Field, example *proto.View) error {
	value, err := f.feature(example, v.List().Kind)
	switch v := any(v).(type) {
	case *Ints:
		v.Values = value.AppendInts(v.Values[:0])
	case *Floats:
		v.Values = value.AppendFloats(v.Values[:0])
	case *Bytes:
		v.Values = value.AppendBytes(v.Values[:0])
	}
	return err
}

// Collate adds to the array of the field's name.
func (v *listOf[T]) Collate(f *Field, c *Collator) error { return v.List().collate(f, c) }

func (v *listOf[T]) prune(boxes []Box) { v.Values = keptRows(v.Values, boxes) }

func (v *listOf[T]) merge(other Value) { v.Values = append(v.Values, other.(*listOf[T]).Values...) }

// List is the values of one feature, in the slice that Kind names.
type List struct {
	Kind   proto.Kind
	Bytes  [][]byte
	Floats []float32
	Ints   []int64
}

// Len returns the number of values.
func (l List) Len() int { return len(l.Bytes) + len(l.Floats) + len(l.Ints) }

func (l List) store(f *Field, example *proto.Builder) error {
	switch {
	case f.Optional && l.Len() == 0: // An absent value has no feature.
	case l.Kind == proto.Bytes:
		example.Bytes(f.Name, l.Bytes...)
	case l.Kind == proto.Float:
		example.Floats(f.Name, l.Floats...)
	default:
		example.Ints(f.Name, l.Ints...)
	}
	return nil
}

// collate adds one row for the sample if the list's length is fixed, and otherwise a row for each value.
func (l List) collate(f *Field, c *Collator) error {
	heading, shape := c.heading(f), append(c.shape[:0], l.Len())
	if f.Count > 0 && !f.Optional {
		heading = Heading{Name: heading.Name}
		if f.Count > 1 {
			shape = append(shape[:0], l.Len()/f.Count, f.Count)
		}
	}
	l.addTo(c, heading, shape)
	return nil
}

func (l List) addTo(c *Collator, heading Heading, shape []int) {
	switch l.Kind {
	case proto.Bytes:
		c.Strings(heading, l.Bytes, shape...)
	case proto.Float:
		copy(Rows[float32](c, heading, shape...), l.Floats)
	default:
		copy(Rows[int64](c, heading, shape...), l.Ints)
	}
}

func (f *Field) checkCount(n int) error {
	if absent := f.Optional && n == 0; f.Count > 0 && n != f.Count && !absent {
		return fmt.Errorf("it has %s, not %d", human.Count(n, "value"), f.Count)
	}
	return nil
}

// feature returns the field's feature, which is of the given kind or missing.
func (f *Field) feature(example *proto.View, kind proto.Kind) (proto.Value, error) {
	value := example.Get(f.Name)
	if value.Kind() != kind && value.Kind() != proto.Missing {
		return value, fmt.Errorf("feature %q is %s, and should be %s", f.Name, value.Kind(), kind)
	}
	return value, nil
}

// notOne is the error for a feature that should hold a single value.
func (f *Field) notOne(value proto.Value, what string) error {
	if value.Kind() == proto.Missing {
		return fmt.Errorf("feature %q is missing, and should be one %s", f.Name, what)
	}
	return fmt.Errorf("feature %q has %s, and should be one %s", f.Name, human.Count(value.Len(), value.Kind().String()+" value"), what)
}
