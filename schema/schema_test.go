package schema_test

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/schema"
)

type features = fixture.Features

func parse(t *testing.T, payload []byte) *proto.View {
	view := new(proto.View)
	require.NoError(t, view.Parse(payload))
	return view
}

// read maps one record, and checks it.
func read(t *testing.T, options schema.Options, d *schema.Description, f features) (m *schema.Mapping, s *sample.Sample, err error) {
	view, s := parse(t, f.Example()), new(sample.Sample)
	if m, err = options.Open(d, view); err != nil {
		return m, s, err
	} else if err = m.NeedImage(); err != nil {
		return m, s, err
	} else if err = m.Read(view, s); err != nil {
		return m, s, err
	}
	return m, s, new(sample.Checker).Check(m.Spec, s)
}

func boxesOf(s *sample.Sample) (numbers []float32) {
	if objects := sample.First[*sample.Objects](s); objects != nil {
		for _, b := range objects.Boxes {
			numbers = append(numbers, b.X, b.Y, b.Width, b.Height)
		}
	}
	return numbers
}

func labelOf(m *schema.Mapping, s *sample.Sample) any {
	switch label := m.Spec.Get(s, sample.Label).(type) {
	case *sample.Text:
		return string(label.Value)
	case *sample.Class:
		return int(label.ID)
	}
	return nil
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
		want     string
		label    any
		key      string
		boxes    []float32
	}{
		"old captcha_trainer": {features: features{"image": image, "label": "ab"}, label: "ab"},
		"new captcha_trainer": {features: features{"input": image, "label": "ab"}, want: "captcha-trainer", label: "ab"},
		"TFDS classes":        {features: features{"image": image, "label": 3, "file_name": "x"}, label: 3, key: "x"},
		"TFDS objects":        {features: features{"image": image, "objects/bbox": []float32{0.25, 0.125, 1, 0.5}}, want: "tfds", boxes: box},
		"TFDS box":            {features: features{"image": image, "bbox": []float32{0.25, 0.125, 1, 0.5}}, want: "tfds", boxes: box},
		"a box in pixels":     {features: features{"image": image, "bbox": []float32{1, 1, 3, 3}}},
		"ImageNet":            {features: features{"image/encoded": image, "image/class/label": 1000}, want: "imagenet", label: 1000},
		"FSNS":                {features: features{"image/encoded": image, "image/text": "Rue"}, want: "fsns", label: "Rue"},
		"detection":           {features: detection(image, 4, 4), want: "object-detection", key: "a.jpg", boxes: box},
		"the only image":      {features: features{"image_raw": image, "label": 2}, label: 2},
	} {
		m, s, err := read(t, schema.Options{}, nil, c.features)
		require.NoError(t, err, name)
		require.Equal(t, []any{c.want, [][]byte{image}, c.label, c.key, c.boxes},
			[]any{string(m.Convention()), sample.First[*sample.Image](s).Files, labelOf(m, s), string(s.Key), boxesOf(s)}, name)
	}
}

func TestOptionsNameFeaturesAndShiftClasses(t *testing.T) {
	left, right := fixture.PNG(4, 4, 1), fixture.PNG(4, 4, 2)
	pair := features{"left": left, "right": right, "y": 1, "label": []float32{0.5}}
	_, _, err := read(t, schema.Options{}, nil, pair)
	require.ErrorIs(t, err, schema.ErrNoImage)
	_, _, err = read(t, schema.Options{Image: "rihgt"}, nil, pair)
	require.Equal(t, problem.Usage, problem.KindOf(err))
	require.ErrorContains(t, err, "among label, left, right, y")
	_, _, err = read(t, schema.Options{Image: "right"}, nil, pair)
	require.ErrorContains(t, err, "a label is one text or one integer")

	named := &schema.Description{FeatureClasses: map[string][]string{"y": {"background", "cat"}}}
	m, s, err := read(t, schema.Options{Image: "right", Label: "y", ClassOffset: -1}, named, pair)
	require.NoError(t, err)
	require.Equal(t, []any{right, 0, []string{"cat"}}, []any{sample.First[*sample.Image](s).Files[0], labelOf(m, s), m.Spec[1].Classes})
	_, _, err = read(t, schema.Options{Image: "right", Label: "y", ClassOffset: -2}, nil, pair)
	require.ErrorContains(t, err, "the class 1, which an offset of -2 makes negative")
	m, _, err = read(t, schema.Options{Image: "right", Label: "-"}, nil, pair)
	require.NoError(t, err)
	require.Equal(t, schema.NoLabel, schema.KindOfLabel(m.Spec))
}

func TestBadBoxesAreRefused(t *testing.T) {
	for message, change := range map[string]features{
		"image/object/bbox/ymax":   {"image/object/bbox/ymax": []float32{1, 1}},
		"image/object/class/label": {"image/object/class/label": []int64{1, 2}},
		"corners swapped":          {"image/object/bbox/xmax": []float32{0}},
		"reaches outside":          {"image/object/bbox/xmax": []float32{3}},
	} {
		for _, orientation := range []int{1, 6} {
			f := detection(fixture.Oriented(fixture.JPEG(16, 8, 1), orientation), 16, 8)
			maps.Copy(f, change)
			_, _, err := read(t, schema.Options{}, nil, f)
			require.ErrorContains(t, err, message)
		}
	}
}

