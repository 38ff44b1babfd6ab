package transform_test

import (
	"image"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/transform"
)

// A custom step does whatever its function does.
type custom func(*transform.Sample) error

func (custom) String() string                    { return "custom" }
func (custom) Deterministic() bool               { return false }
func (c custom) Apply(s *transform.Sample) error { return c(s) }

// A declared step is a custom one that states its result.
type declared struct {
	custom
	form transform.Form
}

func (d declared) Result(transform.Form) (transform.Form, error) { return d.form, nil }

func runSteps(t *testing.T, job transform.Job, steps ...transform.Step) result {
	plan, err := transform.Compile(steps, transform.Options{Boxes: true})
	require.NoError(t, err)
	return run(plan, job)
}

func TestOwnSteps(t *testing.T) {
	job := jobOf(grayPNG(t, []uint8{1, 2}, []uint8{3, 4}))
	apply := func(step custom) result { return runSteps(t, job, transform.Gray(), step, transform.Invert()) }
	assert.Equal(t, []uint8{254, 252, 253, 251}, apply(transform.Transpose().Apply).Out.Uint8)
	assert.ErrorContains(t, apply(transform.RGB().Apply).Err, "must say so in a Result method")
	assert.ErrorContains(t, apply(func(s *transform.Sample) error { s.Slices[0].Height++; return nil }).Err, "slice 0 is not a whole")
	assert.ErrorIs(t, apply(func(*transform.Sample) error { return assert.AnError }).Err, assert.AnError)
}

func TestOwnStepsChangeSizeChannelsAndType(t *testing.T) {
	job := jobOf(grayPNG(t, []uint8{1, 2, 3}))
	pairs := declared{func(s *transform.Sample) error {
		s.Slices[0] = transform.Image{Width: 2, Height: 1, Channels: 2, Stride: 4, Float32: []float32{1, 2, 3, 4}}
		return nil
	}, transform.Form{Size: image.Pt(2, 1), Channels: 2, Float: true}}
	assert.Equal(t, []float32{1, 2, 3, 4}, runSteps(t, job, pairs).Out.Float32)
	assert.Equal(t, []float32{1, 3, 2, 4}, runSteps(t, job, pairs, transform.CHW()).Out.Float32)

	plan, err := transform.Compile(transform.Pipeline{pairs, transform.CHW()}, transform.Options{})
	require.NoError(t, err)
	shape, _ := plan.Shape()
	assert.Equal(t, []int{2, 1, 2}, shape)
	assert.True(t, plan.Float())
	_, err = transform.Compile(transform.Pipeline{pairs, transform.RGB()}, transform.Options{})
	require.ErrorContains(t, err, "needs a gray or RGB image")
	pairs.form.Size.X = 5
	require.ErrorContains(t, runSteps(t, job, pairs).Err, "in place of")

	gray := declared{transform.Gray().Apply, transform.Form{Channels: 1}}
	assert.Equal(t, []uint8{254, 253, 252}, runSteps(t, job, gray, transform.Invert()).Out.Uint8)
}

func TestOwnStepsSeeBoxesInPixels(t *testing.T) {
	file := grayPNG(t, make([]uint8, 8), make([]uint8, 8))
	boxes := []transform.Box{{X: 0.25, Width: 0.25, Height: 1}, {X: 0.5, Width: 0.5, Height: 0.5}}
	// keepLeft crops by itself, and leaves the boxes where they are.
	keepLeft := custom(func(s *transform.Sample) error {
		assert.Equal(t, transform.Box{X: 2, Width: 2, Height: 2}, s.Boxes[0])
		s.Slices[0].Width = 4
		return nil
	})
	job := runSteps(t, transform.Job{Encoded: [][]byte{file}, Boxes: slices.Clone(boxes)}, keepLeft)
	require.NoError(t, job.Err)
	assert.Equal(t, transform.Box{X: 0.5, Width: 0.5, Height: 1}, job.Boxes[0])
	assert.True(t, job.Boxes[1].Gone)

	objects := &sample.Objects{Boxes: boxes, Classes: sample.Classes{IDs: []int64{7, 8}}}
	s := sample.New("", &sample.Image{Files: [][]byte{file}}, objects)
	require.NoError(t, runSteps(t, transform.Job{Sample: s}, keepLeft).Err)
	assert.Equal(t, job.Boxes[:1], objects.Boxes)
	assert.Equal(t, []int64{7}, objects.Classes.IDs)

	objects.Boxes[0], s.Values = transform.Box{X: 0.25, Width: 0.25, Height: 1}, append(s.Values, new(sample.Objects))
	assert.ErrorContains(t, runSteps(t, transform.Job{Sample: s}, keepLeft).Err, "use Sample.Move")
}

func TestMoves(t *testing.T) {
	moved := func(m transform.Move) result {
		job := jobOf(grayPNG(t, []uint8{1, 2}, []uint8{3, 4}))
		job.Boxes = []transform.Box{{Width: 0.5, Height: 0.5}}
		return runSteps(t, job, transform.Gray(), custom(func(s *transform.Sample) error { return s.Move(m) }))
	}
	upended := moved(transform.Move{Back: [2][3]float64{{1, 0}, {0, -1}}})
	assert.Equal(t, []uint8{3, 4, 1, 2}, upended.Out.Uint8)
	assert.Equal(t, transform.Box{Y: 0.5, Width: 0.5, Height: 0.5}, upended.Boxes[0])

	// The first column is outside the window, so neither its pixels nor its box come back.
	spread := moved(transform.Move{Window: image.Rect(1, 0, 2, 2), Size: image.Pt(3, 2), Back: [2][3]float64{{1, 0}, {0, 1}}, Fill: 9})
	assert.Equal(t, []uint8{9, 2, 9, 9, 4, 9}, spread.Out.Uint8)
	assert.True(t, spread.Boxes[0].Gone)

	for want, m := range map[string]transform.Move{
		"must not be empty":   {Size: image.Pt(-1, 2)},
		"must be finite":      {Back: [2][3]float64{{math.NaN(), 0}, {0, 1}}},
		"must not flatten":    {Back: [2][3]float64{{1, 1}, {1, 1}}},
		"bilinear or nearest": {Back: [2][3]float64{{1, 1}, {0, 1}}, Filter: transform.Lanczos},
		"over the limit":      {Window: image.Rect(0, 0, 1<<15, 1<<15)},
	} {
		assert.ErrorContains(t, moved(m).Err, want)
	}
}
