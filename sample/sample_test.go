package sample_test

import (
	"bytes"
	"image"
	"image/png"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
)

func words(texts ...string) (list [][]byte) {
	for _, text := range texts {
		list = append(list, []byte(text))
	}
	return list
}

func pngOf(t *testing.T, picture image.Image) []byte {
	var file bytes.Buffer
	require.NoError(t, png.Encode(&file, picture))
	return file.Bytes()
}

func grayPNG(t *testing.T, width int, values ...uint8) []byte {
	return pngOf(t, &image.Gray{Pix: values, Stride: width, Rect: image.Rect(0, 0, width, len(values)/width)})
}

func TestNewImageKeepsSixteenBits(t *testing.T) {
	deep := &image.Gray16{Pix: []uint8{1, 2, 3, 4}, Stride: 4, Rect: image.Rect(0, 0, 2, 1)}
	stored, err := png.Decode(bytes.NewReader(sample.NewImage(deep).Files[0]))
	require.NoError(t, err)
	require.Equal(t, deep, stored)
}

func TestObjectsCannotTakeTheNameOfABatchArray(t *testing.T) {
	require.ErrorContains(t, sample.Spec{{Name: "images", Kind: "objects"}}.Validate(), "cannot be named")
}

// everyKind returns a sound sample of 4x2 pixels with a field of each kind.
func everyKind(t *testing.T) (sample.Spec, *sample.Sample) {
	spec := sample.Spec{
		{Name: "image", Kind: "image"},
		{Name: sample.Label, Kind: "text", Charset: []string{"a", "b"}},
		{Name: "boxes", Kind: "objects", Classes: []string{"cat", "dog"}, Columns: sample.Spec{{Name: "centre", Kind: "floats", Count: 2}}},
		{Name: "segmentation", Kind: "mask"},
		{Name: "camera", Kind: "class", Optional: true},
		{Name: "tags", Kind: "classes", Classes: []string{"x", "y"}},
		{Name: "captions", Kind: "texts"},
		{Name: "year", Kind: "ints", Count: 1},
		{Name: "place", Kind: "floats", Count: 2},
		{Name: "boxes/raw", Kind: "bytes"},
	}
	require.NoError(t, spec.Validate())
	return spec, sample.New("k",
		&sample.Image{Files: [][]byte{fixture.PNG(4, 2, 1)}},
		&sample.Text{Value: []byte("ba")},
		&sample.Objects{
			Boxes:   []sample.Box{{Width: 0.25, Height: 1}, {X: 0.5, Y: 0.5, Width: 0.5, Height: 0.5}},
			Classes: sample.Classes{IDs: []int64{0, 1}},
			Columns: []sample.Value{&sample.Floats{Values: []float32{1, 2, 3, 4}}},
		},
		&sample.Mask{File: grayPNG(t, 4, 1, 2, 3, 4, 5, 6, 7, 8)},
		&sample.Class{ID: -1},
		&sample.Classes{IDs: []int64{1, 0}},
		&sample.Texts{Values: words("one", "")},
		&sample.Ints{Values: []int64{1999}},
		&sample.Floats{Values: []float32{0.5, 2}},
		&sample.Bytes{Values: words("\xff")},
	)
}

func store(t *testing.T, spec sample.Spec, s *sample.Sample) []byte {
	var example proto.Builder
	for i, value := range s.Values {
		require.NoError(t, value.Store(&spec[i], &example))
	}
	return example.Append(nil)
}

func load(t *testing.T, spec sample.Spec, payload []byte) *sample.Sample {
	view, s := new(proto.View), new(sample.Sample)
	require.NoError(t, view.Parse(payload))
	spec.Fit(s)
	for i, value := range s.Values {
		require.NoError(t, value.Load(&spec[i], view))
	}
	return s
}

// batch collates each sample in a part of its own.
func batch(t *testing.T, spec sample.Spec, size image.Point, samples ...*sample.Sample) map[string]*sample.Array {
	parts := []*sample.Collator{{}}
	parts[0].Reset(spec)
	for _, s := range samples {
		part := new(sample.Collator)
		part.Reset(spec)
		part.Size = size
		require.NoError(t, part.Add(s))
		parts = append(parts, part)
	}
	arrays := map[string]*sample.Array{}
	for _, array := range sample.Join(nil, parts, func(size int) []byte { return bytes.Repeat([]byte{0xaa}, size+8)[:size] }) {
		arrays[array.Name] = &array
	}
	return arrays
}

