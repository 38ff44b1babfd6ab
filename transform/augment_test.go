package transform_test

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/transform"
)

func TestOperationsMatchTheirJudges(t *testing.T) {
	var trials []trial
	for i, size := range []image.Point{{97, 61}, {130, 45}, {64, 80}, {33, 200}, {2, 9}, {1, 1}} {
		kind := []string{"gray", "rgb"}[i%2]
		file := save(t, t.TempDir(), "noise.png", asPNG(t, noise(uint64(i), size.X, size.Y, kind)))
		add := func(worst, mean float64, format string, args ...any) {
			trials = append(trials, trial{File: file, Spec: kind + "," + fmt.Sprintf(format, args...), worst: worst, mean: mean})
		}
		add(0, 0, "posterize=%d", i+2)
		add(0, 0, "solarize=%d", 50*i)
		add(0, 0, "equalize")
		add(0, 0, "gaussian=5,equalize,invert,posterize=6,brightness=1.3,solarize=200")
		add(1, 0.1, "gaussian=5,autocontrast")
		add(1, 0.3, "sharpness=%g", 0.41*float64(i))
		add(0, 0, "adjust-contrast=1.3,saturation=0.4")
		add(0, 0, "erode=%d", i+2)
		add(0, 0, "dilate=%d", 7-i)
		add(0, 0, "random-blur=1:sigma=%.2[1]f-%.2[1]f", 0.15+0.37*float64(i))
		add(0, 0, "random-gray=1")
		add(0, 0, "translate-x=%d,translate-y=-7", 9*i-20)
		add(1, 0.3, "shear-x=%g:fill=200", 0.33*float64(i-2))
		add(1, 0.3, "shear-y=%g", 0.33*float64(2-i))
		add(anyLevel, 0.7, "shear-x=0.297:nearest") // A tie may go either way.
		add(anyLevel, 3, "jpeg=%d", 10+17*i)        // A coefficient near a tie may be rounded the other way.
		add(0, 0, "unit,contrast=0.21-0.21")
		add(0, 0, "unit,float16")
		add(0, 0, "unit,bfloat16")
	}
	judge(t, trials)
}

func TestChances(t *testing.T) {
	dot := image.NewRGBA(image.Rect(0, 0, 2, 1))
	dot.SetRGBA(0, 0, color.RGBA{200, 0, 0, 255})
	for spec, want := range map[string]map[float64]float64{
		"invert:chance=0.2":                      {200: 0.8, 55: 0.2},
		"flip:chance=0.9":                        {200: 0.1, 255: 0.9},
		"random-gray=0.3":                        {200: 0.7, 60: 0.3},
		"invert|posterize=1|solarize=9:chance=0": {55: 1.0 / 3, 128: 1.0 / 3, 200: 1.0 / 3},
	} {
		got := map[float64]float64{}
		for _, red := range observe(t, spec, dot, func(out transform.Tensor) []float64 { return []float64{float64(out.Uint8[0])} })[0] {
			got[red] += 1.0 / draws
		}
		assert.InDeltaMapValues(t, want, got, 0.035, spec)
	}
}

// blacken is a user's step that says nothing of its result.
type blacken struct{ barrier }

func (blacken) Apply(s *transform.Sample) error {
	clear(s.Slices[0].Uint8)
	return nil
}

func TestOwnStepByChance(t *testing.T) {
	plan, err := transform.Compile(append(parse(t, "resize=4"), transform.Sometimes(0.25, blacken{})), transform.Options{})
	require.NoError(t, err)
	shape, _ := plan.Shape()
	assert.Equal(t, []int{4, 4, 3}, shape)
	job, black := jobOf(asPNG(t, noise(1, 4, 4, "rgb"))), 0
	for job.Seed = range uint64(400) {
		if slices.Max(run(plan, job).Out.Uint8) == 0 {
			black++
		}
	}
	assert.InDelta(t, 100, black, 30)
}

func TestNoiseIsNormal(t *testing.T) {
	job := jobOf(asPNG(t, image.NewGray(image.Rect(0, 0, 100, 100))))
	for spec, want := range map[string][2]float64{
		"pad=100:fill=128,center-crop=300x100,translate-x=200:fill=128,noise=0.1": {128, 25.1}, // Rounding towards zero takes 0.4.
		"normalize=0:1,erase=1:scale=0.9:ratio=1:noise,center-crop=80":            {0, 1},
	} {
		all := values(run(compile(t, spec, transform.Options{}), job).Out)
		var mean, square, within float64
		for _, v := range all {
			z, share := (float64(v)-want[0])/want[1], 1/float64(len(all))
			if mean, square = mean+z*share, square+z*z*share; math.Abs(z) < 1 {
				within += share
			}
		}
		assert.InDeltaSlice(t, []float64{0, 1, 0.683}, []float64{mean, square, within}, 0.03, spec)
	}
}

