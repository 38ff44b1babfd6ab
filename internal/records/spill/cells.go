package spill

import (
	"encoding/binary"
	"slices"
)

// blockLength is the number of a column's cells that are in memory at once.
const blockLength = 512

// Cells is a column of byte strings, by row. It holds one block of rows, and keeps the others in a Buffer that
// all columns of its table share. So it is quick to go through in order. It is for one goroutine.
type Cells struct {
	rows    int
	stored  *Buffer
	blocks  []extent // Where each block was last written.
	at      int      // The block that is held.
	held    [][]byte
	changed bool
}

type extent struct{ offset, size int64 }

// NewCells returns an empty column. If the buffer fails, cells go missing, and its Err says so.
func NewCells(shared *Buffer) *Cells { return &Cells{stored: shared} }

// Len returns the number of rows up to the last that was changed.
func (c *Cells) Len() int { return c.rows }

// Get returns a cell, which is empty until something is added to it.
func (c *Cells) Get(row int) string {
	if row >= c.rows {
		return ""
	}
	return string(*c.cell(row))
}

// Add appends to a cell.
func (c *Cells) Add(row int, text string) {
	cell := c.cell(row)
	*cell, c.changed, c.rows = append(*cell, text...), true, max(c.rows, row+1)
}

// Set replaces a cell.
func (c *Cells) Set(row int, text string) {
	cell := c.cell(row)
	*cell = (*cell)[:0]
	c.Add(row, text)
}

func (c *Cells) cell(row int) *[]byte {
	if block := row / blockLength; block != c.at {
		c.save()
		c.load(block)
	}
	c.held = reach(c.held, row%blockLength)
	return &c.held[row%blockLength]
}

// reach lengthens a slice with zero values until it has a position.
func reach[T any](values []T, position int) []T {
	return append(values, make([]T, max(position+1-len(values), 0))...)
}

func (c *Cells) save() {
	if !c.changed {
		return
	}
	content := c.stored.scratch[:0]
	for _, cell := range c.held {
		content = append(binary.AppendUvarint(content, uint64(len(cell))), cell...)
	}
	c.blocks, c.stored.scratch, c.changed = reach(c.blocks, c.at), content, false
	c.blocks[c.at] = extent{c.stored.size, int64(len(content))}
	_, _ = c.stored.Write(content) // The buffer keeps a failure.
}

func (c *Cells) load(block int) {
	c.at = block
	for i := range c.held {
		c.held[i] = c.held[i][:0]
	}
	if block >= len(c.blocks) || c.stored.err != nil {
		return
	}
	where := c.blocks[block]
	content := slices.Grow(c.stored.scratch[:0], int(where.size))[:where.size]
	if n, _ := c.stored.Content().ReadAt(content, where.offset); n < len(content) {
		return
	}
	c.stored.scratch = content
	for i := 0; len(content) > 0; i++ {
		var cell []byte
		cell, content = cutSized(content)
		c.held[i] = append(c.held[i], cell...)
	}
}