func TestEveryKindIsStoredAndCollated(t *testing.T) {
	spec, s := everyKind(t)
	payload := store(t, spec, s)
	loaded := load(t, spec, payload)
	require.Equal(t, payload, store(t, spec, loaded))
	require.NoError(t, new(sample.Checker).Check(spec, loaded))

	arrays := batch(t, spec, image.Pt(4, 2), loaded, loaded)
	require.Equal(t, words("ba", "ba"), arrays["texts"].Strings)
	require.Equal(t, []int32{1, 0, 1, 0}, sample.Elements[int32](arrays["values"]))
	require.Equal(t, []float32{0, 0, 1, 2, 2, 1, 4, 2}, sample.Elements[float32](arrays["boxes"])[8:])
	require.Equal(t, []int64{0, 2, 4}, sample.Elements[int64](arrays["box_offsets"]))
	require.Equal(t, []int64{0, 1, 0, 1}, sample.Elements[int64](arrays["box_classes"]))
	require.Equal(t, []uint8{1, 2, 3, 4, 5, 6, 7, 8}, arrays["segmentation"].Data[8:])
	require.Equal(t, []int64{-1, -1}, sample.Elements[int64](arrays["camera"]))
	require.Equal(t, []int64{0, 2, 4}, sample.Elements[int64](arrays["tags;offsets"]))
	require.Equal(t, words("one", "", "one", ""), arrays["captions"].Strings)
	require.Equal(t, [][]int{{2}, {2, 2}}, [][]int{arrays["year"].Shape, arrays["place"].Shape})
	require.Equal(t, words("\xff", "\xff"), arrays["boxes%2Fraw"].Strings)

	empty := batch(t, spec, image.Point{})
	require.Len(t, empty, len(arrays))
	require.Equal(t, []int{0, 4}, empty["boxes"].Shape)
}

func TestCheckNamesEachFault(t *testing.T) {
	objects := sample.First[*sample.Objects]
	for message, spoil := range map[string]func(*sample.Sample){
		"9 values for 10 fields":       func(s *sample.Sample) { s.Values = s.Values[1:] },
		"the kind text, and was given": func(s *sample.Sample) { s.Values[1] = &sample.Class{} },
		"not an image":                 func(s *sample.Sample) { s.Values[0] = &sample.Image{Files: words("text")} },
		"slice 1: it has 2x2 pixels": func(s *sample.Sample) {
			s.Values[0] = &sample.Image{Files: [][]byte{fixture.PNG(4, 2, 1), fixture.PNG(2, 2, 1)}}
		},
		"its 7 bytes are not 2 rows": func(s *sample.Sample) {
			s.Values[0] = &sample.Image{Pixels: []sample.Pixels{{Width: 4, Height: 2, Channels: 1, Stride: 4, Uint8: make([]byte, 7)}}}
		},
		"'c' (U+0063) is not in":         func(s *sample.Sample) { s.Values[1] = &sample.Text{Value: []byte("c")} },
		"not a finite number":            func(s *sample.Sample) { objects(s).Boxes[1].X = float32(math.NaN()) },
		"corners swapped":                func(s *sample.Sample) { objects(s).Boxes[1].Width = -0.25 },
		"has no area":                    func(s *sample.Sample) { objects(s).Boxes[1].Height = 0 },
		"reaches outside":                func(s *sample.Sample) { objects(s).Boxes[1] = sample.Box{X: 1, Y: 1, Width: 2, Height: 1} },
		"slice that is blank or missing": func(s *sample.Sample) { objects(s).Boxes[1].Slice = 1 },
		"1 classes for 2 boxes":          func(s *sample.Sample) { objects(s).Classes.IDs = []int64{0} },
		"a box: its class is 2":          func(s *sample.Sample) { objects(s).Classes.IDs[0] = 2 },
		`column "centre" has 2 values`:   func(s *sample.Sample) { objects(s).Columns[0] = &sample.Floats{Values: []float32{1, 2}} },
		"the mask has 2x1 pixels":        func(s *sample.Sample) { s.Values[3] = &sample.Mask{File: grayPNG(t, 2, 1, 2)} },
		"colours in place of ids": func(s *sample.Sample) {
			s.Values[3] = &sample.Mask{File: pngOf(t, image.NewRGBA(image.Rect(0, 0, 4, 2)))}
		},
		"16 bits, and its field has 8": func(s *sample.Sample) {
			s.Values[3] = &sample.Mask{File: pngOf(t, image.NewGray16(image.Rect(0, 0, 4, 2)))}
		},
		`"camera": its class is -2`:       func(s *sample.Sample) { s.Values[4] = &sample.Class{ID: -2} },
		`"captions": its text is not val`: func(s *sample.Sample) { s.Values[6] = &sample.Texts{Values: words("\xff")} },
		`"place": it has 1 value, not 2`:  func(s *sample.Sample) { s.Values[8] = &sample.Floats{Values: []float32{1}} },
	} {
		spec, s := everyKind(t)
		spoil(s)
		require.ErrorContains(t, new(sample.Checker).Check(spec, s), message)
	}
}

