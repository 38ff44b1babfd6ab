package deal_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tfshard/tfshard/encode/internal/deal"
	_ "github.com/tfshard/tfshard/internal/testing/testenv" // Seeds rapid.
)

var shares = []float64{0.7, 0.2, 0.1}

// dealt returns each sample's split.
func dealt(t require.TestingT, table *deal.Table, classes []int32) (splits []int32) {
	require.NoError(t, table.Deal(func(yield func(int32, int32) bool) {
		for i, class := range classes {
			yield(int32(i), class)
		}
	}, rand.New(rand.NewPCG(1, 0))))
	for i := range classes {
		splits = append(splits, int32(table.Split(int32(i))))
	}
	return splits
}

func TestEachClassIsDealtByTheShares(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sizes := rapid.SliceOfN(rapid.IntRange(10, 200), 1, 20).Draw(t, "sizes")
		var classes []int32
		for class, size := range sizes {
			classes = append(classes, slices.Repeat([]int32{int32(class)}, size)...)
		}
		counts := map[[2]int32]int{}
		for i, split := range dealt(t, deal.NewTable(len(classes), len(sizes), shares), classes) {
			counts[[2]int32{classes[i], split}]++
		}
		for class, size := range sizes {
			for split, share := range shares {
				require.InDelta(t, share*float64(size), counts[[2]int32{int32(class), int32(split)}], 0.999)
			}
		}
	})
}

func TestManySmallClassesStillFillEachSplit(t *testing.T) {
	classes := make([]int32, 900)
	for i := range classes {
		classes[i] = int32(i / 3)
	}
	counts := make([]int, len(shares))
	for _, split := range dealt(t, deal.NewTable(len(classes), 300, shares), classes) {
		counts[split]++
	}
	assert.InDeltaSlice(t, []int{630, 180, 90}, counts, 2)
}

func TestTiesAndBindingsHold(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		classes := rapid.SliceOfN(rapid.Int32Range(0, 3), 1, 60).Draw(t, "classes")
		sample := rapid.Int32Range(0, int32(len(classes)-1))
		ties, bound := rapid.SliceOf(rapid.SliceOfN(sample, 2, 2)).Draw(t, "ties"), sample.Draw(t, "bound")
		table := deal.NewTable(len(classes), 4, shares)
		table.Bind(bound, 3)
		for _, tie := range ties {
			table.Tie(tie[0], tie[1])
		}
		splits := dealt(t, table, classes)
		require.EqualValues(t, 3, splits[bound])
		require.GreaterOrEqual(t, slices.Min(splits), int32(0))
		for _, tie := range ties {
			require.Equal(t, splits[tie[0]], splits[tie[1]])
		}
	})
}
