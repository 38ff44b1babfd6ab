package proto

import (
	"hash/maphash"
	"iter"
	"math/bits"
	"slices"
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

// index prepares find once all entries are in.
func (t *table[T]) index() {
	if len(t.entries) <= maxScanned {
		return
	}
	size := 2 << bits.Len(uint(len(t.entries)))
	t.slots = slices.Grow(t.slots[:0], size)[:size]
	clear(t.slots)
	for i := range t.entries {
		*t.slot(string(t.entries[i].name)) = int32(i + 1)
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
	i := len(t.entries) - 1
	for i >= 0 && string(t.entries[i].name) != name {
		i--
	}
	return i
}

func (t *table[T]) all() iter.Seq2[[]byte, T] {
	return func(yield func([]byte, T) bool) {
		for i, e := range t.entries {
			if t.find(string(e.name)) == i && !yield(slices.Clip(e.name), e.content) {
				return
			}
		}
	}
}