func TestOvershootIsCut(t *testing.T) {
	box := sample.Box{X: -0.0078125, Y: 0.5, Width: 0.5, Height: 0.5078125}
	require.NoError(t, box.Check())
	require.Equal(t, sample.Box{Y: 0.5, Width: 0.4921875, Height: 0.5}, box)
}

func TestBadSpecs(t *testing.T) {
	for message, spec := range map[string]sample.Spec{
		"needs a name":           {{Kind: "ints"}},
		`"key" is taken`:         {{Name: "key", Kind: "text"}},
		`"a" is taken`:           {{Name: "a", Kind: "ints"}, {Name: "b", Kind: "objects", Columns: sample.Spec{{Name: "a", Kind: "ints"}}}},
		`"box_classes" is taken`: {{Name: "boxes", Kind: "objects"}, {Name: "box_classes", Kind: "ints"}},
		`the kind "picture"`:     {{Name: "a", Kind: "picture"}},
		"cannot have the column": {{Name: "a", Kind: "objects", Columns: sample.Spec{{Name: "b", Kind: "image"}}}},
	} {
		require.ErrorContains(t, spec.Validate(), message)
		require.Equal(t, problem.Usage, problem.KindOf(spec.Validate()))
	}
}

func shift(x float64, from, to image.Point) sample.Map {
	return sample.Map{X: [3]float64{1, 0, x}, Y: [3]float64{0, 1, 0}, From: from, To: to}
}

func TestWhatLeavesTheWindowStaysGone(t *testing.T) {
	spec, s := everyKind(t)
	whole, part := image.Pt(4, 2), image.Pt(2, 2)
	for _, m := range []sample.Map{shift(-1, whole, part), shift(1, part, whole)} { // Crop, and then pad.
		for _, value := range s.Values {
			if mover, ok := value.(sample.Mover); ok {
				mover.Move(m)
			}
		}
	}
	s = load(t, spec, store(t, spec, s))
	require.NoError(t, new(sample.Checker).Check(spec, s))
	arrays := batch(t, spec, whole, s)
	require.Equal(t, []float32{2, 1, 3, 2}, sample.Elements[float32](arrays["boxes"]))
	require.Equal(t, []int64{1}, sample.Elements[int64](arrays["box_classes"]))
	require.Equal(t, []float32{3, 4}, spec.Get(s, "centre").(*sample.Floats).Values)
	require.Equal(t, []uint8{255, 2, 3, 255, 255, 6, 7, 255}, arrays["segmentation"].Data)
}

func TestMapsComposeAndInvert(t *testing.T) {
	turn := sample.Map{X: [3]float64{0, 2, 1}, Y: [3]float64{-2, 0, 8}}
	x, y := turn.Then(shift(3, image.Point{}, image.Point{})).Point(1, 2)
	require.Equal(t, [2]float64{8, 6}, [2]float64{x, y})
	x, y = turn.Inverse().Point(5, 6)
	require.Equal(t, [2]float64{1, 2}, [2]float64{x, y})
}

func TestSmallerRowsArePadded(t *testing.T) {
	spec := sample.Spec{{Name: "segmentation", Kind: "mask", Wide: true}}
	masks := batch(t, spec, image.Point{}, sample.New("", &sample.Mask{File: grayPNG(t, 2, 1, 2)}), sample.New("", &sample.Mask{File: grayPNG(t, 1, 3, 4)}))["segmentation"]
	require.Equal(t, []int{2, 2, 2}, masks.Shape)
	require.Equal(t, []uint16{1, 2, 255, 255, 3, 255, 4, 255}, sample.Elements[uint16](masks))
}

func TestAFailedSampleLeavesNothingInTheBatch(t *testing.T) {
	spec, good := everyKind(t)
	_, bad := everyKind(t)
	bad.Values[3] = &sample.Mask{File: []byte("text")}
	var part sample.Collator
	part.Reset(spec)
	require.Error(t, part.Add(bad))
	require.NoError(t, part.Add(good))
	arrays := sample.Join(nil, []*sample.Collator{&part}, func(size int) []byte { return make([]byte, size) })
	want := batch(t, spec, image.Point{}, good)
	for _, array := range arrays {
		require.Equal(t, want[array.Name], &array)
	}
}

func TestLoadingAndCollatingDoNotAllocate(t *testing.T) {
	spec, s := everyKind(t)
	var view proto.View
	var checker sample.Checker
	var part sample.Collator
	require.NoError(t, view.Parse(store(t, spec, s)))
	require.Zero(t, testing.AllocsPerRun(5, func() {
		part.Reset(spec)
		for i, value := range s.Values {
			_ = value.Load(&spec[i], &view)
		}
		if checker.Check(spec, s) != nil || part.Add(s) != nil {
			t.Fail()
		}
	}))
}
