package preview_test

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"github.com/disintegration/imaging"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/inspect"
	"github.com/tfshard/tfshard/inspect/preview"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/transform"
)

func open(t *testing.T, records ...fixture.Features) *inspect.Input {
	var payloads [][]byte
	for _, features := range records {
		payloads = append(payloads, features.Example())
	}
	in, err := inspect.Open(t.Context(), fixture.Files{"a.tfrecord": fixture.Records(record.None, payloads...)}.Write(t), shard.Options{})
	require.NoError(t, err)
	return in
}

// marked is a black PNG of 80x40, with a level in some part of it.
func marked(part image.Rectangle, level uint8) []byte {
	img := image.NewGray(image.Rect(0, 0, 80, 40))
	for i := range img.Pix {
		if image.Pt(i%80, i/80).In(part) {
			img.Pix[i] = level
		}
	}
	var file bytes.Buffer
	_ = png.Encode(&file, img)
	return file.Bytes()
}

// boundsOf returns the smallest rectangle around the pixels that match.
func boundsOf(img image.Image, matches func(color.RGBA) bool) (bounds image.Rectangle) {
	for y := range img.Bounds().Dy() {
		for x := range img.Bounds().Dx() {
			if matches(color.RGBAModel.Convert(img.At(x, y)).(color.RGBA)) {
				bounds = bounds.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return bounds
}

// save returns a sheet, and the PNG that it was drawn to.
func save(t *testing.T, in *inspect.Input, options preview.Options) (*preview.Sheet, image.Image) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "sheet.png")
	sheet, err := preview.Save(t.Context(), in, path, options)
	require.NoError(t, err)
	drawn, err := imaging.Open(path)
	require.NoError(t, err)
	return sheet, drawn
}

func TestALargePhotoIsFittedAndKeepsItsBoxAndSize(t *testing.T) {
	sheet, drawn := save(t, open(t, fixture.Features{"image": fixture.JPEG(1280, 960, 0), "boxes": []float32{0.5, 0.25, 0.25, 0.5}}), preview.Options{Size: 60})
	assert.Contains(t, sheet.Tiles[0].Detail, "1280x960")
	assert.Equal(t, image.Pt(80, 60), sheet.Tiles[0].Image.Rect.Size())
	assert.Equal(t, image.Rect(52, 27, 72, 57), boundsOf(drawn, func(c color.RGBA) bool { return c == color.RGBA{255, 200, 0, 255} }))
}

func tinted(c color.RGBA) bool { return c.R != c.B }

func TestBoxesAndMasksStayOnTheirObject(t *testing.T) {
	object := image.Rect(20, 10, 40, 20)
	in := open(t, fixture.Features{"image": marked(object, 255), "boxes": []float32{0.25, 0.25, 0.25, 0.25}, "segmentation_mask": marked(object, 1)})
	steps, err := transform.Parse("gray,random-crop=64x32,flip,transpose,unit,chw")
	require.NoError(t, err)
	places := map[image.Rectangle]bool{}
	for seed := range uint64(8) {
		sheet, drawn := save(t, in, preview.Options{Transform: steps, Seed: seed, Size: 64})
		img := sheet.Tiles[0].Image
		require.Equal(t, image.Pt(32, 64), img.Rect.Size())
		moved := boundsOf(img, func(c color.RGBA) bool { return c.B > 128 })
		require.Equal(t, image.Pt(10, 20), moved.Size())
		assert.Equal(t, moved, boundsOf(img, tinted), "the mask")
		places[moved] = true

		const margin = 12
		assert.Equal(t, moved.Add(image.Pt(margin, margin)), boundsOf(drawn, func(c color.RGBA) bool { return tinted(c) && c.B == 0 }), "the box")
	}
	assert.Greater(t, len(places), 4)
}

func TestAVolumeShowsTheSliceWithItsBox(t *testing.T) {
	black := marked(image.Rectangle{}, 0)
	in := open(t, fixture.Features{"image": [][]byte{black, black, black}, "boxes": []float32{0, 0, 0.5, 0.5}, "box_slices": 2})
	sheet, _ := save(t, in, preview.Options{Size: 60, Decoding: transform.Options{Masks: true}})
	assert.Contains(t, sheet.Tiles[0].Detail, "80x40, slice 3 of 3")
	assert.Equal(t, image.Rect(0, 0, 40, 20), boundsOf(sheet.Tiles[0].Image, tinted))
}

func TestSamplesComeFromAllOverTheData(t *testing.T) {
	var records []fixture.Features
	for n := range 200 {
		records = append(records, fixture.Features{"image": fixture.PNG(2, 2, 0), "label": n / 50})
	}
	sheet, _ := save(t, open(t, records...), preview.Options{})
	require.Len(t, sheet.Tiles, 30)
	assert.Equal(t, "0 3", fmt.Sprint(sheet.Tiles[0].Label, " ", sheet.Tiles[29].Label))
}

func TestThePageKeepsTextAsTextAndShowsBadSamples(t *testing.T) {
	const markup = `"><script>alert(1)</script>`
	in := open(t, fixture.Features{"image": fixture.PNG(2, 2, 0), "label": "验证" + markup, "key": markup, markup: 1}, fixture.Features{"image": "junk", "key": "bad.png"})
	path := filepath.Join(t.TempDir(), "page.html")
	sheet, err := preview.Save(t.Context(), in, path, preview.Options{})
	require.NoError(t, err)
	assert.ErrorContains(t, sheet.Problems(), "bad.png")
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Contains(t, string(page), "验证&#34;&gt;&lt;script&gt;")
	assert.Contains(t, string(page), "Label lengths")
	assert.NotContains(t, string(page), "<script")
	assert.NotContains(t, string(page), "ZgotmplZ") // What the template puts for a value that it distrusts.
}

func TestSaveReplacesOnlyAPreview(t *testing.T) {
	in := open(t, fixture.Features{"image": fixture.PNG(2, 2, 0)})
	for _, name := range []string{"photo.png", "index.html"} {
		path := filepath.Join(fixture.Files{name: []byte("the user's own")}.Write(t), name)
		_, err := preview.Save(t.Context(), in, path, preview.Options{})
		require.ErrorContains(t, err, "Options.Overwrite")
		_, err = preview.Save(t.Context(), in, path, preview.Options{Overwrite: true})
		require.NoError(t, err)
		_, err = preview.Save(t.Context(), in, path, preview.Options{})
		require.NoError(t, err)
	}
}
