package tiff

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

func TestInksAreMixedInPlace(t *testing.T) {
	mixesInks[uint8](t)
	mixesInks[uint16](t)
}

func mixesInks[T pixel.Integer](t *testing.T) {
	random, full := rand.New(rand.NewPCG(1, 2)), uint32(^T(0))
	for channels := 4; channels <= 6; channels++ {
		for _, pixels := range []int{1, 17, 512, 1100} {
			var samples, want []T
			for range pixels * channels {
				samples = append(samples, T(random.Uint32()))
			}
			for v := range slices.Chunk(samples, channels) {
				for _, ink := range v[:3] {
					want = append(want, T((uint32(^ink)*uint32(^v[3])+full/2)/full))
				}
				want = append(want, v[4:]...)
			}
			mixInks(samples, channels)
			require.Equal(t, want, samples[:len(want)], "%d pixels of %d channels", pixels, channels)
		}
	}
}
