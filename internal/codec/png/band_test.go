//go:build (amd64 || arm64) && !noasm

package png

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/kernel/cpu"
	"github.com/tfshard/tfshard/internal/testing/testenv"
)

func TestKernelsStayInsideTheirBuffers(t *testing.T) {
	if !cpu.Vector {
		t.Skip("no vector kernels here")
	}
	r := rand.New(rand.NewPCG(1, 2))
	for i := range 100 {
		h := randomHeader(r, bandRows())
		h.interlaced = false
		rows, stride := randomRows(r, h), 1+h.rowBytes(h.Width)
		var u unfilterer
		want := u.undo(slices.Clone(rows), stride, h.pixelBytes())
		u.bands.shifted = testenv.Guarded[byte](t, cap(u.bands.shifted), i%2 == 0)
		u.bands.strip = &testenv.Guarded[strip](t, 1, i%2 == 0)[0]
		got := u.undo(rows, stride, h.pixelBytes())
		for y := range h.Height {
			require.Equal(t, want.row(y), got.row(y))
		}
	}
}

func TestSubtractPrediction(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for n := 30; n < 200; n++ {
		line := func() []byte {
			samples := testenv.Guarded[byte](t, n, n%2 == 0)
			_, _ = random.Read(samples)
			return samples
		}
		got, row, left, above, corner := line(), line(), line(), line(), line()
		cost := subtractPrediction(got, row, left, above, corner)
		for i, difference := range got {
			require.Equal(t, row[i], difference+predict(left[i], above[i], corner[i]))
			cost -= int(min(difference, -difference))
		}
		require.Zero(t, cost)
	}
}
