package deal

import (
	"math"
	"slices"
)

// quotas rounds each class's shares to whole samples. What rounding denies a
// split is carried to the next class, so that many small classes still fill it.
func (t *Table) quotas() [][]int {
	sum := 0.0
	for _, share := range t.shares {
		sum += share
	}
	quotas, owed := make([][]int, len(t.totals)), make([]float64, len(t.shares))
	largest := slices.Index(t.shares, slices.Max(t.shares))
	for class, total := range t.totals {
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
func (t *Table) neediest(unit []tally, quotas [][]int) (best int) {
	most := math.Inf(-1)
	for split := range t.shares {
		need := 0.0
		for _, part := range unit {
			count, quota := int(part.count), quotas[part.class][split]
			need += float64(count*(2*(quota-t.held[part.class][split])-count)) / float64(max(2*quota, 1))
		}
		if need > most {
			best, most = split, need
		}
	}
	return best
}
