package vp8l

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/testing/testenv"
)

func TestKernelsAgreeAndStayInBounds(t *testing.T) {
	var results [][]uint32
	testenv.EachKernel(t, func(t *testing.T) {
		r, all := rand.New(rand.NewPCG(1, 2)), []uint32{}
		for i := range 200 {
			random := func(n int) []uint32 {
				values := testenv.Guarded[uint32](t, n, i%4 < 2)
				for i := range values {
					values[i] = r.Uint32()
				}
				return values
			}
			width, height, bits := 1+r.IntN(70), 1+r.IntN(20), 2+r.IntN(3)
			columns, pixels := blocks(width, bits), random(width*height)
			change := transform{[]int{predicted, crossColor}[i%2], width, grid{random(columns * blocks(height, bits)), bits, columns}}
			change.undo(pixels, height)
			all = append(all, pixels...)
		}
		results = append(results, all)
		require.True(t, slices.Equal(results[0], all))
	})
}
