package sample_test

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
)

var annotatedSpec = sample.Spec{
	{Name: "image", Kind: "image"},
	{
		Name: sample.Boxes, Kind: "objects", Classes: []string{"", "cat", "", "dog"}, Ignorable: true, Outlines: true,
		Keypoints: []string{"nose", "LEye", "REye"}, Columns: sample.Spec{{Name: sample.BoxIDs, Kind: "ints"}},
	},
	{Name: sample.Segmentation, Kind: "mask", Classes: []string{"none", "cat", "", "dog"}},
}

// annotated is 4 by 2 pixels. A cat fills the upper left pixel, and a crowd of dogs the right half.
func annotated(t *testing.T) (*sample.Sample, *sample.Objects, *sample.Mask) {
	objects := &sample.Objects{
		Boxes: []sample.Box{{Width: 0.25, Height: 0.5}, {X: 0.5, Width: 0.5, Height: 1}}, Classes: sample.Classes{IDs: []int64{1, 3}}, Ignored: []bool{false, true},
		Outlines:  []sample.Outline{{Polygons: [][]float64{{0, 0, 1, 0, 1, 1, 0, 1}}}, {Runs: []uint32{4, 4}}},
		Keypoints: []sample.Keypoint{{}, {}, {}, {0.875, 0.5, sample.Visible}, {0.625, 0.25, sample.Hidden}, {}},
		Columns:   []sample.Value{&sample.Ints{Values: []int64{70, 71}}},
	}
	mask := &sample.Mask{File: grayPNG(t, 4, 1, 0, 3, 3, 0, 0, 3, 3)}
	return sample.New("k", &sample.Image{Files: [][]byte{fixture.JPEG(4, 2, 0)}}, objects, mask), objects, mask
}

func checkAndMove(t *testing.T, spec sample.Spec, s *sample.Sample, moves ...sample.Map) {
	require.NoError(t, new(sample.Checker).Check(spec, s))
	for _, value := range s.Values[1:] {
		for _, m := range moves {
			value.(sample.Mover).Move(m)
		}
	}
}

func TestAllPartsOfAnObjectMoveTogether(t *testing.T) {
	s, objects, _ := annotated(t)
	size := image.Pt(3, 2)
	checkAndMove(t, annotatedSpec, s, shift(-1, image.Pt(4, 2), image.Pt(2, 2)), sample.Map{X: [3]float64{-1, 0, 2}, Y: [3]float64{0, 1}, From: image.Pt(2, 2), To: size})
	assert.InDelta(t, 0.5, objects.Visible(0), 1e-6)
	direct := batch(t, annotatedSpec, size, s)
	var stored proto.View
	require.NoError(t, stored.Parse(store(t, annotatedSpec, s)))
	for i, value := range s.Values[1:] {
		require.NoError(t, value.Load(&annotatedSpec[1+i], &stored))
	}
	for _, arrays := range []map[string]*sample.Array{direct, batch(t, annotatedSpec, size, s)} {
		assert.InDeltaSlice(t, []float32{0, 0, 1, 2}, sample.Elements[float32](arrays["boxes"]), 1e-6)
		assert.InDeltaSlice(t, []float32{0, 0, 0, 0, 0, 0, 0.5, 0.5, 1}, sample.Elements[float32](arrays["keypoints"]), 1e-6)
		assert.Equal(t, []int64{71}, sample.Elements[int64](arrays["box_ids"]))
		assert.Equal(t, []bool{true}, sample.Elements[bool](arrays["box_ignored"]))
		assert.Equal(t, words("dog"), arrays["box_names"].Strings)
		assert.Equal(t, []uint8{1, 0, 0, 1, 0, 0}, arrays["instance_masks"].Data)
		assert.Equal(t, []uint8{3, 0, 255, 3, 0, 255}, arrays["segmentation"].Data)
	}
}

func TestMergedSamplesKeepTheirOwnMoves(t *testing.T) {
	left, _, _ := annotated(t)
	right, _, _ := annotated(t)
	whole, quarter := image.Pt(4, 2), image.Pt(1, 2)
	checkAndMove(t, annotatedSpec, left, shift(-3, whole, quarter), shift(0, quarter, whole))
	checkAndMove(t, annotatedSpec, right, shift(0, whole, quarter), shift(2, quarter, whole))
	for i, value := range left.Values[1:] {
		value.(sample.Merger).Merge(right.Values[1+i])
		value.(sample.Merger).Move(shift(1, whole, whole))
	}
	arrays := batch(t, annotatedSpec, whole, left)
	assert.Equal(t, []int64{71, 70}, sample.Elements[int64](arrays["box_ids"]))
	assert.Equal(t, []uint8{0, 1, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0}, arrays["instance_masks"].Data)
	assert.Equal(t, []uint8{255, 3, 255, 1, 255, 3, 255, 0}, arrays["segmentation"].Data)
}

