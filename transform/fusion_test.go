package transform_test

import (
	"bytes"
	"fmt"
	"image"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tfshard/tfshard/transform"
)

// randomSpec draws a valid pipeline, which may hold some more steps.
func randomSpec(t *rapid.T, moreSteps ...string) string {
	n := func() int { return rapid.IntRange(1, 70).Draw(t, "size") }
	pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }
	filter := func() string { return pick("bilinear", "opencv", "nearest", "bicubic", "lanczos") }
	some := func(most int, choices ...func() string) (steps []string) {
		for range rapid.IntRange(0, most).Draw(t, "steps") {
			steps = append(steps, rapid.SampledFrom(choices).Draw(t, "step")())
		}
		return steps
	}
	geometry := []func() string{
		func() string { return fmt.Sprintf("resize=%dx%d:%s", n(), n(), filter()) },
		func() string {
			return fmt.Sprintf("resize-%s=%d:%s", pick("short", "height", "width"), n()/3+1, filter())
		},
		func() string { return fmt.Sprintf("center-crop=%dx%d", n(), n()) },
		func() string { return fmt.Sprintf("resize=%dx%d,random-crop=20x17", n()+19, n()+16) },
		func() string { return fmt.Sprintf("random-resized-crop=%dx%d:%s", n(), n(), filter()) },
		func() string { return pick("flip", "vflip", "transpose") },
	}
	warps := append(slices.Clip(geometry), func() string {
		return pick(append(moreSteps, "pad=1/0/7/3:fill=9", "rotate=30:expand", "rotate=-90:expand", "rotate=180", "rotate=90",
			"random-rotate=20:chance=0.5:nearest", "jitter=2", "crop-or-pad=40x30:fill=9", "perspective=1:fill=9", "elastic=9:sigma=2:nearest",
			"random-affine=degrees=9:translate=0.1:scale=0.5-2:shear=20:fill=white")...)
	})
	tone := func() string {
		return pick("gray", "rgb", "threshold=99", "invert", "median=3", "gaussian=5", "contrast",
			"posterize=3", "solarize=99:chance=0.8", "equalize", "autocontrast", "brightness=0.5-2", "adjust-contrast=1.5", "sharpness=2", "erode=2|dilate=3",
			"random-gray=0.5", "random-blur", "noise", "erase=0.9", "rand-augment=3:20:fill=9", "timm-augment=4:9:bilinear",
			"color-jitter=brightness=0.4:contrast=0.4:saturation=0.4:hue=0.2")
	}
	steps := []string{pick("", "gray")}
	if pick("", "", "window") != "" {
		steps = append(append(steps, some(2, warps...)...), "window=20000:50000")
	}
	steps = append(steps, some(4, append(warps, tone, tone, tone)...)...)
	steps = append(steps, pick("", "unit", "normalize=0.5:0.2", "rgb,normalize=imagenet", "unit,rgb,normalize=imagenet", "unit,contrast"), pick("", "erase=1"))
	return strings.Join(append(append(steps, some(1, geometry...)...), pick("", "chw")), ",")
}

func randomJobs(t *rapid.T, options transform.Options) []transform.Job {
	jobs := make([]transform.Job, rapid.IntRange(1, 10).Draw(t, "jobs"))
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	for i := range jobs {
		width, height := 3+random.IntN(90), 3+random.IntN(90)
		jobs[i] = transform.Job{Seed: random.Uint64(), Boxes: []transform.Box{{X: 0.7 * random.Float32(), Y: 0.2, Width: 0.3, Height: 0.5}}}
		for slice := range 1 + random.IntN(max(options.Depth, 1)) {
			m := noise(random.Uint64(), width, height, []string{"gray", "rgb", "deep"}[random.IntN(3)])
			encode := []func(require.TestingT, image.Image) []byte{asPNG, asJPEG}[random.IntN(2)]
			if jobs[i].Encoded = append(jobs[i].Encoded, encode(t, m)); slice == 1 {
				jobs[i].Encoded[slice] = nil
			}
		}
	}
	return jobs
}

