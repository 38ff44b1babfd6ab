package transform_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/tfshard/tfshard/transform"
)

// BenchmarkChain times whole pipelines without the decoder, writing into a batch of 64.
func BenchmarkChain(b *testing.B) {
	for _, c := range []struct {
		name, kind    string
		width, height int
		spec          string
	}{
		{"ocr", "gray", 200, 60, "resize=150x50:opencv,transpose,unit"},
		{"photo-train", "rgb", 500, 375, "random-resized-crop=224,flip,normalize=imagenet"},
		{"photo-train-chw", "rgb", 500, 375, "random-resized-crop=224,flip,normalize=imagenet,chw"},
		{"photo-cached", "rgb", 256, 256, "random-crop=224,flip,normalize=imagenet"},
		{"recipe", "rgb", 500, 375, "random-resized-crop=176,flip,trivial-augment,normalize=imagenet,erase=0.1,chw"},
		{"multi-crop", "rgb", 500, 375, "dino"},
		{"pack-resize", "rgb", 500, 375, "resize-short=256"},
		{"captcha", "gray", 200, 60, "threshold=127,median=3,gaussian=3,resize=150x50:opencv,transpose,unit"},
		{"handwriting", "gray", 952, 56, "jitter,random-affine=degrees=2:scale=0.9-1.1:shear=10:fill=white,invert,contrast,unit"},
	} {
		b.Run(c.name, func(b *testing.B) { timePipeline(b, c.kind, c.width, c.height, c.spec, 64) })
	}
}

// timePipeline runs a pipeline from stored pixels, into each place of a batch in turn.
func timePipeline(b *testing.B, kind string, width, height int, spec string, batch int) {
	file := asPNG(b, noise(1, width, height, kind))
	stored := run(compile(b, kind, transform.Options{}), transform.Job{Encoded: [][]byte{file}, Keep: true}).Kept
	worker := compile(b, kind+","+spec, transform.Options{}).NewWorker()
	jobs := make([]transform.Job, batch)
	for i := range jobs {
		jobs[i] = transform.Job{From: 1, Stored: stored}
	}
	runAll(b, worker, jobs)
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		jobs[i%batch].Seed = uint64(i)
		runAll(b, worker, jobs[i%batch:][:1])
	}
}

// BenchmarkStep times single steps on 8-bit images. bench/run.py steps times OpenCV on the same.
func BenchmarkStep(b *testing.B) {
	for _, image := range []struct {
		kind                    string
		width, height, channels int
	}{{"gray", 200, 60, 1}, {"gray", 1700, 120, 1}, {"rgb", 500, 375, 3}, {"rgb", 2000, 1500, 3}} {
		for _, spec := range []string{
			"gray", "threshold=127", "invert", "contrast", "median=3", "median=5", "median=7", "median=15", "median=31",
			"gaussian=3", "gaussian=5", "gaussian=9", "gaussian=21", "resize=150x50:opencv", "resize=952x224:opencv",
			"resize=150x50:nearest", "resize=952x224:nearest", "resize=952x224:bicubic", "resize=952x224:lanczos",
			"transpose", "pad=10", "rotate=5", "rotate=5:nearest", "rotate=60", "rotate=60:nearest",
			"rotate=90:expand", "rotate=180", "perspective=0.5", "elastic=50",
			"color-jitter=brightness=0.4", "color-jitter=contrast=0.4", "color-jitter=saturation=0.4", "color-jitter=hue=0.1", "unit",
			"posterize=4", "solarize=128", "equalize", "autocontrast", "sharpness=2", "erode=3", "dilate=7", "random-blur=1:sigma=1", "noise",
			"jpeg=75", "shear-x=0.3", "translate-x=10",
		} {
			b.Run(fmt.Sprintf("%s-%dx%d/%s", image.kind, image.width, image.height, spec), func(b *testing.B) {
				pixels := make([]uint8, image.width*image.height*image.channels)
				_, _ = rand.NewChaCha8([32]byte{}).Read(pixels)
				original := transform.Image{
					Width: image.width, Height: image.height, Channels: image.channels, Stride: image.width * image.channels, Uint8: pixels,
				}
				step, sample := parse(b, spec)[0], transform.Sample{Slices: []transform.Image{{}}, Rand: rand.New(rand.NewPCG(1, 1))}
				apply := func() {
					sample.Slices[0] = original
					if err := step.Apply(&sample); err != nil {
						b.Fatal(err)
					}
				}
				apply() // The sample gets its two buffers.
				apply()
				for b.Loop() {
					apply()
				}
			})
		}
	}
}

// BenchmarkSlice times a medical pipeline on one 16-bit PNG of 512x512 pixels, decoder included.
func BenchmarkSlice(b *testing.B) {
	job := jobOf(asPNG(b, noise(1, 512, 512, "deep")))
	job.Boxes = []transform.Box{{X: 0.4, Y: 0.4, Width: 0.1, Height: 0.1}}
	for name, spec := range map[string]string{
		"window-first": "window=30000:9000,resize=256:opencv,random-rotate=20,normalize=0.5:0.3,chw",
		"window-last":  "resize=256:opencv,random-rotate=20,window=30000:9000,normalize=0.5:0.3,chw",
	} {
		for _, masks := range []bool{false, true} {
			b.Run(fmt.Sprint(name, "/masks=", masks), func(b *testing.B) {
				worker, jobs := compile(b, spec, transform.Options{Masks: masks}).NewWorker(), []transform.Job{job}
				for b.Loop() {
					runAll(b, worker, jobs)
				}
			})
		}
	}
}