func TestAnnotationsOnTheStoredImageTurnWithIt(t *testing.T) {
	s, objects, _ := annotated(t)
	s.Values[0], objects.BeforeEXIF = &sample.Image{Files: [][]byte{fixture.Oriented(fixture.JPEG(4, 2, 0), 6)}}, true // A quarter turn clockwise.
	checkAndMove(t, annotatedSpec, s)
	arrays := batch(t, annotatedSpec, image.Pt(2, 4), s)
	assert.Equal(t, []float32{1, 0, 2, 1, 0, 2, 2, 4}, sample.Elements[float32](arrays["boxes"]))
	assert.Equal(t, []float32{1, 3.5, 2, 1.5, 2.5, 1}, sample.Elements[float32](arrays["keypoints"])[9:15])
	assert.Equal(t, []uint8{0, 1, 0, 0, 0, 0, 0, 0}, arrays["instance_masks"].Data[:8])
	assert.Equal(t, []uint8{0, 1, 0, 0, 3, 3, 3, 3}, arrays["segmentation"].Data)
}

func TestBadAnnotationsAreNamed(t *testing.T) {
	red := image.NewRGBA(image.Rect(0, 0, 4, 2))
	red.Set(0, 0, color.RGBA{R: 200, A: 255})
	for want, spoil := range map[string]func(*sample.Objects, *sample.Mask){
		"box 1 has the class 2, which the data set does not use": func(o *sample.Objects, _ *sample.Mask) { o.Classes.IDs[1] = 2 },
		`the keypoint "nose" of box 1 (x 7, y 0.5) lies outside`: func(o *sample.Objects, _ *sample.Mask) { o.Keypoints[3].X = 7 },
		"5 keypoints, and needs 3 for each":                      func(o *sample.Objects, _ *sample.Mask) { o.Keypoints = o.Keypoints[:5] },
		"1 outlines for 2 boxes":                                 func(o *sample.Objects, _ *sample.Mask) { o.Outlines = o.Outlines[:1] },
		"outline of box 1: its runs cover 9 pixels":              func(o *sample.Objects, _ *sample.Mask) { o.Outlines[1].Runs[0]++ },
		"outline of box 1: it has 2x4 pixels":                    func(o *sample.Objects, _ *sample.Mask) { o.Outlines[1].Size = image.Pt(2, 4) },
		"the id 9 at x 1, y 1":                                   func(_ *sample.Objects, m *sample.Mask) { m.File = grayPNG(t, 4, 255, 0, 0, 0, 0, 9, 0, 0) },
		"the colour 200, 0, 0, which is not in the table":        func(_ *sample.Objects, m *sample.Mask) { m.File, m.Colors = pngOf(t, red), map[uint32]uint16{0: 0} },
	} {
		s, objects, mask := annotated(t)
		spoil(objects, mask)
		assert.ErrorContains(t, new(sample.Checker).Check(annotatedSpec, s), want)
	}
}

func TestObjectsShareAMaskFileAndColoursAreStoredAsIDs(t *testing.T) {
	s, objects, mask := annotated(t)
	colors := image.NewRGBA(image.Rect(0, 0, 4, 2))
	colors.Set(1, 0, color.RGBA{R: 200, B: 1, A: 255})
	objects.Outlines = []sample.Outline{{File: mask.File, ID: 3}, {File: mask.File}}
	mask.File, mask.Colors = pngOf(t, colors), map[uint32]uint16{0: 255, 0xc80001: 3}
	checkAndMove(t, annotatedSpec, s)
	arrays := batch(t, annotatedSpec, image.Pt(4, 2), load(t, annotatedSpec, store(t, annotatedSpec, s)))
	assert.Equal(t, []uint8{0, 0, 1, 1, 0, 0, 1, 1, 1, 0, 1, 1, 0, 0, 1, 1}, arrays["instance_masks"].Data)
	assert.Equal(t, []uint8{255, 3, 255, 255, 255, 255, 255, 255}, arrays["segmentation"].Data)
}

func TestATargetStaysAMultipleOfItsImage(t *testing.T) {
	depth := image.NewGray16(image.Rect(0, 0, 4, 2))
	depth.SetGray16(3, 1, color.Gray16{Y: 60000})
	target := &sample.Target{Mask: sample.Mask{File: pngOf(t, depth)}}
	field, err := sample.TargetField(sample.TargetImage, target.File)
	require.NoError(t, err)
	spec, s := sample.Spec{annotatedSpec[0], field}, sample.New("k", &sample.Image{Files: [][]byte{fixture.PNG(2, 1, 0)}}, target)
	checkAndMove(t, spec, s, shift(-1, image.Pt(2, 1), image.Pt(3, 1)))
	array := batch(t, spec, image.Pt(3, 1), s)["target"]
	assert.Equal(t, []any{[]int{1, 2, 6}, []uint16{7: 60000, 11: 0}}, []any{array.Shape, sample.Elements[uint16](array)})

	for want, file := range map[string][]byte{"has 3x1 pixels": grayPNG(t, 3, 1, 2, 3), "has 8 bits, and its field has 16": grayPNG(t, 2, 1, 2), "has colours": fixture.PNG(2, 1, 0)} {
		target.Reset(file)
		assert.ErrorContains(t, new(sample.Checker).Check(spec, s), want)
	}
	target.Reset(pngOf(t, depth))
	assert.ErrorContains(t, (&sample.Checker{MaxPixels: 2, SkipPixels: true}).Check(spec, s), "over the limit of 2")
}