func randomOptions(t *rapid.T) transform.Options {
	return transform.Options{FullScale: true, Masks: rapid.Bool().Draw(t, "masks"), Depth: rapid.SampledFrom([]int{0, 0, 4}).Draw(t, "depth")}
}

func requireSameResults(t require.TestingT, want, got []transform.Job) {
	for i := range want {
		for _, pair := range [][2]transform.Tensor{{want[i].Out, got[i].Out}, {want[i].Mask, got[i].Mask}} {
			require.Equal(t, pair[0].Shape, pair[1].Shape)
			require.True(t, bytes.Equal(pair[0].Uint8, pair[1].Uint8) && slices.Equal(pair[0].Float32, pair[1].Float32), "job %d differs", i)
		}
	}
}

// barrier is a step of a user's own, before which all pending work must be done.
type barrier struct{}

func (barrier) String() string                { return "barrier" }
func (barrier) Deterministic() bool           { return true }
func (barrier) Apply(*transform.Sample) error { return nil }

func TestFusedEqualsOneByOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		spec, options := randomSpec(t), randomOptions(t)
		t.Log(spec)
		var separate transform.Pipeline
		for _, step := range parse(t, spec) {
			switch leading := len(separate) == 0; {
			case leading && step.String() == "rgb":
			case leading && step.String() == "gray": // Only the decoder can make gray from 16 bits.
				separate = append(separate, step)
			default:
				separate = append(separate, barrier{}, step)
			}
		}
		slow, err := transform.Compile(append(separate, barrier{}), options)
		require.NoError(t, err)
		fast := compile(t, spec, options)
		want := randomJobs(t, options)
		got := slices.Clone(want)
		runAll(t, slow.NewWorker(), want)
		runAll(t, fast.NewWorker(), got)
		requireSameResults(t, want, got)
		if shape, fixed := fast.Shape(); fixed {
			require.Equal(t, shape, got[0].Out.Shape)
		}
		require.Equal(t, fast.Float(), len(got[0].Out.Float32) > 0)
	})
}

func TestStoredStatesGiveTheSameResults(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		spec, options := randomSpec(t, "letterbox=50x40", "letterbox=30,random-affine=scale=0.5-2:fill=114", "scale-jitter=40"), randomOptions(t)
		plan, pipeline := compile(t, spec, options), parse(t, spec)
		jobs := randomJobs(t, options)
		want, cold := slices.Clone(jobs), slices.Clone(jobs)
		worker := plan.NewWorker()
		runAll(t, worker, want)
		for i := range cold {
			cold[i].Keep = true
		}
		runAll(t, worker, cold)
		requireSameResults(t, want, cold)

		// The state comes from a shorter pipeline, which saw no boxes.
		options.Masks = false
		shorter, err := transform.Compile(pipeline[:rapid.IntRange(0, len(pipeline)).Draw(t, "prefix")], options)
		require.NoError(t, err)
		keys := shorter.Checkpoints()
		if len(keys) == 0 || !slices.Contains(plan.Checkpoints(), keys[len(keys)-1]) {
			return
		}
		from := slices.Index(plan.Checkpoints(), keys[len(keys)-1]) + 1
		warm := make([]transform.Job, len(jobs))
		for i, job := range jobs {
			job.Keep = true
			warm[i] = transform.Job{From: from, Stored: run(shorter, job).Kept, Seed: job.Seed, Boxes: job.Boxes, Keep: true}
		}
		original := bytes.Clone(warm[0].Stored)
		runAll(t, worker, warm)
		requireSameResults(t, want, warm)
		require.Equal(t, original, warm[0].Stored)
		if from < len(plan.Checkpoints()) {
			require.Equal(t, cold[0].Kept, warm[0].Kept)
		}
	})
}
