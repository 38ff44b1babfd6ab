package spill_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/records/spill"
)

func TestAnIndexFindsWhatWasAddedBeforeItsLastSort(t *testing.T) {
	usual := spill.ListLimit
	defer func() { spill.ListLimit = usual }()
	for _, spill.ListLimit = range []int{usual, 100} {
		index, want, random := spill.NewIndex((*spill.Coder).Int), map[uint64][]int64{}, rand.New(rand.NewPCG(1, 2))
		for range 3 {
			for range 1500 {
				hash, value := random.Uint64N(1<<random.IntN(11)), random.Int64N(300) // The low hashes fill several pages each.
				index.Add(hash, value)
				want[hash] = append(want[hash], value)
			}
			index.Sort(cmp.Compare, func(a, b int64) bool { return a == b })
			index.Add(2000, 1)
			for hash := range uint64(2001) {
				slices.Sort(want[hash])
				want[hash] = slices.Compact(want[hash])
				require.Equal(t, want[hash], index.Find(hash), hash)
			}
			want[2000] = []int64{1}
		}
		require.NoError(t, index.Err())
		index.Close()
	}
}
