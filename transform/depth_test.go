package transform_test

import (
	"image"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/codec/tiff"
	"github.com/tfshard/tfshard/internal/testing/fixture"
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

// bandsFile returns a TIFF file of 3x2 pixels, whose channel c holds 100·c + 10·y + x - 0.5.
func bandsFile(t *testing.T, channels ...int) []byte {
	img := transform.Image{Width: 3, Height: 2, Channels: len(channels), Stride: 3 * len(channels)}
	for i := range 6 {
		for _, c := range channels {
			img.Float32 = append(img.Float32, float32(100*c+i/3*10+i%3)-0.5)
		}
	}
	file, err := tiff.Append(nil, &img)
	require.NoError(t, err)
	return file
}

func tensorOf(t *testing.T, spec string, depth int, files ...[]byte) transform.Tensor {
	job := transform.Job{Encoded: files, Seed: 1}
	require.NoError(t, compile(t, spec, transform.Options{Depth: depth}).NewWorker().Run(&job))
	return job.Out
}

func TestRawKeepsValuesAndMovesEachBandAlike(t *testing.T) {
	file := bandsFile(t, 0, 1, 2, 3, 4)
	assert.Equal(t, []float32{0.5, 100.5, 200.5, 300.5, 400.5}, tensorOf(t, "raw=5,center-crop=1", 0, file).Float32)
	for _, steps := range []string{"", ",resize=5x4,transpose", ",pad=1:fill=-7,flip,random-crop=3", ",rotate=30:fill=9", ",window=200:400,resize=4,unit"} {
		var want []float32
		for c := range 5 {
			want = append(want, tensorOf(t, "raw"+steps, 0, bandsFile(t, c)).Float32...)
		}
		assert.Equal(t, want, tensorOf(t, "raw=5"+steps+",chw", 0, file).Float32, steps)
	}
	assert.Empty(t, compile(t, "raw=3,resize=2", transform.Options{}).Checkpoints(), "a cache holds only 8-bit pixels")
	deep := asPNG(t, &image.Gray16{Pix: []uint8{0xff, 0xfe}, Stride: 2, Rect: image.Rect(0, 0, 1, 1)})
	assert.Equal(t, []float32{65534}, tensorOf(t, "raw", 0, deep).Float32)
	assert.ErrorContains(t, run(compile(t, "raw=3", transform.Options{}), jobOf(deep)).Err, "has 1 channel")
	for spec, want := range map[string]string{"rgb,raw=3": "must lead", "raw=3,gray": "after window", "raw=2,window=1/2:3/4": "need a gray one", "window=1/2:3": "as many widths"} {
		steps, err := transform.Parse(spec)
		if err == nil {
			_, err = transform.Compile(steps, transform.Options{})
		}
		assert.ErrorContains(t, err, want)
	}
}

func TestFramesAreSlicesAndWindowsAreChannels(t *testing.T) {
	frames, single := fixture.Slice{Frames: "\x0a\x14"}.DICOM(), fixture.Slice{Frames: "\x1e"}.DICOM()
	assert.Equal(t, []float32{10, 20, 0, 30, 0}, tensorOf(t, "raw", 5, frames, nil, single).Float32)
	assert.ErrorContains(t, run(compile(t, "raw", transform.Options{}), jobOf(frames)).Err, "a volume of 2 slices")
	out := tensorOf(t, "window=15/25:2/2", 3, frames, single)
	assert.Equal(t, []int{3, 1, 1, 2}, out.Shape)
	assert.Equal(t, []uint8{0, 0, 255, 0, 255, 255}, out.Uint8)
	assert.Equal(t, []uint8{0, 255, 0}, tensorOf(t, "window=15/35/5:2/2/2,invert", 0, single).Uint8)
}
