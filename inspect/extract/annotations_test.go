package extract_test

import (
	"image"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/encode"
	"github.com/tfshard/tfshard/inspect"
	"github.com/tfshard/tfshard/inspect/extract"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/testenv"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/shard"
)

// extractAnnotated writes a set that has every part of an object and a mask, and extracts it.
func extractAnnotated(t *testing.T) (data, files string) {
	spec := sample.Spec{
		{Name: "image", Kind: "image"},
		{
			Name: sample.Boxes, Kind: "objects", Classes: []string{"", "cat", "", "dog"}, Ignorable: true, Outlines: true, Keypoints: []string{"a", "b"}, Mirror: []int{1, 0},
			Columns: sample.Spec{{Name: sample.BoxIDs, Kind: "ints"}, {Name: sample.BoxAreas, Kind: "floats"}},
		},
		{Name: sample.Segmentation, Kind: "mask", Classes: []string{"none", "cat"}, Ignore: new(9)}, {Name: sample.ImageID, Kind: "ints", Count: 1},
	}
	ids := image.NewGray(image.Rect(0, 0, 8, 4))
	ids.Pix[9] = 1
	masks, err := sample.NewImage(ids).Encoded()
	require.NoError(t, err)
	data, files = t.TempDir(), t.TempDir()
	writer, err := encode.NewWriter(t.Context(), data, spec, encode.Options{})
	require.NoError(t, err)
	defer writer.Close()
	require.NoError(t, writer.Add(sample.New("a/1.png", &sample.Image{Files: [][]byte{fixture.PNG(8, 4, 0)}}, &sample.Objects{
		Boxes: []sample.Box{{X: 0.125, Y: 0.25, Width: 0.5, Height: 0.5}, {Width: 1, Height: 1}}, Classes: sample.Classes{IDs: []int64{3, 1}}, Ignored: []bool{false, true},
		Outlines:  []sample.Outline{{Polygons: [][]float64{{1, 1, 5, 1, 5, 3, 1, 3}}}, {File: masks[0]}},
		Keypoints: []sample.Keypoint{{X: 0.25, Y: 0.5, Visibility: sample.Visible}, {}, {}, {}},
		Columns:   []sample.Value{&sample.Ints{Values: []int64{70, 71}}, &sample.Floats{Values: []float32{8.5, 1}}},
	}, &sample.Mask{File: masks[0]}, &sample.Ints{Values: []int64{139}})))
	_, err = writer.Commit()
	require.NoError(t, err)
	in, err := inspect.Open(t.Context(), data, shard.Options{})
	require.NoError(t, err)
	_, err = extract.Run(t.Context(), in, files, extract.Options{})
	require.NoError(t, err)
	return data, files
}

func TestPackingExtractedAnnotationsGivesTheSameBatch(t *testing.T) {
	arrays := func(data string) map[string]sample.Array {
		set, err := shard.Open(t.Context(), data, shard.Options{})
		require.NoError(t, err)
		loader, err := decode.NewLoader(t.Context(), set, decode.Options{InstanceMasks: true})
		require.NoError(t, err)
		batch, err := loader.Gather(t.Context(), 0, 0)
		require.NoError(t, err)
		byName := map[string]sample.Array{}
		for _, array := range batch.Arrays {
			byName[array.Name] = array
		}
		return byName
	}
	data, files := extractAnnotated(t)
	want := arrays(data)
	assert.Equal(t, []int{2, 4, 8}, want["instance_masks"].Shape)
	assert.Equal(t, want, arrays(repack(t, files)))
}

func TestPycocotoolsScoresWhatIsExtracted(t *testing.T) {
	_, files := extractAnnotated(t)
	assert.JSONEq(t, `{"images": [139], "categories": [1, 3], "pixels": {"70": 8, "71": 1}, "boxes": [[1, 1, 4, 2], [0, 0, 8, 4]], "scores": [1, 1]}`,
		string(testenv.Python(t, "data-judges", "testdata/score.py", filepath.Join(files, "annotations", "instances_train.json"))))
}
