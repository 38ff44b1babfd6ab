package vp8

import (
	"encoding/binary"
	"image"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/testing/testenv"
)

// randomFrame has a valid tag. Whatever follows it decodes, unless it asks for partitions that do not fit.
func randomFrame(r *rand.Rand, size image.Point) []byte {
	const modeBytes, shown = 1500, 16
	data := append(binary.LittleEndian.AppendUint16(nil, modeBytes<<5|shown), 0, 0x9d, 0x01, 0x2a, byte(size.X), 0, byte(size.Y), 0)
	for range 12000 {
		data = append(data, byte(r.Uint32()))
	}
	return data
}

func TestKernelsAgreeAndStayInBounds(t *testing.T) {
	var results [][]byte
	testenv.EachKernel(t, func(t *testing.T) {
		r, all := rand.New(rand.NewPCG(1, 2)), []byte{}
		for i := range 300 {
			size := image.Pt(1+r.IntN(50), 1+r.IntN(34))
			data, part := randomFrame(r, size), image.Rectangle{image.Pt(r.IntN(size.X), 0), size}
			var d Decoder
			if _, err := d.Decode(data, part); err != nil {
				continue
			}
			for _, buffer := range []*[]byte{&d.padded, &d.planes.samples, &d.rgb.Uint8} {
				*buffer = testenv.Guarded[byte](t, len(*buffer), i%2 == 0)
			}
			img, err := d.Decode(data, part)
			require.NoError(t, err)
			for y := range img.Height {
				all = append(all, img.Row(y)...)
			}
		}
		require.NotEmpty(t, all)
		results = append(results, all)
		require.True(t, slices.Equal(results[0], all))
	})
}
