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
			width, height, bits := 1+r.IntN(130), 1+r.IntN(50), 2+r.IntN(5)
			columns, pixels := blocks(width, bits), random(width*height)
			change := transform{[]int{predicted, crossColor}[i%2], width, grid{random(columns * blocks(height, bits)), bits, columns}, nil}
			change.undo(pixels, height)
			all = append(all, pixels...)
		}
		results = append(results, all)
		require.True(t, slices.Equal(results[0], all))
	})
}

// randomCode returns a code for up to so many symbols of an alphabet.
func randomCode(t *testing.T, r *rand.Rand, codes *codeReader, alphabet []int, symbols int) code {
	leaves := []uint8{1, 1}
	for len(leaves) < min(symbols, len(alphabet)) {
		if i := r.IntN(len(leaves)); leaves[i] < maxLength {
			leaves[i]++
			leaves = append(leaves, leaves[i])
		}
	}
	lengths := make([]uint8, maxSymbols)
	for i, place := range r.Perm(len(alphabet))[:min(symbols, len(leaves))] {
		lengths[alphabet[place]] = leaves[i]
	}
	c, err := codes.build(lengths)
	require.NoError(t, err)
	return c
}

func TestColorsAreTheSameByLengthTables(t *testing.T) {
	var results [][]uint32
	testenv.EachKernel(t, func(t *testing.T) {
		r, all := rand.New(rand.NewPCG(1, 2)), []uint32{}
		for i := range 300 {
			var d Decoder
			cacheBits := r.IntN(maxCacheBits+1) * (i % 2)
			greens := r.Perm(256 + lengthCodes + 1<<cacheBits&^1)
			greens = slices.DeleteFunc(greens, func(symbol int) bool { return symbol > 256 && symbol < 256+lengthCodes })
			next := func(alphabet []int, symbols int) code { return randomCode(t, r, &d.codes, alphabet, symbols) }
			sample := func(most int) code { return next(r.Perm(2+r.IntN(255)), 1+r.IntN(most)) }
			d.groups = []group{{green: next(greens, 2+r.IntN(600)), red: sample(256), blue: sample(256), alpha: sample(1 + i%3/2*50), lengths: &unknownLengths}}
			d.tabulateLengths(1 << 20)
			d.cache.shift, d.input.data = uint8(32-cacheBits), testenv.Guarded[byte](t, 4000, true)
			_, _ = rand.NewChaCha8([32]byte{byte(i)}).Read(d.input.data)
			pixels := testenv.Guarded[uint32](t, 400, true)
			done := d.groups[0].readColors(pixels, &d.input, &d.cache)
			all = append(append(all, pixels[:done]...), uint32(d.input.at))
			if cacheBits > 0 {
				all = append(all, d.cache.colors[:]...)
			}
		}
		results = append(results, all)
		require.True(t, slices.Equal(results[0], all))
	})
}
