package transform_test

import (
	"bytes"
	"image"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/transform"
)

func jobOf(files ...[]byte) transform.Job { return transform.Job{Encoded: files} }

// grayPNG returns a file with the given rows.
func grayPNG(t *testing.T, rows ...[]uint8) []byte {
	return asPNG(t, &image.Gray{Pix: slices.Concat(rows...), Stride: len(rows[0]), Rect: image.Rect(0, 0, len(rows[0]), len(rows))})
}

func TestShapes(t *testing.T) {
	file := asPNG(t, noise(1, 50, 20, "rgb"))
	for _, c := range []struct {
		spec             string
		depth, widthAxis int
		shape            []int
		fixed            bool
	}{
		{"", 0, 1, []int{20, 50, 3}, false},
		{"gray,resize-height=7,transpose", 0, 0, []int{18, 7, 1}, false},
		{"resize-height=8,resize-width=9,chw", 0, 2, []int{3, 8, 9}, true},
		{"gray,resize=9x8,transpose,chw,squeeze", 0, 0, []int{9, 8}, true},
		{"center-crop=9x8,pad=1/2/3/4,rotate=90:expand,unsqueeze=3", 0, 1, []int{13, 14, 3, 1}, true},
		{"resize=9x8,chw", 5, 3, []int{5, 3, 8, 9}, true},
		{"gray,pad-to=60x30,squeeze,unsqueeze", 5, 3, []int{1, 5, 30, 60}, true},
	} {
		plan := compile(t, c.spec, transform.Options{Depth: c.depth})
		out := run(plan, jobOf(file)).Out
		assert.Equal(t, c.shape, out.Shape, c.spec)
		assert.Equal(t, c.widthAxis, out.WidthAxis, c.spec)
		shape, fixed := plan.Shape()
		assert.True(t, fixed == c.fixed && (!fixed || slices.Equal(shape, c.shape)), c.spec)
	}
}

func TestChannelsFirst(t *testing.T) {
	job := jobOf(asPNG(t, noise(1, 45, 7, "rgb")))
	for _, spec := range []string{"transpose", "rotate=180,normalize=imagenet"} {
		last, first := values(run(compile(t, spec, transform.Options{}), job).Out), values(run(compile(t, spec+",chw", transform.Options{}), job).Out)
		require.Len(t, first, 45*7*3)
		for i, v := range last {
			require.Equal(t, v, first[i%3*45*7+i/3], spec)
		}
	}
}

func TestBackground(t *testing.T) {
	job := jobOf(asPNG(t, image.NewNRGBA(image.Rect(0, 0, 1, 1))))
	for spec, want := range map[string][]uint8{"": {255, 255, 255}, "background=ff8000": {255, 128, 0}, "gray,background=0000ff": {29}} {
		assert.Equal(t, want, run(compile(t, spec, transform.Options{}), job).Out.Uint8, spec)
	}
}

func TestTensorsAreWrittenInPlace(t *testing.T) {
	const length = 112 * 112 * 3
	job := jobOf(asPNG(t, noise(1, 130, 130, "rgb")))
	plan := compile(t, "random-crop=112,flip,unit", transform.Options{})
	want := run(plan, job).Out.Float32
	for start := range 9 {
		batch := slices.Repeat([]float32{-1}, length+50)
		job.Out.Float32 = batch[start:start]
		require.NoError(t, run(plan, job).Err)
		require.True(t, slices.Equal(slices.Concat(slices.Repeat([]float32{-1}, start), want, slices.Repeat([]float32{-1}, 50-start)), batch))
	}
}

func TestSteadyStateDoesNotAllocate(t *testing.T) {
	photo := noise(1, 120, 90, "rgb")
	for _, spec := range []string{
		"gray,threshold=99,median=3,gaussian=5,resize=50x20:opencv,transpose,unit",
		"random-resized-crop=16,flip,color-jitter=contrast=0.4:hue=0.1,normalize=imagenet,chw",
		"view=2,resize=40,rand-augment=20:9,random-blur=1,jpeg=50,noise,erode=2|dilate=2,normalize=imagenet,erase=1:noise,float16",
		"window=100:200,jitter,random-affine=degrees=9,contrast,median=7,transpose",
	} {
		worker := compile(t, spec, transform.Options{Masks: true}).NewWorker()
		jobs := []transform.Job{jobOf(asJPEG(t, photo)), jobOf(asPNG(t, photo))}
		jobs[0].Keep, jobs[1].Boxes = true, []transform.Box{{Width: 1, Height: 1}}
		for range 3 {
			runAll(t, worker, jobs)
		}
		assert.Zero(t, testing.AllocsPerRun(5, func() { runAll(t, worker, jobs) }), spec)
	}
}

func TestVolumes(t *testing.T) {
	file := asPNG(t, noise(1, 30, 20, "gray"))
	plan := compile(t, "gray,random-rotate=20,random-crop=10,flip,normalize=0.5:0.5", transform.Options{Depth: 4})
	job := jobOf(file, nil, file)
	job.Out.Float32 = slices.Repeat([]float32{7}, 400)
	volume := slices.Collect(slices.Chunk(run(plan, job).Out.Float32, 100))
	blank := make([]float32, 100)
	assert.NotEqual(t, blank, volume[0])
	assert.Equal(t, [][]float32{volume[0], blank, volume[0], blank}, volume)
}

