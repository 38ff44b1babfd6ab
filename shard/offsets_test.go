package shard

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOffsetsAreExactAndSmall(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for spread, bytesEach := range map[int64]float64{1: 0.5, 1000: 2.5, 200_000: 3.5, 1 << 48: 8} {
		var list offsets
		want := []int64{0}
		for list.add(0); len(want) < 10_000; list.add(want[len(want)-1]) {
			require.Equal(t, want[len(want)-1], list.last())
			want = append(want, list.last()+16+random.Int64N(spread))
		}
		list.trim()
		require.EqualValues(t, len(want), list.len())
		for n, offset := range want {
			require.Equal(t, offset, list.at(int64(n)))
		}
		require.Less(t, float64(len(list.excess)+24*len(list.runs))/float64(len(want)), bytesEach)
	}
}
