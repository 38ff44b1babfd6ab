package transform_test

import (
	"bytes"
	"image"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/transform"
)

// maps is a field that notes how it is moved.
type maps struct {
	sample.Bytes
	all []sample.Map
}

func (v *maps) Move(m sample.Map) { v.all = append(v.all, m) }

// A point that follows the maps stays on the spot that was painted there, from a stored state too.
func TestFieldsStayOnTheirPixels(t *testing.T) {
	picture := image.NewGray(image.Rect(0, 0, 81, 60))
	for y := 20; y < 26; y++ {
		copy(picture.Pix[y*81+30:], bytes.Repeat([]byte{255}, 6))
	}
	file := asPNG(t, picture)
	for _, spec := range []string{
		"resize=120x70,invert,invert,transpose,flip", "center-crop=70x90,random-resized-crop=64:scale=0.9-1", "pad=9/1/2/3,jitter=5:fill=black",
		"rotate=30:expand,random-rotate=90", "rotate=270:expand,pad-to=99,random-affine=degrees=20:translate=0.1:scale=0.8-1.2:shear=10",
	} {
		plan := compile(t, "gray,"+spec, transform.Options{})
		for seed := range uint64(10) {
			var cold, warm maps
			job := run(plan, transform.Job{Sample: sample.New("", &sample.Image{Files: [][]byte{file}}, &cold), Seed: seed, Keep: true})
			require.NoError(t, job.Err)
			var centreX, centreY, total float64
			for i, v := range job.Out.Uint8 {
				weight := float64(v)
				centreX, centreY, total = centreX+weight*(float64(i%job.Size.X)+0.5), centreY+weight*(float64(i/job.Size.X)+0.5), total+weight
			}
			x, y := 33.0, 23.0
			for _, m := range cold.all {
				x, y = m.Point(x, y)
			}
			require.InDeltaSlice(t, []float64{centreX / total, centreY / total}, []float64{x, y}, 0.1, spec)

			require.NoError(t, run(plan, transform.Job{Sample: sample.New("", &warm), Seed: seed, From: len(plan.Checkpoints()), Stored: job.Kept}).Err)
			require.Equal(t, cold.all, warm.all, spec)
		}
	}
}
