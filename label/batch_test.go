package label_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tfshard/tfshard/label"
)

func sparseOf(rows ...[]int32) *label.Sparse {
	sparse := new(label.Sparse)
	for _, ids := range rows {
		sparse.AppendRow(ids)
	}
	return sparse
}

func TestSparseGivesItsRowsBack(t *testing.T) {
	var sparse label.Sparse
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOf(rapid.SliceOfN(rapid.Int32(), 0, 3)).Draw(t, "rows")
		sparse.Reset()
		longest := 0
		for _, ids := range want {
			sparse.AppendRow(ids)
			longest = max(longest, len(ids))
		}
		require.Equal(t, [2]int64{int64(len(want)), int64(longest)}, sparse.Shape)
		for i, value := range sparse.Values {
			require.Equal(t, want[sparse.Indices[2*i]][sparse.Indices[2*i+1]], value)
		}
		var got [][]int32
		for _, ids := range sparse.Rows() {
			got = append(got, ids)
		}
		require.True(t, slices.EqualFunc(want, got, slices.Equal), "got %v", got)
	})
}

func TestDenseFitsTheLongestRow(t *testing.T) {
	padder, err := label.NewPadder(charsetOf(t, "ab", label.Options{End: "</s>"}), 0)
	require.NoError(t, err)
	const end, blank = 2, 3
	var dense label.Dense
	sparse := sparseOf([]int32{1, 0}, nil)
	require.NoError(t, padder.Fill(&dense, sparse))
	assert.Equal(t, label.Dense{Values: []int32{1, 0, end, end, blank, blank}, Lengths: []int32{3, 1}, Shape: [2]int64{2, 3}}, dense)
	assert.Zero(t, testing.AllocsPerRun(5, func() { _ = padder.Fill(&dense, sparse) }))
}

func TestAllLabelsEmpty(t *testing.T) {
	sparse := sparseOf(nil, nil)
	assert.Equal(t, label.Sparse{Shape: [2]int64{2, 0}}, *sparse)
	padder, err := label.NewPadder(charsetOf(t, "ab", label.Options{}), 0)
	require.NoError(t, err)
	var dense label.Dense
	require.NoError(t, padder.Fill(&dense, sparse))
	assert.Equal(t, label.Dense{Lengths: []int32{0, 0}, Shape: [2]int64{2, 0}}, dense)
}

func TestLabelThatDoesNotFitIsNeverCut(t *testing.T) {
	charset := charsetOf(t, "ab", label.Options{Start: "<s>", End: "</s>"})
	padder, err := label.NewPadder(charset, 4)
	require.NoError(t, err)
	err = padder.Fill(new(label.Dense), sparseOf([]int32{0, 1}, []int32{0, 1, 0}))
	assert.EqualError(t, err, "row 1: the label needs a dense target of length 5, but the length is 4")
	var rowErr *label.RowError
	require.ErrorAs(t, err, &rowErr)
	assert.Equal(t, 1, rowErr.Row)

	for _, length := range []int{-1, 2, 1<<20 + 1} {
		_, err := label.NewPadder(charset, length)
		assert.ErrorContains(t, err, "must be from 3 to")
	}
}
