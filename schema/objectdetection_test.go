package schema_test

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/testenv"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/schema"
)

var detectionSpec = sample.Spec{
	{Name: "image", Kind: "image"},
	{Name: sample.Boxes, Kind: "objects", Classes: []string{"cat", "dog"}, Ignorable: true, Outlines: true, Keypoints: []string{"left", "right"}},
	{Name: sample.ImageID, Kind: "ints", Count: 1}, {Name: sample.Captions, Kind: "texts"}, {Name: sample.Segmentation, Kind: "mask"},
}

// writeDetection returns a checked sample that has every annotation, and its record.
func writeDetection(t *testing.T, orientation int) (*schema.Mapping, *sample.Sample, []byte) {
	picture := &sample.Image{Files: [][]byte{fixture.Oriented(fixture.JPEG(4, 2, 1), orientation)}}
	size, err := picture.Size()
	require.NoError(t, err)
	var mask bytes.Buffer
	ids := image.NewPaletted(image.Rectangle{Max: size}, color.Palette{color.Black, color.White})
	ids.Pix[1] = 1
	require.NoError(t, png.Encode(&mask, ids))
	s := sample.New("k.jpg", picture, &sample.Objects{
		Boxes: []sample.Box{{X: 0.25, Width: 0.25, Height: 0.5}, {Width: 1, Height: 1}}, Classes: sample.Classes{IDs: []int64{1, 0}}, Ignored: []bool{false, true},
		Outlines: []sample.Outline{{File: mask.Bytes()}, {}}, Keypoints: []sample.Keypoint{{X: 0.25, Y: 0.5, Visibility: sample.Hidden}, {}, {}, {}},
	}, &sample.Ints{Values: []int64{139}}, &sample.Texts{Values: [][]byte{[]byte("a"), []byte("b")}}, &sample.Mask{File: mask.Bytes()})
	require.NoError(t, new(sample.Checker).Check(detectionSpec, s))
	writer, err := schema.ObjectDetection.For(detectionSpec)
	require.NoError(t, err)
	var builder proto.Builder
	require.NoError(t, writer.Write(&builder, s))
	return writer, s, builder.Append(nil)
}

func arraysOf(t *testing.T, spec sample.Spec, s *sample.Sample) []sample.Array {
	require.NoError(t, new(sample.Checker).Check(spec, s))
	var c sample.Collator
	c.Reset(spec)
	c.Size, _ = sample.First[*sample.Image](s).Size()
	require.NoError(t, c.Add(s))
	return sample.Join(nil, []*sample.Collator{&c}, func(size int) []byte { return make([]byte, size) })
}

func TestDetectionRecordsGiveTheSameBatchWithOrWithoutAManifest(t *testing.T) {
	for orientation := 1; orientation <= 8; orientation++ {
		writer, s, record := writeDetection(t, orientation)
		for _, d := range []*schema.Description{new(writer.Describe()), nil} {
			m, err := schema.Options{BoxFrame: "stored"}.Open(d, parse(t, record))
			require.NoError(t, err)
			got := new(sample.Sample)
			require.NoError(t, m.Read(parse(t, record), got))
			require.Equal(t, arraysOf(t, detectionSpec, s), arraysOf(t, m.Spec, got), orientation)
		}
	}
}

func TestAnotherWritersDetectionRecords(t *testing.T) {
	record := detection(fixture.JPEG(16, 8, 1), 16, 8)
	nan := float32(math.NaN())
	record["image/object/difficult"], record["image/source_id"], record["image/segmentation/class/encoded"] = 1, "a.jpg", fixture.PNG(16, 8, 1)
	record["image/object/keypoint/x"], record["image/object/keypoint/y"] = []float32{0.5, nan}, []float32{0.25, nan}
	m, s, err := read(t, schema.Options{}, nil, record)
	require.NoError(t, err)
	objects := sample.First[*sample.Objects](s)
	assert.Equal(t, []any{[]bool{true}, []sample.Keypoint{{X: 0.5, Y: 0.25, Visibility: sample.Visible}, {}}}, []any{objects.Ignored, objects.Keypoints})
	assert.Len(t, m.Spec, 2, "a mask in colours and an id that is no number are no fields")

	record["image/object/is_crowd"] = []int64{0, 1}
	_, _, err = read(t, schema.Options{}, nil, record)
	assert.ErrorContains(t, err, `"image/object/is_crowd" has 2 values`)
}

func TestTensorFlowReadsDetectionRecords(t *testing.T) {
	_, _, record := writeDetection(t, 1)
	path := filepath.Join(t.TempDir(), "example")
	require.NoError(t, os.WriteFile(path, record, 0o600))
	assert.JSONEq(t, `{
		"encoded": [2, 4, 3], "format": ["jpeg"], "height": [2], "width": [4], "filename": ["k.jpg"], "source_id": ["139"], "caption": ["a", "b"],
		"object/bbox/xmin": [0.25, 0], "object/bbox/ymax": [0.5, 1], "object/class/label": [2, 1], "object/class/text": ["dog", "cat"],
		"object/is_crowd": [0, 1], "object/keypoint/y": [0.5, 0, 0, 0], "object/keypoint/visibility": [1, 0, 0, 0], "object/keypoint/num": [1, 0],
		"object/mask": [[[0, 1, 0, 0], [0, 0, 0, 0]], [[0, 0, 0, 0], [0, 0, 0, 0]]], "segmentation/class/encoded": [[[0, 1, 0, 0], [0, 0, 0, 0]]]
	}`, string(testenv.Python(t, "tf", "testdata/detection.py", path)))
}
