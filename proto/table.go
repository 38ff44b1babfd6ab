package proto

import (
	"hash/maphash"
	"iter"
	"math/bits"
	"slices"
	"unsafe"
)

// maxScanned is the most entries for which a scan beats building a hash table.
const maxScanned = 12

var seed = maphash.MakeSeed()

// table is a protobuf map that reuses its memory and borrows its names.
type table[T any] struct {
	entries []entry[T] // In payload order. Of those with one name, the last counts.
	slots   []int32    // Open addressing: an entry's position plus one, or 0 if free.
}

type entry[T any] struct {
	name    []byte
	content T
}

// add appends an entry, and returns its stale content for the caller to set.
func (t *table[T]) add(name []byte) *T {
	n := len(t.entries)
	if n == cap(t.entries) {
		t.entries = append(t.entries, entry[T]{})
	}
	t.entries = t.entries[:n+1]
	added := &t.entries[n]
	added.name = name
	return &added.content
}

// index prepares find once all entries are in.
func (t *table[T]) index() {
	if len(t.entries) > maxScanned {
		t.fillSlots()
	}
}

func (t *table[T]) fillSlots() {
	size := 2 << bits.Len(uint(len(t.entries)))
	t.slots = slices.Grow(t.slots[:0], size)[:size]
	clear(t.slots)
	for i := range t.entries {
		*t.slot(borrow(t.entries[i].name)) = int32(i + 1)
	}
}

// slot returns the slot that holds a name, or else the free one that would.
func (t *table[T]) slot(name string) *int32 {
	for i := maphash.String(seed, name); ; i++ {
		slot := &t.slots[i&uint64(len(t.slots)-1)]
		if *slot == 0 || string(t.entries[*slot-1].name) == name {
			return slot
		}
	}
}

// find returns the position of the entry that counts for a name, or -1.
func (t *table[T]) find(name string) int {
	if len(t.entries) > maxScanned {
		return int(*t.slot(name)) - 1
	}
	entries := t.entries
	for i := len(entries) - 1; i >= 0; i-- {
		if string(entries[i].name) == name {
			return i
		}
	}
	return -1
}

func (t *table[T]) all() iter.Seq2[[]byte, T] {
	return func(yield func([]byte, T) bool) {
		for i, e := range t.entries {
			if t.find(borrow(e.name)) == i && !yield(slices.Clip(e.name), e.content) {
				return
			}
		}
	}
}

// borrow spares a look-up the copy, which for a long name is an allocation.
func borrow(name []byte) string { return unsafe.String(unsafe.SliceData(name), len(name)) }
