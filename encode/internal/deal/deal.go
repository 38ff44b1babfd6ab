// Package deal divides samples among splits by given shares, evenly by class, and keeps those together that
// belong together. Such samples make a unit. It holds 4 bytes a sample, and sorts the units on disk.
package deal

import (
	"cmp"
	"iter"
	"math/rand/v2"
	"slices"

	"github.com/tfshard/tfshard/internal/records/spill"
)

// unbound is the cell of a root whose unit may go to any split. Lower cells stand for the splits, from 0.
const unbound = -1

// Table is the samples to deal, which are known by their numbers.
type Table struct {
	shares []float64
	// cells are a forest with a tree for each unit. A cell holds its sample's parent or, at a root, the unit's split.
	cells  []int32
	totals []int   // By class.
	held   [][]int // By class and split.
	grows  bool    // Some samples were in a split already.
}

// NewTable takes the numbers of samples and of classes, and each split's share.
func NewTable(samples, classes int, shares []float64) *Table {
	t := &Table{shares: shares, cells: slices.Repeat([]int32{unbound}, samples), totals: make([]int, classes)}
	for range classes {
		t.held = append(t.held, make([]int, len(shares)))
	}
	return t
}

// Hold counts samples that are in a split already.
func (t *Table) Hold(class int32, split, count int) {
	t.held[class][split] += count
	t.totals[class] += count
	t.grows = true
}

func (t *Table) root(i int32) int32 {
	for ; t.cells[i] >= 0; i = t.cells[i] {
		if grandparent := t.cells[t.cells[i]]; grandparent >= 0 {
			t.cells[i] = grandparent
		}
	}
	return i
}

// Tie keeps two samples in one split.
func (t *Table) Tie(i, j int32) {
	i, j = t.root(i), t.root(j)
	if first, second := min(i, j), max(i, j); first != second {
		if t.cells[first] == unbound {
			t.cells[first] = t.cells[second]
		}
		t.cells[second] = first
	}
}

// Bind sends a sample to a split, which may be one past those with shares. The first binding of a unit counts.
func (t *Table) Bind(i int32, split int) {
	if root := t.root(i); t.cells[root] == unbound {
		t.give(root, split)
	}
}

func (t *Table) give(root int32, split int) { t.cells[root] = unbound - 1 - int32(split) }

// Split returns a sample's split. Before Deal that is negative, unless the sample is bound.
func (t *Table) Split(i int32) int { return int(unbound - 1 - t.cells[t.root(i)]) }

// Deal gives every sample a split. It takes each one's number and class, in order.
// Large units go first, since small ones can even out what they leave.
func (t *Table) Deal(classes iter.Seq2[int32, int32], random *rand.Rand) error {
	tallies := spill.NewList(tallyForm, nil)
	defer tallies.Close()
	units := 0
	for i, class := range classes {
		t.totals[class]++
		if root, split := t.root(i), t.Split(i); split < 0 {
			if tallies.Append(tally{root: root, class: class, count: 1}); root == i {
				units++
			}
		} else if split < len(t.shares) {
			t.held[class][split]++
		}
	}
	queue := tallies.Like()
	defer queue.Close()
	if err := t.fillQueue(queue, tallies, units, random); err != nil {
		return err
	}
	quotas, counts := t.quotas(), make([]int, len(t.shares))
	latest := make([][]int32, len(t.shares)) // The roots of each split's last few units.
	for unit := range unitsOf(queue) {
		split := t.neediest(unit, quotas)
		t.give(unit[0].root, split)
		for _, part := range unit {
			t.held[part.class][split] += int(part.count)
		}
		if counts[split]++; len(latest[split]) == len(t.shares) {
			latest[split] = slices.Delete(latest[split], 0, 1)
		}
		latest[split] = append(latest[split], unit[0].root)
	}
	if !t.grows {
		t.fillEmpty(counts, latest)
	}
	return queue.Err()
}

// fillQueue lists the tallies of the unbound units in the order of dealing: by size, and then at random.
func (t *Table) fillQueue(queue, tallies *spill.List[tally], units int, random *rand.Rand) error {
	tallies.Sort(func(a, b tally) int { return cmp.Or(cmp.Compare(a.root, b.root), cmp.Compare(a.class, b.class)) })

	// The forest waits on disk while the shuffle uses its memory.
	forest := spill.NewList(spill.Form[int32]{Rest: codeNumber}, nil)
	defer forest.Close()
	for _, cell := range t.cells {
		forest.Append(cell)
	}
	ranks := shuffledRanks(t.cells[:units], random)
	for unit := range unitsOf(tallies) {
		size := int32(0)
		for _, part := range unit {
			size += part.count
		}
		for _, part := range unit {
			part.size, part.rank = size, ranks[0]
			queue.Append(part)
		}
		ranks = ranks[1:]
	}
	for i, cell := range forest.All() {
		t.cells[i] = *cell
	}
	tallies.Close()
	queue.Sort(func(a, b tally) int {
		return cmp.Or(cmp.Compare(b.size, a.size), cmp.Compare(a.rank, b.rank), cmp.Compare(a.class, b.class))
	})
	return cmp.Or(tallies.Err(), forest.Err())
}

// shuffledRanks fills ranks with the position that a shuffle gives each index.
func shuffledRanks(ranks []int32, random *rand.Rand) []int32 {
	for i := range ranks {
		ranks[i] = ^int32(i) // An entry is negative until it is inverted.
	}
	random.Shuffle(len(ranks), func(i, j int) { ranks[i], ranks[j] = ranks[j], ranks[i] })
	for start := range ranks { // Each cycle of the permutation is reversed in place.
		for position, index := int32(start), ranks[start]; index < 0; {
			position, index, ranks[^index] = ^index, ranks[^index], position
		}
	}
	return ranks
}

// fillEmpty gives a split that has nothing the smallest unit of the one that has most.
func (t *Table) fillEmpty(counts []int, latest [][]int32) {
	for empty := slices.Index(counts, 0); empty >= 0 && slices.Max(counts) > 1; empty = slices.Index(counts, 0) {
		richest := slices.Index(counts, slices.Max(counts))
		last := len(latest[richest]) - 1
		t.give(latest[richest][last], empty)
		latest[richest], counts[richest], counts[empty] = latest[richest][:last], counts[richest]-1, 1
	}
}

// tally counts samples of one class in one unit.
type tally struct {
	root, class, count int32
	size, rank         int32 // The unit's samples, and its position after the shuffle.
}

var tallyForm = spill.Form[tally]{Rest: func(c *spill.Coder, t *tally) {
	for _, number := range [...]*int32{&t.root, &t.class, &t.count, &t.size, &t.rank} {
		codeNumber(c, number)
	}
}}

func codeNumber(c *spill.Coder, number *int32) {
	bits := uint32(*number + 1) // So that unbound takes one byte.
	c.Uint32(&bits)
	*number = int32(bits) - 1
}

// unitsOf yields each run of tallies with one root, with one tally for each class. A slice is valid until the next.
func unitsOf(tallies *spill.List[tally]) iter.Seq[[]tally] {
	return func(yield func([]tally) bool) {
		var unit []tally
		for _, next := range tallies.All() {
			if len(unit) > 0 && unit[0].root != next.root {
				if !yield(unit) {
					return
				}
				unit = unit[:0]
			}
			if last := len(unit) - 1; last >= 0 && unit[last].class == next.class {
				unit[last].count += next.count
			} else {
				unit = append(unit, *next)
			}
		}
		if len(unit) > 0 {
			yield(unit)
		}
	}
}
