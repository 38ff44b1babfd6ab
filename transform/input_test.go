package transform_test

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/transform"
)

func TestRawPixelsEqualTheirFile(t *testing.T) {
	for channels := 1; channels <= 4; channels++ {
		const width, height = 37, 21
		pixels := transform.Image{Width: width, Height: height, Channels: channels, Stride: width*channels + 5}
		pixels.Uint8 = make([]uint8, height*pixels.Stride)
		_, _ = rand.NewChaCha8([32]byte{}).Read(pixels.Uint8)
		original, picture := slices.Clone(pixels.Uint8), image.NewNRGBA(image.Rect(0, 0, width, height))
		for i := range width * height {
			p := pixels.Row(i / width)[i%width*channels:][:channels]
			rgba := append(slices.Repeat(p[:1], 3), 255)
			if channels == 2 {
				rgba[3] = p[1]
			} else {
				copy(rgba, p)
			}
			copy(picture.Pix[4*i:], rgba)
		}
		job := transform.Job{Sample: sample.New("", &sample.Image{Pixels: []sample.Pixels{pixels}})}
		stored, err := sample.First[*sample.Image](job.Sample).Encoded()
		require.NoError(t, err)
		decoded, err := png.Decode(bytes.NewReader(stored[0]))
		require.NoError(t, err)
		for i := range width * height {
			require.Equal(t, picture.At(i%width, i/width), color.NRGBAModel.Convert(decoded.At(i%width, i/width)))
		}
		for _, spec := range []string{"", "gray,center-crop=9", "background=ff8000,random-resized-crop=8,flip", "window=99:99,rotate=9"} {
			steps := append(parse(t, spec), stripe{})
			got := runSteps(t, job, steps...)
			require.NoError(t, got.Err)
			require.Equal(t, runSteps(t, jobOf(asPNG(t, picture)), steps...).Out, got.Out, "%d channels, %s", channels, spec)
			require.Equal(t, original, pixels.Uint8)
		}
		pixels.Height++
		job.Sample.Values[0] = &sample.Image{Pixels: []sample.Pixels{pixels}}
		require.ErrorContains(t, runSteps(t, job).Err, "whole rows of 8-bit pixels")
	}
}

func TestBadFileIsNotBlamedOnAStep(t *testing.T) {
	file := asPNG(t, noise(1, 30, 20, "rgb"))
	require.Regexp(t, "^damaged PNG", runSteps(t, jobOf(file[:len(file)/2]), transform.Flip(), transform.Invert()).Err.Error())
}
