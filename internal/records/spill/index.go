package spill

import (
	"cmp"
	"encoding/binary"
	"iter"
	"slices"
	"sort"
)

// Hashed is a value with the hash by which it is found.
type Hashed[T any] struct {
	Hash  uint64
	Value T
}

// Index finds values by their hashes, with about one read of the disk each. It keeps them in Lists, so the caller must check Err.
// Find may be called concurrently, also while one goroutine calls Add.
type Index[T any] struct {
	sorted, added *List[Hashed[T]]
	firsts        []uint64 // The hash that begins each page of sorted.
}

// NewIndex takes the function that passes each field of a value to a Coder.
func NewIndex[T any](code func(*Coder, *T)) *Index[T] {
	sorted := NewList(Form[Hashed[T]]{Rest: func(c *Coder, h *Hashed[T]) {
		c.Uint64(&h.Hash)
		code(c, &h.Value)
	}}, nil)
	return &Index[T]{sorted: sorted, added: sorted.Like()}
}

// Add adds a value, which Find and All yield only after the next Sort.
func (x *Index[T]) Add(hash uint64, value T) {
	if x.added.Append(Hashed[T]{hash, value}); len(x.added.held) >= batch && !x.added.OnDisk() {
		x.added.stored = x.added.successor().stored // Several indexes fill at once, so they are coded early.
	}
}

// Sort puts the values in the order of their hashes, and then in that of compare.
// If repeats is set, it drops each value that repeats the one before it under the same hash.
func (x *Index[T]) Sort(compare func(a, b T) int, repeats func(before, value T) bool) {
	if x.added.Len() == 0 {
		return
	}
	for _, old := range x.sorted.All() {
		x.added.Append(*old)
	}
	x.sorted.Close()
	x.sorted, x.added, x.firsts = x.added, x.sorted, x.firsts[:0]
	x.sorted.Sort(func(a, b Hashed[T]) int {
		if a.Hash != b.Hash {
			return cmp.Compare(a.Hash, b.Hash)
		}
		return compare(a.Value, b.Value)
	})
	var last Hashed[T]
	kept := 0
	_ = x.sorted.Rewrite(func(part []Hashed[T]) ([]Hashed[T], error) {
		distinct := part[:0]
		for _, next := range part {
			if kept > 0 && repeats != nil && next.Hash == last.Hash && repeats(last.Value, next.Value) {
				continue
			} else if kept%pageLength == 0 {
				x.firsts = append(x.firsts, next.Hash)
			}
			distinct, last, kept = append(distinct, next), next, kept+1
		}
		return distinct, nil
	})
}

// Find returns the values with a hash, in their order.
func (x *Index[T]) Find(hash uint64) (found []T) {
	stored, held := x.sorted.stored, x.sorted.held
	page, _ := slices.BinarySearch(x.firsts, hash)
	for page = max(page-1, 0); page*pageLength < stored.len() && x.firsts[page] <= hash; page++ {
		found = x.appendFound(found, page, hash)
	}
	for i := sort.Search(len(held), func(i int) bool { return held[i].Hash >= hash }); i < len(held) && held[i].Hash == hash; i++ {
		found = append(found, held[i].Value)
	}
	return found
}

// appendFound parses only the values of a page that have the hash.
func (x *Index[T]) appendFound(found []T, page int, hash uint64) []T {
	stored := x.sorted.stored
	w := stored.borrow()
	defer stored.windows.Put(w)
	content, err := stored.read(w, page, 1)
	hashAt := func(i int) uint64 {
		_, fields := cutSized(valueIn(content, i)) // They follow an empty key.
		own, _ := binary.Uvarint(fields)
		return own
	}
	if err == nil {
		for i := sort.Search(pageLength, func(i int) bool { return hashAt(i) >= hash }); i < pageLength && hashAt(i) == hash; i++ {
			_ = stored.load(w, page*pageLength+i, 1) // The window has the page.
			found = append(found, w.value.Value)
		}
	}
	x.sorted.fail(err)
	return found
}

// All yields the hashes and their values in order. A pointer is for reading, and is valid until the next.
func (x *Index[T]) All() iter.Seq2[uint64, *T] {
	return func(yield func(uint64, *T) bool) {
		for _, next := range x.sorted.All() {
			if !yield(next.Hash, &next.Value) {
				return
			}
		}
	}
}

// Err returns the first failure of the files.
func (x *Index[T]) Err() error { return cmp.Or(x.sorted.Err(), x.added.Err()) }

// Close empties the index, and removes its files.
func (x *Index[T]) Close() {
	x.sorted.Close()
	x.added.Close()
	x.firsts = nil
}
