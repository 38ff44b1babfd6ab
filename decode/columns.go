package decode

import (
	"fmt"

	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/proto"
)

// Column is one feature of every sample in a batch, end to end in the slice of its kind.
type Column struct {
	Feature
	Bytes  [][]byte
	Floats []float32
	Ints   []int64
	// Offsets has a start for each sample and then the end: sample i has the values from Offsets[i] up to Offsets[i+1].
	Offsets []int
}

// Sparse fills a sparse tensor, whose memory it reuses, from a column of class ids.
func (c *Column) Sparse(into *label.Sparse) {
	into.Reset()
	var few [16]int32
	for i := 1; i < len(c.Offsets) && c.Kind == proto.Int64; i++ {
		row := few[:0]
		for _, id := range c.Ints[c.Offsets[i-1]:c.Offsets[i]] {
			row = append(row, int32(id))
		}
		into.AppendRow(row)
	}
}

// partColumn is a column of one part of a batch. Its byte strings are copied to data,
// because their records are released before the batch is joined. Only the lengths in Bytes stay valid.
type partColumn struct {
	Column
	data []byte
}

func (c *partColumn) values() int { return len(c.Bytes) + len(c.Floats) + len(c.Ints) }

// truncate keeps the first rows, and drops all values after them.
func (c *partColumn) truncate(rows int) {
	end, size := c.Offsets[rows], 0
	c.Offsets = c.Offsets[:rows+1]
	c.Bytes = c.Bytes[:c.endOf(proto.Bytes, end)]
	c.Floats = c.Floats[:c.endOf(proto.Float, end)]
	c.Ints = c.Ints[:c.endOf(proto.Int64, end)]
	for _, value := range c.Bytes {
		size += len(value)
	}
	c.data = c.data[:size]
}

// endOf returns the length that the slice of a kind has when the column has end values.
func (c *partColumn) endOf(kind proto.Kind, end int) int {
	if kind == c.Kind {
		return end
	}
	return 0
}

// endRow checks the values that were added since the last row.
func (c *partColumn) endRow() error {
	start, end := c.Offsets[len(c.Offsets)-1], c.values()
	if len(c.Bytes) != c.endOf(proto.Bytes, end) || len(c.Floats) != c.endOf(proto.Float, end) {
		return fmt.Errorf("feature %q was given values that are not %s", c.Name, c.Kind)
	}
	if c.Count != AnyCount && end-start != c.Count {
		return fmt.Errorf("feature %q has %s, not %d: if that may vary, ask for %s:%s:*",
			c.Name, human.Count(end-start, "value"), c.Count, c.Name, c.Kind)
	}
	c.keepStrings(start)
	c.Offsets = append(c.Offsets, end)
	return nil
}

// keepStrings copies the byte strings from number start on.
func (c *partColumn) keepStrings(start int) {
	data := c.data
	for i := start; i < len(c.Bytes); i++ {
		data = append(data, c.Bytes[i]...)
	}
	c.data = data
}

// joinColumn makes one of a batch's columns, and its arrays, from that column of every part.
func joinColumn(b *Batch, column int) {
	parts, c := b.scratch.parts, &b.Columns[column]
	c.Feature, c.Offsets = parts[0].columns[column].Feature, append(c.Offsets[:0], 0)
	values, stringBytes := 0, 0
	for i := range parts {
		part := &parts[i].columns[column]
		first := len(c.Offsets)
		c.Offsets = append(c.Offsets, part.Offsets[1:]...)
		for row := first; row < len(c.Offsets) && values > 0; row++ {
			c.Offsets[row] += values
		}
		values, stringBytes = values+part.values(), stringBytes+len(part.data)
	}
	name, shape := c.ArrayName(), []int{values}
	if c.Count > 1 {
		shape = []int{b.Len(), c.Count}
	}
	var data []byte
	switch c.Kind {
	case proto.Float:
		c.Floats = addNumbers[float32](b, name, shape...)[:0]
	case proto.Int64:
		c.Ints = addNumbers[int64](b, name, shape...)[:0]
	default:
		data = b.addArray(name, "bytes", b.scratch.memory.allocate(stringBytes), shape...).Data
	}
	array := &b.Arrays[len(b.Arrays)-1]
	for i := range parts {
		part := &parts[i].columns[column]
		c.Floats, c.Ints = append(c.Floats, part.Floats...), append(c.Ints, part.Ints...)
		copy(data, part.data)
		strings := array.Strings
		for _, value := range part.Bytes {
			strings, data = append(strings, data[:len(value):len(value)]), data[len(value):]
		}
		array.Strings = strings
	}
	if c.Kind == proto.Bytes {
		c.Bytes = array.Strings
	}
	if c.Count == AnyCount {
		for _, offset := range c.Offsets {
			array.Starts = append(array.Starts, int64(offset))
		}
		starts := array.Starts
		copy(addNumbers[int64](b, name+";offsets", len(starts)), starts)
	}
}
