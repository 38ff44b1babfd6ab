package jpegenc

import (
	"bytes"
	"image/jpeg"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
	"github.com/tfshard/tfshard/internal/testing/testenv"
)

// harshImage returns noise, or black and white stripes that give the largest coefficients.
func harshImage(r *rand.Rand, channels int) *pixel.Image {
	var img pixel.Image
	img.Reset(1+r.IntN(50), 1+r.IntN(50), channels)
	noisy, u, v := r.IntN(2) == 0, float64(r.IntN(8)), float64(r.IntN(8))
	for i := range img.Uint8 {
		x, y := float64(i%img.Stride/channels), float64(i/img.Stride)
		if noisy {
			img.Uint8[i] = uint8(r.Uint32())
		} else if math.Cos((2*x+1)*u*math.Pi/16)*math.Cos((2*y+1)*v*math.Pi/16) < 0 {
			img.Uint8[i] = 255
		}
	}
	return &img
}

func TestLumaSurvivesTheBestQuality(t *testing.T) {
	var e Encoder
	r := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		img := harshImage(r, 1)
		data, err := e.Append(nil, img, 100)
		require.NoError(t, err)
		got, err := jpeg.Decode(bytes.NewReader(data))
		require.NoError(t, err)
		require.Equal(t, img.Bounds(), got.Bounds())
		for i, want := range img.Uint8 {
			gray, _, _, _ := got.At(i%img.Width, i/img.Width).RGBA()
			if miss := int(gray>>8) - int(want); miss < -2 || miss > 2 {
				t.Fatalf("pixel %d is %d, not %d", i, gray>>8, want)
			}
		}
	}
}

func TestKernelsWriteTheSameFiles(t *testing.T) {
	first := map[int][]byte{}
	testenv.EachKernel(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(3, 4))
		for i := range 200 {
			img := harshImage(r, 1+i%2*2)
			guarded := func(rows int) []uint8 { return testenv.Guarded[uint8](t, rows*((img.Width+15)&^15), i%4 < 2) }
			e := Encoder{strip: strip{luma: guarded(16), chroma: guarded(8), rgb: [2][]uint8{guarded(3), guarded(3)}}}
			data, err := e.Append(nil, img, 1+i/2)
			require.NoError(t, err)
			_, err = jpeg.Decode(bytes.NewReader(data))
			require.NoError(t, err)
			if first[i] == nil {
				first[i] = data
			}
			require.Equal(t, first[i], data)
		}
	})
}

func TestLimits(t *testing.T) {
	var img pixel.Image
	img.Reset(maxSide+1, 1, 1)
	_, err := new(Encoder).Append(nil, &img, 90)
	require.ErrorContains(t, err, "at most 65500 pixels a side")
	_, err = new(Encoder).Append(nil, &img, 0)
	require.ErrorContains(t, err, "from 1 to 100")
}
