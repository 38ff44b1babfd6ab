package transform_test

import (
	"encoding/json"
	"fmt"
	"image"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/testing/testenv"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/transform"
)

// The size of the picture in testdata/geometry.py.
const judgedWidth, judgedHeight = 90, 61

// annotated is a sample after a pipeline.
type annotated struct {
	result
	objects *sample.Objects
	mask    *sample.Mask
	moves   []sample.Map
}

// annotate runs a plan on a file, which is also the mask, with two boxes and a point in each.
func annotate(t *testing.T, worker *transform.Worker, file []byte, seed uint64) annotated {
	a, moves := annotated{objects: new(sample.Objects), mask: &sample.Mask{File: file}}, new(maps)
	for _, r := range [][4]float32{{9, 12, 36, 30}, {54, 6, 27, 18}} {
		box := sample.Box{X: r[0] / judgedWidth, Y: r[1] / judgedHeight, Width: r[2] / judgedWidth, Height: r[3] / judgedHeight}
		a.objects.Boxes = append(a.objects.Boxes, box)
		a.objects.Keypoints = append(a.objects.Keypoints, sample.Keypoint{X: box.X + box.Width/3, Y: box.Y + box.Height/2, Visibility: sample.Visible})
	}
	a.Job = transform.Job{Sample: sample.New("", &sample.Image{Files: [][]byte{file}}, a.objects, a.mask, moves), Seed: seed}
	require.NoError(t, worker.Run(&a.Job))
	a.moves = moves.all
	return a
}

// judged is a sample as the judge takes and gives it, in pixels.
type judged struct{ Pixels, Mask, Boxes, Points []float32 }

func (a annotated) judged(t *testing.T) (j judged) {
	ids, err := a.mask.Pixels(&sample.Field{Kind: "mask"})
	require.NoError(t, err)
	j.Pixels, j.Mask = values(a.Out), values(transform.Tensor{Uint8: ids.Uint8})
	width, height := float32(a.Size.X), float32(a.Size.Y)
	for i, b := range a.objects.Boxes {
		j.Boxes = append(j.Boxes, b.X*width, b.Y*height, (b.X+b.Width)*width, (b.Y+b.Height)*height)
		j.Points = append(j.Points, a.objects.Keypoints[i].X*width, a.objects.Keypoints[i].Y*height)
	}
	return j
}

func TestAnnotationsMatchTorchvision(t *testing.T) {
	type step struct {
		spec, Step string
		Numbers    []float64
	}
	steps := []step{
		{"resize=47x100", "resize", []float64{47, 100}},
		{"scale-jitter=100x80:scale=0.7-0.7", "resize", []float64{70, 47}},
		{"letterbox=64", "letterbox", []float64{64, 43, 0, 10, 0, 11}},
		{"center-crop=60x41", "crop", []float64{10, 15, 41, 60}},
		{"pad=1/2/3/4", "pad", []float64{1, 2, 3, 4}},
		{"flip", "flip", nil},
		{"vflip", "vflip", nil},
		{"rotate=17", "rotate", []float64{17, 0}},
		{"rotate=-30:expand", "rotate", []float64{-30, 1}},
		{"random-affine=degrees=10-10:scale=1.1-1.1:shear=7-7", "affine", []float64{10, 1.1, 7}},
		{"perspective", "perspective", nil},
	}
	file := asPNG(t, noise(1, judgedWidth, judgedHeight, "gray"))
	var got []judged
	for i, s := range steps {
		worker := compile(t, "gray,"+s.spec, transform.Options{}).NewWorker()
		a := annotate(t, worker, file, 0)
		for seed := uint64(1); len(a.moves) == 0; seed++ { // Until a flip happens.
			a = annotate(t, worker, file, seed)
		}
		for _, corner := range [][2]float64{{0, 0}, {judgedWidth - 1, 0}, {judgedWidth - 1, judgedHeight - 1}, {0, judgedHeight - 1}} {
			if x, y := a.moves[0].Point(corner[0], corner[1]); s.Step == "perspective" {
				steps[i].Numbers = append(steps[i].Numbers, x, y)
			}
		}
		got = append(got, a.judged(t))
	}
	cases, err := json.Marshal(struct {
		judged
		Steps []step
	}{annotate(t, compile(t, "gray", transform.Options{}).NewWorker(), file, 0).judged(t), steps})
	require.NoError(t, err)
	var want []judged
	require.NoError(t, json.Unmarshal(testenv.Python(t, "torch", "testdata/geometry.py", "move", save(t, t.TempDir(), "cases.json", cases)), &want))
	for i, s := range steps {
		require.Len(t, got[i].Mask, len(want[i].Mask), s.spec)
		worst, _ := difference(want[i].Pixels, got[i].Pixels)
		assert.LessOrEqual(t, worst, 1.0, s.spec)
		_, mean := difference(want[i].Mask, got[i].Mask) // A centre that falls on an edge may go either way.
		assert.Less(t, mean, 0.1, s.spec)
		// torchvision's are up to a pixel off its own image where that expands, and its points where they are flipped.
		off := map[string][2]float64{"rotate=-30:expand": {1, 1}, "flip": {0, 1}, "vflip": {0, 1}}[s.spec]
		assert.InDeltaSlice(t, want[i].Boxes, got[i].Boxes, 0.001+off[0], s.spec)
		assert.InDeltaSlice(t, want[i].Points, got[i].Points, 0.001+off[1], s.spec)
	}
}

