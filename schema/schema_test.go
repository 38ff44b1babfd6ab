package schema_test

import (
	"bytes"
	"image/color"
	"image/png"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/schema"
)

type features = fixture.Features

func parse(t *testing.T, payload []byte) *proto.View {
	view := new(proto.View)
	require.NoError(t, view.Parse(payload))
	return view
}

func read(t *testing.T, options schema.Options, f features) (names schema.Schema, sample schema.Sample, err error) {
	view := parse(t, f.Example())
	if names, err = options.Detect(view); err == nil {
		err = names.Read(view, &sample)
	}
	return names, sample, err
}

func detection(image []byte, width, height int) features {
	return features{
		"image/encoded": image, "image/filename": "a.jpg", "image/width": width, "image/height": height,
		"image/object/bbox/xmin": []float32{0.125}, "image/object/bbox/xmax": []float32{0.5},
		"image/object/bbox/ymin": []float32{0.25}, "image/object/bbox/ymax": []float32{1},
		"image/object/class/label": 1, "image/object/class/text": "cat",
	}
}

func TestConventions(t *testing.T) {
	image, box := fixture.PNG(4, 4, 1), []float32{0.125, 0.25, 0.375, 0.75}
	for name, c := range map[string]struct {
		features features
		want     schema.Convention
		text     string
		class    int64
		key      string
		boxes    []float32
	}{
		"old captcha_trainer": {features: features{"image": image, "label": "ab"}, text: "ab"},
		"new captcha_trainer": {features: features{"input": image, "label": "ab"}, want: schema.CaptchaTrainer, text: "ab"},
		"TFDS classes":        {features: features{"image": image, "label": 3, "file_name": "x"}, class: 3, key: "x"},
		"TFDS objects":        {features: features{"image": image, "objects/bbox": []float32{0.25, 0.125, 1, 0.5}}, want: schema.TFDS, boxes: box},
		"TFDS box":            {features: features{"image": image, "bbox": []float32{0.25, 0.125, 1, 0.5}}, want: schema.TFDS, boxes: box},
		"a box in pixels":     {features: features{"image": image, "bbox": []float32{1, 1, 3, 3}}},
		"ImageNet":            {features: features{"image/encoded": image, "image/class/label": 1000}, want: schema.ImageNet, class: 1000},
		"FSNS":                {features: features{"image/encoded": image, "image/text": "Rue"}, want: schema.FSNS, text: "Rue"},
		"detection":           {features: detection(image, 4, 4), want: schema.ObjectDetection, key: "a.jpg", boxes: box},
		"the only image":      {features: features{"image_raw": image, "label": 2}, class: 2},
	} {
		names, sample, err := read(t, schema.Options{}, c.features)
		require.NoError(t, err, name)
		require.Equal(t, []any{c.want, [][]byte{image}, c.text, c.class, c.key, c.boxes},
			[]any{names.Convention, sample.Images, string(sample.Text), sample.Class, string(sample.Key), sample.Boxes}, name)
	}
}

func TestOptionsNameFeaturesAndShiftClasses(t *testing.T) {
	left, right := fixture.PNG(4, 4, 1), fixture.PNG(4, 4, 2)
	pair := features{"left": left, "right": right, "y": 1, "label": []float32{0.5}}
	_, _, err := read(t, schema.Options{}, pair)
	require.ErrorIs(t, err, schema.ErrNoImage)
	_, _, err = read(t, schema.Options{Image: "rihgt"}, pair)
	require.ErrorAs(t, err, new(*problem.OptionError))
	require.ErrorContains(t, err, "among label, left, right, y")

	names, sample, err := read(t, schema.Options{Image: "right", Label: "y", ClassOffset: -1}, pair)
	require.NoError(t, err)
	require.Equal(t, []any{right, int64(0)}, []any{sample.Images[0], sample.Class})
	require.Equal(t, []string{"cat"}, names.ShiftNames([]string{"background", "cat"}))
	_, _, err = read(t, schema.Options{Image: "right", Label: "y", ClassOffset: -2}, pair)
	require.ErrorContains(t, err, "the class 1, which an offset of -2 makes negative")
	_, sample, err = read(t, schema.Options{Image: "right", Label: schema.None}, pair)
	require.NoError(t, err)
	require.Equal(t, schema.NoLabel, sample.LabelKind)
}

func TestUnevenBoxesAreRefused(t *testing.T) {
	for name, values := range map[string]any{"image/object/bbox/ymax": []float32{1, 1}, "image/object/class/label": []int64{1, 2}} {
		f := detection(fixture.PNG(4, 4, 1), 4, 4)
		f[name] = values
		_, _, err := read(t, schema.Options{}, f)
		require.ErrorContains(t, err, name)
	}
}

