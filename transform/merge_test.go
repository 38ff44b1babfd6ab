package transform_test

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tfshard/tfshard/transform"
)

// ramps returns an image whose red rises to the right and whose green rises downwards, so that a colour tells a place.
func ramps(width, height int) image.Image {
	m := image.NewRGBA(image.Rect(0, 0, width, height))
	for i := range width * height {
		m.SetRGBA(i%width, i/width, color.RGBA{uint8(i % width * 255 / width), uint8(i / width * 255 / height), 255, 255})
	}
	return m
}

func TestMergedWarpsShowWhatSingleStepsShow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }
		between := func() string { return pick("", "flip", "vflip", "transpose", "center-crop=70", "pad=5:fill=114") }
		warp := func() string {
			return pick("random-affine=scale=0.3-3:translate=0.3", "random-affine=translate=1", "rotate=90", "rotate=180",
				"random-affine=degrees=180:scale=0.3-2:shear=10:translate=0.2") + pick(":fill=114", ":fill=114", "")
		}
		spec := strings.Join([]string{
			between(), pick("letterbox=96x80", "letterbox=90:bicubic", "scale-jitter=90:scale=0.8-2"), between(), warp(), between(), pick("", warp()),
		}, ",")
		file := asJPEG(t, ramps(rapid.IntRange(80, 700).Draw(t, "width"), rapid.IntRange(80, 500).Draw(t, "height")))
		job := transform.Job{Encoded: [][]byte{file}, Seed: rapid.Uint64().Draw(t, "seed")}
		merged := run(compile(t, spec, transform.Options{}), job)
		require.NoError(t, merged.Err)
		var separate transform.Pipeline
		for _, step := range parse(t, spec) {
			separate = append(separate, hidden{step})
		}
		plan, err := transform.Compile(separate, transform.Options{})
		require.NoError(t, err)
		single := run(plan, job)
		require.Equal(t, single.Out.Shape, merged.Out.Shape, spec)

		// Edges are sharper when merged. Away from them, the blue says whether a pixel is image or fill.
		const margin = 6
		want, got, width := single.Out.Uint8, merged.Out.Uint8, single.Size.X
		for y := margin; y < single.Size.Y-margin; y += 2 {
			for x := margin; x < width-margin; x += 2 {
				at, even := 3*(y*width+x), true
				for i := range (2*margin + 1) * (2*margin + 1) {
					near := at + 3*((i/(2*margin+1)-margin)*width+i%(2*margin+1)-margin)
					even = even && math.Abs(float64(want[near+2])-float64(want[at+2])) < 8
				}
				if even && !slices.EqualFunc(want[at:at+3], got[at:at+3], func(a, b uint8) bool { return max(a, b)-min(a, b) < 9 }) {
					t.Fatalf("%s gives %v at %d, %d, in place of %v", spec, got[at:at+3], x, y, want[at:at+3])
				}
			}
		}
	})
}

// hidden makes a built-in step look like a user's own, which is never merged.
type hidden struct{ transform.Step }

func TestAMergedWarpDoesNotAlias(t *testing.T) {
	stripes := image.NewGray(image.Rect(0, 0, 900, 900))
	for i := range stripes.Pix {
		stripes.Pix[i] = uint8(i % 2 * 254)
	}
	for _, degrees := range []int{0, 30} {
		spec := fmt.Sprintf("gray,letterbox=200,random-affine=degrees=%[1]d-%[1]d:scale=0.6-0.6", degrees)
		row := run(compile(t, spec, transform.Options{}), jobOf(asPNG(t, stripes))).Out.Uint8[100*200+70:][:60]
		require.InDeltaSlice(t, []uint8{127, 127}, []uint8{slices.Min(row), slices.Max(row)}, 3, spec)
	}
}

func TestLetterboxCentresTheImage(t *testing.T) {
	black := jobOf(asPNG(t, image.NewGray(image.Rect(0, 0, 40, 10))))
	black.Boxes = []transform.Box{{Width: 1, Height: 1}}
	got := run(compile(t, "gray,letterbox=4", transform.Options{Boxes: true}), black)
	require.Equal(t, slices.Concat(slices.Repeat([]uint8{114}, 4), make([]uint8, 4), slices.Repeat([]uint8{114}, 8)), got.Out.Uint8)
	require.Equal(t, []transform.Box{{Y: 0.25, Width: 1, Height: 0.25}}, got.Boxes)
}
