package spill

import (
	"encoding/binary"
	"math"
)

// Coder writes the fields of a value, or reads them back in the same order. It does not change a value that it writes.
type Coder struct {
	reading bool
	out     []byte
	in      string
}

// Reading reports whether fields are being read. The value that they go into may still hold an earlier one's.
func (c *Coder) Reading() bool { return c.reading }

// number writes a number and returns it, or else returns the next that was written.
func (c *Coder) number(written uint64) uint64 {
	if !c.reading {
		c.out = binary.AppendUvarint(c.out, written)
		return written
	}
	value, n := uint64(c.in[0]), 1
	if value >= 0x80 {
		value, n = binary.Uvarint([]byte(c.in[:min(len(c.in), binary.MaxVarintLen64)]))
	}
	c.in = c.in[n:]
	return value
}

// Uint64 codes a hash.
func (c *Coder) Uint64(number *uint64) { *number = c.number(*number) }

// Int codes a number.
func (c *Coder) Int(number *int64) { *number = int64(c.number(uint64(*number))) }

// Position codes a place in a list, or a count.
func (c *Coder) Position(number *int) { *number = int(c.number(uint64(*number))) }

// Uint32 codes a checksum.
func (c *Coder) Uint32(number *uint32) { *number = uint32(c.number(uint64(*number))) }

// Float32 codes a number exactly.
func (c *Coder) Float32(number *float32) {
	*number = math.Float32frombits(uint32(c.number(uint64(math.Float32bits(*number)))))
}

// Float64 codes a number exactly.
func (c *Coder) Float64(number *float64) {
	*number = math.Float64frombits(c.number(math.Float64bits(*number)))
}

// Bool codes a flag.
func (c *Coder) Bool(flag *bool) {
	var number uint64
	if *flag {
		number = 1
	}
	*flag = c.number(number) == 1
}

// String codes a text.
func (c *Coder) String(text *string) {
	if length := c.number(uint64(len(*text))); c.reading {
		*text, c.in = c.in[:length], c.in[length:]
	} else {
		c.out = append(c.out, *text...)
	}
}

// Slice codes a slice, each of whose elements goes through code. One that is read has new memory, or is nil if it is empty.
func Slice[T any](c *Coder, values *[]T, code func(*Coder, *T)) {
	if length := c.number(uint64(len(*values))); c.reading && length > 0 {
		*values = make([]T, length)
	} else if c.reading {
		*values = nil
	}
	for i := range *values {
		code(c, &(*values)[i])
	}
}
