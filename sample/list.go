package sample

import (
	"fmt"

	"github.com/tfshard/tfshard/internal/human"
	"github.com/tfshard/tfshard/proto"
)

// This file has what the kinds that are one list have in common.

// lacks reports whether a list of n values stands for no value at all, and so is not stored.
func (f *Field) lacks(n int) bool { return f.Optional && n == 0 }

func (f *Field) checkCount(n int) error {
	if f.Count > 0 && n != f.Count && !f.lacks(n) {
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

// block returns the heading and the shape under which a list of n values is
// collated: a row a sample if the length is fixed, and otherwise a row a value.
func (c *Collator) block(f *Field, n int) (Heading, []int) {
	heading := c.heading(f)
	switch {
	case f.Count == 0 || f.Optional:
		return heading, append(c.shape[:0], n)
	case f.Count == 1:
		return Heading{Name: heading.Name}, append(c.shape[:0], n)
	}
	return Heading{Name: heading.Name}, append(c.shape[:0], n/f.Count, f.Count)
}

// heading returns the usual names of a field's array and of its offsets.
func (c *Collator) heading(f *Field) Heading {
	heading, known := c.headings[f.Name]
	if !known {
		heading = Heading{Name: f.ArrayName(), Ragged: true, Offsets: f.ArrayName() + ";offsets"}
		c.headings[f.Name] = heading
	}
	return heading
}

func collateNumbers[T Number](c *Collator, f *Field, values []T) error {
	heading, shape := c.block(f, len(values))
	copy(Rows[T](c, heading, shape...), values)
	return nil
}

func collateStrings(c *Collator, f *Field, values [][]byte) error {
	heading, shape := c.block(f, len(values))
	c.Strings(heading, values, shape...)
	return nil
}

func (l List) store(f *Field, example *proto.Builder) error {
	switch {
	case f.lacks(l.Len()):
	case l.Kind == proto.Bytes:
		example.Bytes(f.Name, l.Bytes...)
	case l.Kind == proto.Float:
		example.Floats(f.Name, l.Floats...)
	default:
		example.Ints(f.Name, l.Ints...)
	}
	return nil
}
