// Package median holds the networks that find a median by taking the lesser and the greater of two
// vectors. The generators of both architectures use them.
package median

import "slices"

// A Network emits its instructions through these two functions.
type Network[V any] struct{ Least, Greatest func(a, b V) V }

// Sorted returns three values in order.
func (n Network[V]) Sorted(a, b, c V) []V {
	low, high := n.Least(a, b), n.Greatest(a, b)
	return []V{n.Least(low, c), n.Greatest(low, n.Least(high, c)), n.Greatest(high, c)}
}

// OfSorted returns the median of three sorted rows of three. It is the middle of the
// greatest low, the middle middle and the least high.
func (n Network[V]) OfSorted(a, b, c []V) V {
	middleOf := func(a, b, c V) V { return n.Greatest(n.Least(a, b), n.Least(n.Greatest(a, b), c)) }
	return middleOf(n.Greatest(n.Greatest(a[0], b[0]), c[0]), middleOf(a[1], b[1], c[1]), n.Least(n.Least(a[2], b[2]), c[2]))
}

// OfFives stores the medians of the 5x5 windows that start in rows 1 and 0, in that order. The
// function that row returns loads the samples of a row in turn.
//
// It holds just over half of a window. Neither their least nor their greatest can be the median, so both make
// way for one more sample, until one is left. The two windows share the work on their four common rows.
func (n Network[V]) OfFives(row func(y int) func() V, store func(y int, median V)) {
	const size = 5
	take := func(held []V, seen, y int) []V {
		next := row(y)
		for x := range size {
			if held = append(slices.Clone(held), next()); seen+x > size*size/2 {
				held = n.dropExtremes(held)
			}
		}
		return held
	}
	var shared []V
	for y := range size - 1 {
		shared = take(shared, y*size, 1+y)
	}
	store(1, take(shared, size*(size-1), size)[0])
	store(0, take(shared, size*(size-1), 0)[0])
}

// dropExtremes returns all but the least and the greatest.
func (n Network[V]) dropExtremes(v []V) []V {
	order := func(low, high int) { v[low], v[high] = n.Least(v[low], v[high]), n.Greatest(v[low], v[high]) }
	last := len(v) - 1
	for i := range len(v) / 2 {
		order(i, last-i)
	}
	// The least is now in the first half, and the greatest in the second. Both have any middle.
	for i := 1; i < last/2; i++ {
		order(0, i)
		order(last-i, last)
	}
	v[last/2] = n.Greatest(v[0], v[last/2])
	v[last-last/2] = n.Least(v[last], v[last-last/2])
	return v[1:last]
}
