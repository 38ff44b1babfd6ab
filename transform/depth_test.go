package transform_test

import (
	"image"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/transform"
)

func TestImageKeepsDepth(t *testing.T) {
	file := asPNG(t, &image.Gray16{Pix: []uint8{0, 10, 0x0F, 0xFF}, Stride: 4, Rect: image.Rect(0, 0, 2, 1)})
	stored := func(spec string) transform.Image {
		job := jobOf(file)
		require.NoError(t, compile(t, spec, transform.Options{}).NewWorker().Image(&job))
		return job.Images[0]
	}
	assert.Equal(t, []uint16{4095, 10}, stored("rotate=180").Uint16)
	assert.Equal(t, []uint16{2053}, stored("gray,resize=1").Uint16)
	assert.Equal(t, []uint16{10, 4095, 65535}, stored("pad-to=3x1:fill=white").Uint16)
	assert.Equal(t, []uint8{0, 0, 0, 15, 15, 15}, stored("rgb").Uint8)
	assert.Equal(t, []uint8{0, 255}, stored("gray,window=2000:100").Uint8)
	assert.Equal(t, []uint8{255, 240}, stored("gray,invert").Uint8)
}

func TestSecondWindowIsRefused(t *testing.T) {
	windowed, plain := compile(t, "window=40:400", transform.Options{}), compile(t, "resize=8", transform.Options{})
	for _, packed := range []string{"", "gray,resize=64"} {
		assert.NoError(t, windowed.CheckAfter(packed))
	}
	for _, packed := range []string{"resize=64,window=0:9", "median=3", "rgb", "own-step"} {
		assert.ErrorContains(t, windowed.CheckAfter(packed), "was packed with "+packed)
		assert.NoError(t, plain.CheckAfter(packed))
	}
}
