package handover

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLentBlocksStayIntactAndOthersAreReused(t *testing.T) {
	type loan struct {
		number int
		got    []byte // Where Python would look.
		want   []byte
	}
	var segments [][]byte
	a := newArena(func(size int) ([]byte, error) {
		segments = append(segments, make([]byte, size))
		return segments[len(segments)-1], nil
	})
	random, loans := rand.New(rand.NewPCG(1, 2)), []loan{}
	for i := range 1000 {
		data, err := a.Allocate(2 + random.IntN(100_000))
		require.NoError(t, err)
		copy(data, bytes.Repeat([]byte{byte(i), byte(i >> 8)}, len(data)))
		for _, array := range [][]byte{data, data, data[1:]} { // Only the first can be lent in place.
			b, err := a.lend(array)
			require.NoError(t, err)
			require.Zero(t, b.offset%64)
			loans = append(loans, loan{b.number, segments[b.segment][b.offset:][:len(array)], slices.Clone(array)})
		}
		require.Same(t, &data[0], &loans[len(loans)-3].got[0])
		a.Free(data)
		for len(loans) > 10 {
			n := random.IntN(len(loans))
			require.True(t, bytes.Equal(loans[n].want, loans[n].got))
			a.takeBack([]int{loans[n].number})
			loans = slices.Delete(loans, n, n+1)
		}
	}
	assert.Less(t, a.series[0].total, 16<<20, "150 MB went through it")
}