func TestRecordedSizeDecidesTheFrame(t *testing.T) {
	asGiven, turned := []float32{0.125, 0.25, 0.375, 0.75}, []float32{0, 0.125, 0.75, 0.375}
	for name, c := range map[string]struct {
		orientation, width, height int
		want                       []float32
		doubt                      string
	}{
		"no rotation":  {1, 1, 1, asGiven, ""},
		"stored size":  {6, 16, 8, turned, ""},
		"upright size": {6, 8, 16, asGiven, ""},
		"another size": {6, 5, 5, turned, "neither way"},
		"a half turn":  {3, 16, 8, []float32{0.5, 0, 0.375, 0.75}, "either way"},
	} {
		_, sample, err := read(t, schema.Options{}, detection(fixture.Oriented(fixture.JPEG(16, 8, 1), c.orientation), c.width, c.height))
		require.NoError(t, err, name)
		require.Equal(t, c.want, sample.Boxes, name)
		if c.doubt == "" {
			require.NoError(t, sample.CheckFrame(), name)
		} else {
			require.ErrorContains(t, sample.CheckFrame(), "fit it "+c.doubt, name)
		}
	}
}

func TestWrittenConventionsReadBackInEveryOrientation(t *testing.T) {
	for _, convention := range []schema.Convention{schema.Own, schema.ImageNet, schema.TFDS} {
		for orientation := 1; orientation <= 8; orientation++ {
			want := schema.Sample{
				Key: []byte("k"), Images: [][]byte{fixture.Oriented(fixture.JPEG(16, 8, 1), orientation)},
				Boxes: []float32{0.125, 0.25, 0.375, 0.5}, LabelKind: schema.Class, Class: 2,
			}
			var builder proto.Builder
			convention.Schema().Write(&builder, &want)
			view, got := parse(t, builder.Append(nil)), schema.Sample{}
			names, err := schema.Detect(view)
			require.NoError(t, err)
			require.NoError(t, names.Read(view, &got))
			require.Equal(t, []any{convention, want.Key, want.Boxes, want.Class}, []any{names.Convention, got.Key, got.Boxes, got.Class})
		}
	}
}

func TestRawPixels(t *testing.T) {
	pixels, planes := []byte{255, 0, 51, 0, 102, 255}, []byte{255, 0, 0, 102, 51, 255}
	for spec, f := range map[string]features{
		"2x1":       {"image": pixels},
		"2x1:chw":   {"image": []int64{255, 0, 0, 102, 51, 255}},
		"w,h":       {"image": []float32{1, 0, 0.2, 0, 0.4, 1}, "w": 2, "h": 1},
		"shape":     {"image": pixels, "shape": []int64{1, 2, 3}},
		"shape:chw": {"image": planes, "shape": []int64{3, 1, 2}},
	} {
		raw, err := schema.ParseRaw(spec)
		require.NoError(t, err)
		names, sample, err := read(t, schema.Options{Raw: raw}, f)
		require.NoError(t, err, spec)
		picture, err := png.Decode(bytes.NewReader(sample.Images[0]))
		require.NoError(t, err, spec)
		require.Equal(t, []color.Color{color.RGBA{255, 0, 51, 255}, color.RGBA{0, 102, 255, 255}}, []color.Color{picture.At(0, 0), picture.At(1, 0)}, spec)

		view := parse(t, f.Example())
		require.Zero(t, testing.AllocsPerRun(5, func() { err = names.Read(view, &sample) }), spec)
	}
}

func TestRawPixelsSpanSeveralBlocks(t *testing.T) {
	_, sample, err := read(t, schema.Options{Raw: schema.Raw{Width: 400, Height: 400}}, features{"image": slices.Repeat([]byte{7}, 400*400)})
	require.NoError(t, err)
	picture, err := png.Decode(bytes.NewReader(sample.Images[0]))
	require.NoError(t, err)
	require.Equal(t, color.Gray{7}, picture.At(399, 399))
}

func TestBadRawPixels(t *testing.T) {
	for message, f := range map[string]features{
		"not 1 to 4 channels of 2x2": {"image": []byte{1, 2, 3}, "shape": []int64{2, 2}},
		"of 4294967296x4294967296":   {"image": []byte{1}, "shape": []int64{1 << 32, 1 << 32}},
		"write shape:chw":            {"image": make([]byte, 75), "shape": []int64{3, 5, 5}},
		"float pixels run from 0":    {"image": []float32{200}, "shape": []int64{1, 1}},
		"not the shape of an image":  {"image": []byte{1}},
	} {
		_, _, err := read(t, schema.Options{Raw: schema.Raw{ShapeFeature: "shape"}}, f)
		require.ErrorContains(t, err, message)
	}
	for _, spec := range []string{"", "0x4", "28x28x3", "x"} {
		_, err := schema.ParseRaw(spec)
		require.Error(t, err, spec)
	}
}