func TestRecordedSizeDecidesTheFrame(t *testing.T) {
	asGiven, turned := []float32{0.125, 0.25, 0.375, 0.75}, []float32{0, 0.125, 0.75, 0.375}
	for name, c := range map[string]struct {
		orientation, width, height int
		want                       []float32
		doubt, frame               string
	}{
		"no rotation":  {1, 1, 1, asGiven, "", ""},
		"stored size":  {6, 16, 8, turned, "", ""},
		"upright size": {6, 8, 16, asGiven, "", ""},
		"another size": {6, 5, 5, asGiven, "neither way", "upright"},
		"a half turn":  {3, 16, 8, []float32{0.5, 0, 0.375, 0.75}, "either way", "stored"},
	} {
		record := detection(fixture.Oriented(fixture.JPEG(16, 8, 1), c.orientation), c.width, c.height)
		_, s, err := read(t, schema.Options{BoxFrame: c.frame}, nil, record)
		require.NoError(t, err, name)
		require.Equal(t, c.want, boxesOf(s), name)
		if _, _, err := read(t, schema.Options{}, nil, record); c.doubt != "" {
			require.ErrorContains(t, err, "fit it "+c.doubt, name)
		}
	}
}

func TestWrittenConventionsReadBackInEveryOrientation(t *testing.T) {
	spec := sample.Spec{
		{Name: "image", Kind: "image"}, {Name: "label", Kind: "class", Classes: []string{"a", "b", "c"}},
		{Name: "boxes", Kind: "objects", Classes: []string{"x", "y"}}, {Name: "tags", Kind: "classes", Classes: []string{"t"}, Optional: true},
	}
	for _, convention := range []schema.Convention{schema.Own, schema.ImageNet, schema.TFDS} {
		writer, err := convention.For(spec)
		require.NoError(t, err)
		for orientation := 1; orientation <= 8; orientation++ {
			want := sample.New("k", &sample.Image{Files: [][]byte{fixture.Oriented(fixture.JPEG(16, 8, 1), orientation)}}, &sample.Class{ID: 2},
				&sample.Objects{Boxes: []sample.Box{{X: 0.125, Y: 0.25, Width: 0.375, Height: 0.5}}, Classes: sample.Classes{IDs: []int64{1}}}, &sample.Classes{})
			var builder proto.Builder
			require.NoError(t, writer.Write(&builder, want))
			view, described := parse(t, builder.Append(nil)), writer.Describe()
			released := described
			released.Fields = nil
			for _, d := range []*schema.Description{&described, &released} {
				m, err := schema.Options{}.Open(d, view)
				require.NoError(t, err)
				got := new(sample.Sample)
				require.NoError(t, m.Read(view, got))
				require.NoError(t, new(sample.Checker).Check(m.Spec, got))
				require.Equal(t, []any{convention, spec, want.Key, boxesOf(want), 2, []int64{1}},
					[]any{m.Convention(), m.Spec, got.Key, boxesOf(got), labelOf(m, got), sample.First[*sample.Objects](got).Classes.IDs})
			}
		}
	}
}

func TestBoxesThatTheFirstReleaseCroppedAwayAreLeftOut(t *testing.T) {
	record := features{"image": fixture.PNG(4, 4, 1), "boxes": []float32{1.5, 0, -0.5, 1, 0, 0, 1, 1}, "box_classes": []int64{7, 8}}
	d := &schema.Description{Features: map[string]string{"image": "bytes", "boxes": "float", "box_classes": "int64"}, Transform: "center-crop=4"}
	_, s, err := read(t, schema.Options{}, d, record)
	require.NoError(t, err)
	require.Equal(t, []any{[]float32{0, 0, 1, 1}, []int64{8}}, []any{boxesOf(s), sample.First[*sample.Objects](s).Classes.IDs})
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
		var raw schema.Raw
		err := raw.Set(spec)
		require.NoError(t, err)
		_, s, err := read(t, schema.Options{Raw: raw}, nil, f)
		require.NoError(t, err, spec)
		require.Equal(t, []sample.Pixels{{Width: 2, Height: 1, Channels: 3, Stride: 6, Uint8: pixels}}, sample.First[*sample.Image](s).Pixels, spec)
	}
}

func TestBadRawPixels(t *testing.T) {
	for message, f := range map[string]features{
		"not 1 to 4 channels of 2x2": {"image": []byte{1, 2, 3}, "shape": []int64{2, 2}},
		"of 4294967296x4294967296":   {"image": []byte{1}, "shape": []int64{1 << 32, 1 << 32}},
		"write shape:chw":            {"image": make([]byte, 75), "shape": []int64{3, 5, 5}},
		"float pixels run from 0":    {"image": []float32{200}, "shape": []int64{1, 1}},
		"not the shape of an image":  {"image": []byte{1}},
	} {
		_, _, err := read(t, schema.Options{Raw: schema.Raw{ShapeFeature: "shape"}}, nil, f)
		require.ErrorContains(t, err, message)
	}
	for _, spec := range []string{"", "0x4", "28x28x3", "x"} {
		err := new(schema.Raw).Set(spec)
		require.Error(t, err, spec)
	}
}
