package decode

import (
	"cmp"
	"reflect"
	"slices"
	"unsafe"

	"github.com/tfshard/tfshard/internal/jobs/hugepage"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
	"github.com/tfshard/tfshard/sample"
)

// Allocator supplies the memory of batches' arrays, such as pinned or shared memory. It is called from several goroutines.
type Allocator interface {
	// Allocate returns size bytes that are aligned to 8, with any content. An error ends the run.
	Allocate(size int) ([]byte, error)
	// Free takes back what Allocate returned, when its batch is released or will never be delivered.
	Free(block []byte)
}

// memory holds the blocks of one batch's arrays.
type memory struct {
	allocator Allocator // If it is nil, each block is kept for the same array of a later batch.
	blocks    [][]byte
	used      int   // Of the blocks.
	size      int   // Of the blocks in use.
	err       error // The allocator's first.
}

// allocate returns a block with any content. If the allocator fails it sets err, and the batch is finished in Go's memory.
func (m *memory) allocate(size int) []byte {
	if size == 0 {
		return nil
	}
	m.blocks, m.size = resize(m.blocks, m.used+1), m.size+size
	block := &m.blocks[m.used]
	if m.allocator == nil {
		const aligned = 16 // Go aligns only blocks of this size or more to 8 bytes.
		*block = hugepage.Resize(*block, max(size, aligned))
	} else if given, err := m.allocator.Allocate(size); err == nil {
		*block = given
	} else {
		m.err = cmp.Or(m.err, err)
		return make([]byte, size)
	}
	m.used++
	return (*block)[:size:size]
}

func (m *memory) free() {
	for i := 0; i < m.used && m.allocator != nil; i++ {
		m.allocator.Free(m.blocks[i])
		m.blocks[i] = nil
	}
	m.used, m.size, m.err = 0, 0, nil
}

// addArray appends an array to the batch. The result is valid until the next is added.
func (b *Batch) addArray(name, element string, data []byte, shape ...int) *sample.Array {
	b.Arrays = resize(b.Arrays, len(b.Arrays)+1)
	a := &b.Arrays[len(b.Arrays)-1]
	*a = sample.Array{Name: name, Type: element, Data: data, Shape: append(a.Shape[:0], shape...), Strings: a.Strings[:0], Starts: a.Starts[:0]}
	return a
}

// addNumbers appends an array to the batch, and returns its elements for the caller to fill.
func addNumbers[T sample.Number](b *Batch, name string, shape ...int) []T {
	data := b.scratch.memory.allocate(pixel.Count(shape) * int(unsafe.Sizeof(*new(T))))
	return sample.Elements[T](b.addArray(name, reflect.TypeFor[T]().Name(), data, shape...))
}

// resize changes a slice's length, and keeps what lay beyond the old one.
func resize[T any](slice []T, n int) []T {
	return slices.Grow(slice[:cap(slice)], max(n-cap(slice), 0))[:n]
}