func TestGeometricDrawsMatchTorchvision(t *testing.T) {
	var want map[string][][]float64
	require.NoError(t, json.Unmarshal(testenv.Python(t, "torch", "testdata/geometry.py", "draw", fmt.Sprint(draws)), &want))
	file := asPNG(t, image.NewGray(image.Rect(0, 0, judgedWidth, judgedHeight)))
	for spec, measure := range map[string]func(a annotated) []float64{
		"iou-crop": func(a annotated) []float64 {
			x, y := append(a.moves, sample.Map{})[0].Point(0, 0)
			return []float64{math.Round(-x), math.Round(-y), float64(a.Size.X), float64(a.Size.Y), float64(len(a.objects.Boxes))}
		},
		"scale-jitter=100x80": func(a annotated) []float64 { return []float64{float64(a.Size.Y), float64(a.Size.X)} },
		"perspective": func(a annotated) []float64 {
			x, y := a.moves[0].Bend.Back(30, 20)
			return []float64{x, y}
		},
		"elastic": func(a annotated) []float64 {
			x, y := a.moves[0].Bend.Back(44.5, 31.5)
			nearX, _ := a.moves[0].Bend.Back(40.5, 26.5)
			return []float64{x - 44.5, y - 31.5, x - nearX - 4}
		},
	} {
		worker := compile(t, "gray,"+spec, transform.Options{}).NewWorker()
		wanted, got := make([][]float64, len(want[spec][0])), make([][]float64, len(want[spec][0]))
		for seed := range uint64(draws) {
			for i, v := range measure(annotate(t, worker, file, seed)) {
				wanted[i], got[i] = append(wanted[i], want[spec][seed][i]), append(got[i], v)
			}
		}
		for i := range got {
			assertAlike(t, wanted[i], got[i], fmt.Sprint(spec, ", measure ", i))
		}
	}
}

func TestMinBoxRemovesSmallAndHiddenObjects(t *testing.T) {
	file := asPNG(t, image.NewGray(image.Rect(0, 0, judgedWidth, judgedHeight)))
	// The crop leaves half of the first box, 18 by 30 pixels, and a third of the second, 9 by 18.
	for spec, want := range map[string]int{"min-box=9": 2, "min-box=9.1": 1, "min-box=19": 0, "min-box=0:visible=0.5": 1, "min-box=0:visible=0.51": 0} {
		worker := compile(t, "center-crop=36x61,"+spec, transform.Options{}).NewWorker()
		assert.Len(t, annotate(t, worker, file, 0).objects.Keypoints, want, spec)
	}
}
