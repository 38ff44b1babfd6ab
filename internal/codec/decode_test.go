package codec

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/pixel"
)

func TestPNGRoundTrip(t *testing.T) {
	img := pixel.Image{Width: 2, Height: 1, Channels: 3, Stride: 6, Uint8: []uint8{1, 2, 3, 4, 5, 6}}
	data, err := new(Encoder).Append(nil, &img, PNG, 0)
	require.NoError(t, err)
	jobs := []Job{{Data: data, Out: new(pixel.Image)}}
	new(Decoder).Decode(jobs)
	require.NoError(t, jobs[0].Err)
	require.Equal(t, img.Uint8, jobs[0].Out.Uint8)
}
