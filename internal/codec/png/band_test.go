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
		h := randomHeader(r, bandRows)
		h.interlaced = false
		rows, stride := randomRows(r, h), 1+h.rowBytes(h.Width)
		var u unfilterer
		want := slices.Clone(rows)
		u.undo(want, stride, h.pixelBytes())
		u.bands.shifted = testenv.Guarded[byte](t, len(u.bands.shifted), i%2 == 0)
		u.bands.strip = &testenv.Guarded[strip](t, 1, i%2 == 0)[0]
		u.undo(rows, stride, h.pixelBytes())
		require.Equal(t, want, rows)

		row := testenv.Guarded[byte](t, stride, i%2 == 0)
		require.Zero(t, subtractPrediction(testenv.Guarded[byte](t, stride, i%2 == 0), row, row, row, row))
	}
}