// Each pixel is followed back through the moves one at a time, which is slow and plain.
func TestMasksAndOutlinesShowWhatLiesUnderEachCentre(t *testing.T) {
	spec := sample.Spec{annotatedSpec[0], {Name: sample.Boxes, Kind: "objects", Outlines: true}, {Name: sample.Segmentation, Kind: "mask"}}
	random := rand.New(rand.NewPCG(3, 4))
	for round := range 300 {
		start := image.Pt(1+random.IntN(90), 1+random.IntN(30))
		ids, size := make([]uint8, start.X*start.Y), start
		for i := 1; i < len(ids); i++ {
			if ids[i] = ids[i-1]; random.IntN(25) == 0 {
				ids[i] = uint8(random.IntN(3))
			}
		}
		var moves []sample.Map
		for range 1 + random.IntN(3) {
			sin, cos := math.Sincos([]float64{0, 0, math.Pi, 7 * random.Float64()}[random.IntN(4)])
			sin, scale := math.Round(sin*1e9)/1e9, 0.5+2*random.Float64()
			m := sample.Map{X: [3]float64{scale * cos, -sin}, Y: [3]float64{sin, cos / scale}, From: size, To: image.Pt(1+random.IntN(90), 1+random.IntN(30))}
			x, y := m.Point(random.Float64()*float64(size.X), random.Float64()*float64(size.Y))
			m.X[2], m.Y[2] = float64(m.To.X)/2-x, float64(m.To.Y)/2-y
			moves, size = append(moves, m), m.To
		}
		want, wantInside := slices.Repeat([]uint8{255}, size.X*size.Y), make([]uint8, size.X*size.Y)
		for i := range want {
			x, y, seen := float64(i%size.X)+0.5, float64(i/size.X)+0.5, true
			for _, m := range slices.Backward(moves) {
				x, y = m.Inverse().Point(x, y)
				seen = seen && image.Pt(int(math.Floor(x)), int(math.Floor(y))).In(image.Rectangle{Max: m.From})
			}
			if seen {
				want[i] = ids[int(y)*start.X+int(x)]
				wantInside[i] = want[i] % 2
			}
		}
		file := grayPNG(t, start.X, ids...)
		objects := &sample.Objects{Boxes: []sample.Box{{Width: 1, Height: 1}}, Outlines: []sample.Outline{{File: file, ID: 1}}}
		s := sample.New("k", &sample.Image{Files: [][]byte{file}}, objects, &sample.Mask{File: file})
		checkAndMove(t, spec, s, moves...)
		for range 2 { // The second time, the outline's moves have been applied to its RLE.
			arrays := batch(t, spec, size, s)
			require.Equal(t, want, arrays["segmentation"].Data, round)
			if len(objects.Boxes) > 0 {
				require.Equal(t, wantInside, arrays["instance_masks"].Data, round)
			}
			store(t, spec, s)
		}
	}
}

func TestMovingAndCollatingAnnotationsDoNotAllocate(t *testing.T) {
	s, _, _ := annotated(t)
	checkAndMove(t, annotatedSpec, s)
	var stored proto.View
	require.NoError(t, stored.Parse(store(t, annotatedSpec, s)))
	checker, collator := sample.Checker{SkipPixels: true}, sample.Collator{}
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		collator.Reset(annotatedSpec)
		collator.Size = image.Pt(40, 2)
		for i, value := range s.Values {
			require.NoError(t, value.Load(&annotatedSpec[i], &stored))
		}
		require.NoError(t, checker.Check(annotatedSpec, s))
		for _, value := range s.Values[1:] {
			value.(sample.Mover).Move(shift(1, image.Pt(4, 2), collator.Size))
		}
		require.NoError(t, collator.Add(s))
	}))
}

// slide is a Bend that shifts to the right.
type slide float64

func (s slide) Forward(x, y float64) (float64, float64) { return x + float64(s), y }
func (s slide) Back(x, y float64) (float64, float64)    { return x - float64(s), y }

func TestABendFillsWhatItUncoversInAReusedMask(t *testing.T) {
	var mask sample.Mask
	var file bytes.Buffer
	require.NoError(t, png.Encode(&file, image.NewGray(image.Rect(0, 0, 3, 1))))
	field, size := sample.Field{Name: sample.Segmentation, Kind: "mask"}, image.Pt(3, 1)
	mask.Reset(file.Bytes())
	_, err := mask.Pixels(&field)
	require.NoError(t, err)
	mask.Move(sample.Map{From: size, To: size, Bend: slide(1)})
	ids, err := mask.Pixels(&field)
	require.NoError(t, err)
	assert.Equal(t, []uint8{255, 0, 0}, ids.Uint8)
}