func TestMasks(t *testing.T) {
	file := grayPNG(t, make([]uint8, 4), make([]uint8, 4))
	for name, c := range map[string]struct {
		boxes []transform.Box
		want  []float32
	}{
		"none":           {nil, make([]float32, 8)},
		"inside a pixel": {[]transform.Box{{X: 0.3, Y: 0.1, Width: 0.1, Height: 0.1}}, []float32{0, 1, 0, 0, 0, 0, 0, 0}},
		"over the edge":  {[]transform.Box{{X: 0.625, Y: 0.5, Width: 0.39, Height: 0.5}}, []float32{0, 0, 0, 0, 0, 0, 1.0 / 3, 2.0 / 3}},
		"overlapping":    {[]transform.Box{{Width: 0.25, Height: 1}, {Width: 0.5, Height: 0.5}}, []float32{0.5, 0.25, 0, 0, 0.25, 0, 0, 0}},
	} {
		job := run(compile(t, "invert,unit", transform.Options{Masks: true}), transform.Job{Encoded: [][]byte{file}, Boxes: c.boxes})
		assert.Equal(t, []int{2, 4}, job.Mask.Shape, name)
		assert.InDeltaSlice(t, c.want, job.Mask.Float32, 1e-6, name)
	}
}

func TestMasksMoveWithTheImage(t *testing.T) {
	m := image.NewGray(image.Rect(0, 0, 64, 32))
	for y := 8; y < 16; y++ {
		copy(m.Pix[y*64+16:], bytes.Repeat([]byte{255}, 24))
	}
	plan := compile(t, "gray,pad=3,random-resized-crop=50:nearest:scale=0.7-1,flip,transpose,rotate=180,"+
		"random-affine=degrees=40:translate=0.1:shear=9:nearest,center-crop=60x44", transform.Options{Masks: true, Depth: 2})
	for seed := range uint64(20) {
		boxes := []transform.Box{{X: 0.25, Y: 0.25, Width: 0.375, Height: 0.25, Slice: 1}}
		job := run(plan, transform.Job{Encoded: [][]byte{nil, asPNG(t, m)}, Boxes: boxes, Seed: seed})
		require.Contains(t, job.Out.Uint8, uint8(255))
		for i, v := range job.Out.Uint8 {
			if (v > 0) != (job.Mask.Float32[i] > 0) {
				t.Fatalf("seed %d: the mask differs from the image at %d", seed, i)
			}
		}
	}
}

func TestBadSamplesFailAlone(t *testing.T) {
	good, small := asPNG(t, noise(1, 30, 20, "rgb")), asPNG(t, noise(1, 4, 4, "rgb"))
	boxed := func(box transform.Box) transform.Job {
		return transform.Job{Encoded: [][]byte{good}, Boxes: []transform.Box{box}}
	}
	worker := compile(t, "resize-width=40,random-crop=10,resize-short=50", transform.Options{Depth: 2, Masks: true, MaxPixels: 4000}).NewWorker()
	for want, bad := range map[string]transform.Job{
		"image is empty":                     jobOf(nil),
		"not an image":                       jobOf([]byte("text")),
		"slice 1: damaged PNG":               jobOf(good, good[:len(good)/2]),
		"slice 1 has 4x4 pixels":             jobOf(good, small),
		"3 slices, more than the depth of 2": jobOf(good, good, good),
		"random-crop=10: the image has only": jobOf(small),
		"40x200 pixels, over the limit":      jobOf(asPNG(t, noise(1, 2, 200, "gray"))),
		"reaches outside the image":          boxed(transform.Box{X: 3, Y: 4, Width: 10, Height: 10}),
		"x NaN":                              boxed(transform.Box{X: float32(math.NaN())}),
		"slice 1, which is blank or missing": boxed(transform.Box{Width: 1, Height: 1, Slice: 1}),
		"not one that this pipeline can":     {From: 1, Stored: good},
	} {
		before, after := []transform.Job{jobOf(good)}, []transform.Job{jobOf(good)}
		runAll(t, worker, before)
		assert.ErrorContains(t, worker.Run(&bad), want)
		runAll(t, worker, after)
		requireSameResults(t, before, after)
	}
}

func TestThinImagesAreRefused(t *testing.T) {
	job := jobOf(asPNG(t, image.NewGray(image.Rect(0, 0, 300_000, 1))))
	for _, spec := range []string{"resize=8", "median=99", "rotate=1"} {
		assert.ErrorContains(t, run(compile(t, spec, transform.Options{}), job).Err, "a side may have at most 262144")
	}
}

func TestImage(t *testing.T) {
	job := jobOf(grayPNG(t, []uint8{1, 2}))
	require.NoError(t, compile(t, "transpose", transform.Options{}).NewWorker().Image(&job))
	assert.Equal(t, image.Rect(0, 0, 1, 2), job.Images[0].Bounds())
	assert.Equal(t, []uint8{1, 1, 1, 2, 2, 2}, job.Images[0].Uint8)

	volume := jobOf(job.Encoded[0], nil, grayPNG(t, []uint8{3, 4}))
	require.NoError(t, compile(t, "gray,rotate=180", transform.Options{}).NewWorker().Image(&volume))
	assert.Equal(t, [][]uint8{{2, 1}, nil, {4, 3}}, [][]uint8{volume.Images[0].Uint8, volume.Images[1].Uint8, volume.Images[2].Uint8})
	for _, spec := range []string{"unit", "chw"} {
		assert.ErrorContains(t, compile(t, spec, transform.Options{}).NewWorker().Image(&job), "an image file cannot hold")
	}
}

func TestImageFindsDamageBelowItsCrop(t *testing.T) {
	file := asJPEG(t, noise(1, 200, 400, "rgb"))
	job := jobOf(append(file[:len(file)*9/10], 0xFF, 0xD9))
	worker := compile(t, "center-crop=16", transform.Options{}).NewWorker()
	require.NoError(t, worker.Run(&job))
	require.ErrorContains(t, worker.Image(&job), "cut short")
}
