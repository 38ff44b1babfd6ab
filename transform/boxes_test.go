package transform_test

import (
	"image"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/transform"
)

// A mask moves pixel by pixel and a box by its corners, so each checks the other.
func TestBoxesBoundTheirMasks(t *testing.T) {
	file, box := fixture.PNG(80, 60, 1), transform.Box{X: 0.125, Y: 0.25, Width: 0.25, Height: 0.5}
	for _, spec := range []string{
		"rgb", "resize=40x90,transpose", "flip,transpose,flip", "resize-short=90,random-crop=30,flip", "random-resized-crop=48",
		"center-crop=50,pad=9", "rotate=30:expand", "rotate=180", "rotate=270:expand", "resize=100,random-affine=degrees=20:scale=0.5-0.8:shear=10",
	} {
		pipeline, err := transform.Parse(spec)
		require.NoError(t, err, spec)
		plan, err := transform.Compile(pipeline, transform.Options{Masks: true, Boxes: true})
		require.NoError(t, err)
		for seed := range uint64(12) {
			job := run(plan, transform.Job{Encoded: [][]byte{file}, Boxes: []transform.Box{box}, Seed: seed, Keep: true})
			require.NoError(t, job.Err)
			moved, height, width := job.Boxes[0], job.Mask.Shape[0], job.Mask.Shape[1]
			var covered image.Rectangle
			for i, weight := range job.Mask.Float32 {
				if weight > 0 {
					covered = covered.Union(image.Rect(i%width, i/width, i%width+1, i/width+1))
				}
			}
			require.Equal(t, covered.Empty(), moved.Gone, spec)
			if w, h := float32(width), float32(height); !moved.Gone {
				require.InDeltaSlice(t, []int{covered.Min.X, covered.Min.Y, covered.Max.X, covered.Max.Y},
					[]float32{moved.X * w, moved.Y * h, (moved.X + moved.Width) * w, (moved.Y + moved.Height) * h}, 2, spec)
			}

			cached := run(plan, transform.Job{From: len(plan.Checkpoints()), Stored: job.Kept, Boxes: []transform.Box{box}, Seed: seed})
			require.NoError(t, cached.Err)
			require.Equal(t, job.Boxes, cached.Boxes, spec)
		}
	}
}
