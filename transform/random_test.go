package transform_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/testing/testenv"
	"github.com/tfshard/tfshard/transform"
)

const draws = 2000

// observe runs a pipeline with many seeds, and measures each result.
func observe(t *testing.T, spec string, m image.Image, measure func(transform.Tensor) []float64) (series [][]float64) {
	worker, job := compile(t, spec, transform.Options{}).NewWorker(), jobOf(asPNG(t, m))
	for job.Seed = range uint64(draws) {
		require.NoError(t, worker.Run(&job))
		for i, v := range measure(job.Out) {
			if i == len(series) {
				series = append(series, nil)
			}
			series[i] = append(series[i], v)
		}
	}
	return series
}

// assertAlike is the Kolmogorov-Smirnov test, at a level of about one in a thousand.
func assertAlike(t *testing.T, want, got []float64, what string) {
	slices.Sort(want)
	slices.Sort(got)
	var gap float64
	for _, v := range slices.Concat(want, got) {
		a, _ := slices.BinarySearch(want, v)
		b, _ := slices.BinarySearch(got, v)
		gap = max(gap, math.Abs(float64(a-b))/draws)
	}
	assert.Less(t, gap, 1.95*math.Sqrt(2.0/draws), what)
}

// uniform returns the whole parts of numbers spread evenly from low to high.
func uniform(low, high float64) []float64 {
	spread := make([]float64, draws)
	for i := range spread {
		spread[i] = math.Floor(low + (high-low)*(float64(i)+0.5)/draws)
	}
	return spread
}

// coordinates returns an image whose red is x and whose green is y.
func coordinates(width, height int) image.Image {
	m := image.NewRGBA(image.Rect(0, 0, width, height))
	for i := range width * height {
		m.SetRGBA(i%width, i/width, color.RGBA{uint8(i % width), uint8(i / width), 0, 255})
	}
	return m
}

// sourceAt returns where a pixel of the result was in an image of coordinates.
func sourceAt(out transform.Tensor, x, y int) (float64, float64) {
	p := out.Uint8[(y*out.Shape[1]+x)*3:]
	return float64(p[0]), float64(p[1])
}

func TestRandomStepsAreUniform(t *testing.T) {
	testenv.Heavy(t)
	at := func(x, y int) func(transform.Tensor) []float64 {
		return func(out transform.Tensor) []float64 {
			red, green := sourceAt(out, x, y)
			return []float64{red, green}
		}
	}
	// degrees measures the clockwise slope, in the source, of the middle row.
	degrees := func(out transform.Tensor) []float64 {
		x0, y0 := sourceAt(out, 0, out.Shape[0]/2)
		x1, y1 := sourceAt(out, out.Shape[1]-1, out.Shape[0]/2)
		return []float64{math.Floor(math.Atan2(y1-y0, x1-x0) * 180 / math.Pi / 10)}
	}
	ramp, small, square := coordinates(256, 1), coordinates(41, 41), coordinates(101, 101)
	for _, c := range []struct {
		spec    string
		m       image.Image
		measure func(transform.Tensor) []float64
		want    [][]float64
	}{
		{"flip", coordinates(2, 1), at(0, 0), [][]float64{uniform(0, 2)}},
		{"random-crop=38x35", small, at(0, 0), [][]float64{uniform(0, 4), uniform(0, 7)}},
		{"jitter=3:stretch=1", small, at(20, 20), [][]float64{uniform(17, 24), uniform(17, 24)}},
		{"jitter", small, func(out transform.Tensor) []float64 { return []float64{float64(out.Shape[1])} }, [][]float64{uniform(20.5, 61.5)}},
		{"contrast", ramp, func(out transform.Tensor) []float64 {
			return []float64{float64(bytes.Count(out.Uint8, []byte{0}) - 2*256)}
		}, [][]float64{uniform(1, 1+255.0/4)}},
		{"color-jitter=brightness=0.4", ramp, at(100, 0), [][]float64{uniform(60, 140)}},
		{"random-rotate=10-60,center-crop=99x1", square, degrees, [][]float64{uniform(1, 6)}},
		{"random-rotate=180-180:chance=0.25", coordinates(2, 1), at(0, 0), [][]float64{uniform(0, 4.0/3)}},
		{"random-affine=degrees=10-60,center-crop=99x1", square, degrees, [][]float64{uniform(-6, -1)}},
		{"random-affine=translate=0.1/0.2", small, at(20, 20), [][]float64{uniform(20.5-4.1, 20.5+4.1), uniform(20.5-8.2, 20.5+8.2)}},
	} {
		got := observe(t, c.spec, c.m, c.measure)
		for i, want := range c.want {
			assertAlike(t, want, got[i], c.spec)
		}
	}
}

func TestRandomResizedCropMatchesTorchvision(t *testing.T) {
	// The long images often use up their ten tries.
	var want [][][4]float64
	require.NoError(t, json.Unmarshal(testenv.Python(t, "torch", "testdata/crops.py", fmt.Sprint(draws), "64x48", "64x9", "5x60"), &want))
	for i, size := range []image.Point{{64, 48}, {64, 9}, {5, 60}} {
		got := observe(t, "random-resized-crop=64:nearest", coordinates(size.X, size.Y), func(out transform.Tensor) []float64 {
			left, top := sourceAt(out, 0, 0)
			right, bottom := sourceAt(out, 63, 63)
			return []float64{left, top, right - left + 1, bottom - top + 1}
		})
		for k, name := range []string{"x", "y", "width", "height"} {
			var series []float64
			for _, box := range want[i] {
				series = append(series, box[k])
			}
			assertAlike(t, series, got[k], fmt.Sprint(name, " in ", size))
		}
	}
}
