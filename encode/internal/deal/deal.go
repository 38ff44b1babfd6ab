// Package deal divides samples among splits by given shares, evenly by class,
// and keeps those together that belong together. It does no I/O.
package deal

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
)

// Unbound marks a sample that may go to any split.
const Unbound = -1

// Table is the samples to deal, which are known by their numbers.
type Table struct {
	shares  []float64
	classes []int32
	parents []int32 // A forest in which each tree is a unit that stays together.
	splits  []int32 // At first what each unit's root is bound to.
	held    [][]int // By class and split.
}

// NewTable takes each sample's class, from 0 and below count, and each split's share.
func NewTable(classes []int32, count int, shares []float64) *Table {
	t := &Table{shares: shares, classes: classes, parents: make([]int32, len(classes)), splits: slices.Repeat([]int32{Unbound}, len(classes))}
	for i := range t.parents {
		t.parents[i] = int32(i)
	}
	for range count {
		t.held = append(t.held, make([]int, len(shares)))
	}
	return t
}

// Hold counts a sample that is in a split already.
func (t *Table) Hold(class int32, split int) { t.held[class][split]++ }

func (t *Table) root(i int32) int32 {
	for t.parents[i] != i {
		t.parents[i] = t.parents[t.parents[i]]
		i = t.parents[i]
	}
	return i
}

// Tie keeps two samples in one split.
func (t *Table) Tie(i, j int32) {
	i, j = t.root(i), t.root(j)
	first, second := min(i, j), max(i, j)
	if t.parents[second] = first; t.splits[first] == Unbound {
		t.splits[first] = t.splits[second]
	}
}

// Bind sends a sample to a split, which may be one past those with shares. The first binding of a unit counts.
func (t *Table) Bind(i int32, split int) {
	if root := t.root(i); t.splits[root] == Unbound {
		t.splits[root] = int32(split)
	}
}

// Deal returns each sample's split. Large units go first, since small ones can even out what they leave.
func (t *Table) Deal(random *rand.Rand) []int32 {
	quotas, fresh := t.quotas(), !slices.ContainsFunc(t.held, func(held []int) bool { return slices.Max(held) > 0 })
	units := slices.DeleteFunc(t.units(), func(unit []int32) bool {
		bound := t.splits[t.root(unit[0])]
		if bound != Unbound {
			t.give(unit, bound)
		}
		return bound != Unbound
	})
	random.Shuffle(len(units), func(i, j int) { units[i], units[j] = units[j], units[i] })
	slices.SortStableFunc(units, func(a, b []int32) int { return cmp.Compare(len(b), len(a)) })
	for _, unit := range units {
		t.give(unit, t.neediest(unit, quotas))
	}
	if fresh {
		t.fillEmpty(units)
	}
	return t.splits
}

// units returns the samples of each, sorted by class.
func (t *Table) units() (units [][]int32) {
	samples := make([]int32, len(t.classes))
	for i := range samples {
		samples[i], t.parents[i] = int32(i), t.root(int32(i))
	}
	slices.SortFunc(samples, func(a, b int32) int {
		return cmp.Or(cmp.Compare(t.parents[a], t.parents[b]), cmp.Compare(t.classes[a], t.classes[b]), cmp.Compare(a, b))
	})
	units = make([][]int32, 0, len(samples))
	for start, end := 0, 1; start < len(samples); end++ {
		if end == len(samples) || t.parents[samples[end]] != t.parents[samples[start]] {
			units, start = append(units, samples[start:end]), end
		}
	}
	return units
}

// quotas rounds each class's shares to whole samples. What rounding denies a
// split is carried to the next class, so that many small classes still fill it.
func (t *Table) quotas() [][]int {
	totals, sum := make([]int, len(t.held)), 0.0
	for _, class := range t.classes {
		totals[class]++
	}
	for _, share := range t.shares {
		sum += share
	}
	quotas, owed := make([][]int, len(totals)), make([]float64, len(t.shares))
	largest := slices.Index(t.shares, slices.Max(t.shares))
	for class, total := range totals {
		for _, held := range t.held[class] {
			total += held
		}
		quota, left, rounded := make([]int, len(t.shares)), total, make([]bool, len(t.shares))
		for split, share := range t.shares {
			exact := float64(float64(total) * share / sum) // The conversion rules out a fused multiply-add.
			quota[split] = int(exact + 1e-9)
			owed[split], left, rounded[split] = owed[split]+exact-float64(quota[split]), left-quota[split], exact-float64(quota[split]) < 1e-9
		}
		for ; left > 0; left-- {
			next := largest // A model should see every class.
			for split := 0; split < len(owed) && quota[largest] > 0; split++ {
				if !rounded[split] && (rounded[next] || owed[split] > owed[next]) {
					next = split
				}
			}
			quota[next], owed[next], rounded[next] = quota[next]+1, owed[next]-1, true
		}
		quotas[class] = quota
	}
	return quotas
}

// neediest returns the split that would be furthest below its quotas, in
// proportion, with half of the unit. A split thus takes no unit that dwarfs it.
func (t *Table) neediest(unit []int32, quotas [][]int) (best int32) {
	most := math.Inf(-1)
	for split := range t.shares {
		need := 0.0
		for start, end := 0, 1; start < len(unit); end++ {
			if class := t.classes[unit[start]]; end == len(unit) || t.classes[unit[end]] != class {
				count, quota := end-start, quotas[class][split]
				need += float64(count*(2*(quota-t.held[class][split])-count)) / float64(max(2*quota, 1))
				start = end
			}
		}
		if need > most {
			best, most = int32(split), need
		}
	}
	return best
}

func (t *Table) give(unit []int32, split int32) {
	for _, i := range unit {
		if t.splits[i] = split; int(split) < len(t.shares) {
			t.held[t.classes[i]][split]++
		}
	}
}

// fillEmpty gives a split that has nothing the smallest unit of the one that has most.
func (t *Table) fillEmpty(units [][]int32) {
	counts := make([]int, len(t.shares))
	for _, unit := range units {
		counts[t.splits[unit[0]]]++
	}
	for empty := slices.Index(counts, 0); empty >= 0 && slices.Max(counts) > 1; empty = slices.Index(counts, 0) {
		richest := slices.Index(counts, slices.Max(counts))
		for _, unit := range slices.Backward(units) {
			if int(t.splits[unit[0]]) == richest {
				t.give(unit, int32(empty))
				break
			}
		}
		counts[richest], counts[empty] = counts[richest]-1, 1
	}
}
