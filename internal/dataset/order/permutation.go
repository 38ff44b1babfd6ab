package order

import (
	"math/bits"

	"github.com/tfshard/tfshard/internal/dataset/mix"
)

// Permutation is a seeded shuffle of the numbers below N that needs no memory.
type Permutation struct {
	N    int64
	Seed uint64
}

// At returns the number at position i. It runs i through a Feistel network,
// which permutes a range of 4^k numbers, until the result is below N.
func (p Permutation) At(i int64) int64 {
	// Narrower halves, or fewer rounds, favour some orders of a small set.
	const minHalf, rounds = 4, 8
	half := max(minHalf, (bits.Len64(uint64(p.N-1))+1)/2)
	mask := uint64(1)<<half - 1
	left, right := uint64(i)>>half, uint64(i)&mask
	for {
		for round := range uint64(rounds) {
			left, right = right, left^mix.Pair(p.Seed, right*rounds+round)&mask
		}
		if n := left<<half | right; n < uint64(p.N) {
			return int64(n)
		}
	}
}
