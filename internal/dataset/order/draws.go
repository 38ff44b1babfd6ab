package order

import (
	"math"
	"slices"
	"sort"

	"github.com/tfshard/tfshard/internal/dataset/mix"
)

// Take returns count of the numbers, in their order. A smaller count gives a part of what a larger one does.
func Take(numbers []uint32, count int, seed uint64) []uint32 {
	taken, shuffled := make([]uint32, count), Permutation{int64(len(numbers)), seed}
	for i := range taken {
		taken[i] = numbers[shuffled.At(int64(i))]
	}
	slices.Sort(taken)
	return taken
}

// Group is records that together fill a share of every epoch.
type Group struct {
	Share   float64 // Only its ratio to the other groups' shares counts.
	Members []uint32
	// Sums has the sum of the weights up to each member. It is nil where all weigh the same.
	Sums []float64
}

// Draws fills the N places of each epoch with records, which may repeat. Each group gets its share to
// within one place. Members of equal weight take turns, which go on from one epoch to the next.
type Draws struct {
	n      int64
	seed   uint64
	groups []Group
	starts []float64 // The place at which each group starts, and then n.
}

// NewDraws returns the draws of n records an epoch. Each group needs a member and a share.
func NewDraws(groups []Group, n int64, seed uint64) *Draws {
	d := &Draws{n: n, seed: seed, groups: groups, starts: make([]float64, len(groups)+1)}
	for i, group := range groups {
		d.starts[i+1] = d.starts[i] + group.Share
	}
	for i, sum := range d.starts {
		d.starts[i] = sum / d.starts[len(groups)] * float64(n)
	}
	return d
}

// At returns the record at a place of an epoch. Places are sorted by group, so the caller must shuffle them.
func (d *Draws) At(epoch int, place int64) int64 {
	seed := mix.Pair(d.seed, uint64(epoch))
	// Each epoch rounds the starts in another way, so that a share of less than one place is still met in the long run.
	rounding := fraction(seed)
	start := func(i int) int64 { return min(int64(d.starts[i]+rounding), d.n) }
	i := sort.Search(len(d.groups), func(i int) bool { return start(i+1) > place })
	group, turn := &d.groups[i], place-start(i)
	size := int64(len(group.Members))
	if group.Sums == nil {
		earlier := int64(math.Round(float64(epoch) * (d.starts[i+1] - d.starts[i])))
		return int64(group.Members[Permutation{size, mix.Pair(^d.seed, uint64(i))}.At(int64(uint64(earlier+turn)%uint64(size)))])
	}
	// Each place draws from its own stretch of the weights, which keeps every member near its expected count.
	point := (float64(turn) + fraction(mix.Pair(seed, uint64(place)))) / float64(start(i+1)-start(i)) * group.Sums[size-1]
	return int64(group.Members[sort.SearchFloat64s(group.Sums, point)])
}

// fraction turns random bits into a number from 0 to below 1.
func fraction(bits uint64) float64 { return float64(bits>>11) / (1 << 53) }