func TestEraseFillsOneRectangle(t *testing.T) {
	job := jobOf(asPNG(t, image.NewGray(image.Rect(0, 0, 20, 10))))
	for _, spec := range []string{"%s", "%s,chw", "unit,%s", "unit,%s,chw", "unit,%s,chw,float16", "unit,%s,flip,chw,bfloat16"} {
		out := run(compile(t, fmt.Sprintf(spec, "erase=1:scale=0.16:ratio=0.5:fill=2"), transform.Options{}), job).Out
		var bounds image.Rectangle
		count, stride := 0, map[bool]int{true: 1, false: 3}[out.Shape[0] == 3]
		for i, v := range values(out) {
			if at := i / stride % 200; v == 2 || v == 0x4000 { // Those are the bits of 2 in both 16-bit types.
				count, bounds = count+1, bounds.Union(image.Rect(at%20, at/20, at%20+1, at/20+1))
			}
		}
		assert.Equal(t, []int{8, 4, 3 * 8 * 4}, []int{bounds.Dx(), bounds.Dy(), count}, spec)
	}
}

func TestBoxesFollowPolicies(t *testing.T) {
	m := image.NewGray(image.Rect(0, 0, 100, 100))
	for i := range 20 * 20 {
		m.SetGray(30+i%20, 20+i/20, color.Gray{255})
	}
	plan, moved := compile(t, "gray,trivial-augment", transform.Options{Boxes: true, Masks: true}), 0
	for seed := range uint64(100) {
		start := transform.Box{X: 0.3, Y: 0.2, Width: 0.2, Height: 0.2}
		job := run(plan, transform.Job{Encoded: [][]byte{asPNG(t, m)}, Boxes: []transform.Box{start}, Seed: seed})
		box := job.Boxes[0]
		if math.Abs(float64(box.X-start.X))+math.Abs(float64(box.Y-start.Y)) < 0.02 || box.Gone {
			continue
		}
		var lit image.Rectangle
		for i, v := range job.Out.Uint8 {
			if require.Equal(t, v > 0, job.Mask.Float32[i] > 1e-4); v > 0 {
				lit = lit.Union(image.Rect(i%100, i/100, i%100+1, i/100+1))
			}
		}
		if !lit.Empty() && lit.In(m.Rect.Inset(1)) {
			assert.InDeltaSlice(t, []int{lit.Max.X, lit.Max.Y}, []float32{100 * (box.X + box.Width), 100 * (box.Y + box.Height)}, 2, "seed %d", seed)
			moved++
		}
	}
	assert.Greater(t, moved, 10)
}

func TestViewsEqualTheirOwnPipelines(t *testing.T) {
	views := []string{"resize=9,invert,unit", "center-crop=20x7,equalize,unit,chw", "gray,rotate=5,resize=30,unit"}
	for _, kind := range []string{"gray", "rgb"} {
		job := jobOf(asPNG(t, noise(1, 40, 30, kind)))
		all := run(compile(t, fmt.Sprintf("median=3,view,%s,view=2,%s,view,%s", views[0], views[1], views[2]), transform.Options{}), job)
		require.NoError(t, all.Err)
		require.Len(t, all.Views, 3)
		for i, got := range append([]transform.Tensor{all.Out}, all.Views...) {
			assert.Equal(t, run(compile(t, "median=3,"+views[(i+1)/2], transform.Options{}), job).Out, got)
		}
	}
}

func TestRecipes(t *testing.T) {
	for _, r := range transform.Recipes() {
		steps := parse(t, r.Name).String()
		assert.Equal(t, steps, parse(t, steps).String())
		plan := compile(t, r.Name+":bfloat16", transform.Options{})
		_, fixed := plan.Shape()
		assert.True(t, fixed && plan.Type() == "bfloat16", r.Name)
	}
	assert.Equal(t, "resize-short=256,center-crop=224,normalize=imagenet,chw", parse(t, "eval").String())
	assert.Equal(t, "rgb,resize-short=512,center-crop=448,normalize=imagenet,chw,float16", parse(t, "rgb,eval=448:float16").String())
	assert.Equal(t, 10, compile(t, "deit:classes=10", transform.Options{}).Mixing().Classes)
	assert.Equal(t, append([][]int{{3, 224, 224}}, slices.Repeat([][]int{{3, 96, 96}}, 8)...), compile(t, "dino", transform.Options{}).Views())
}
