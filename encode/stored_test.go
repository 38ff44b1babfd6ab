package encode_test

import (
	"bytes"
	"context"
	"image"
	"image/color"
	"image/png"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/encode"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/testenv"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/source"
)

// ownSource makes its samples in memory: each has a picture and a custom field.
type ownSource []source.Item

func (o ownSource) List(context.Context) (*source.Listing, error) {
	spec := sample.Spec{captioned[0], captioned[1], {Name: "note", Kind: "text"}}
	return source.NewListing(source.Samples{Spec: spec, Items: o, Reader: o})
}

func (ownSource) Read(_ context.Context, _ *source.Listing, item *source.Item, into *sample.Sample) error {
	into.Values[0], into.Values[2] = picture(len(item.Key)), text("fine")
	if item.Key == "note" {
		into.Values[2] = text("\xff")
	}
	return nil
}

func TestASourceOfYourOwnGivesOnlyReadableSets(t *testing.T) {
	items := func() ownSource {
		return ownSource{{Key: "a", Label: "e\u0301"}, {Key: "a", Label: "b"}, {Key: "bb", Label: "\xff"}, {Key: "ccc", Label: "c", Split: "no good"}, {Key: "note", Label: "é"}, {Label: "d"}}
	}
	set := newSet(t, source.Options{})
	report, err := encode.Pack(t.Context(), items(), set.folder, encode.Options{})
	require.Error(t, err)
	assert.Len(t, report.Problems, 5)
	assert.NoDirExists(t, set.folder)

	_, err = encode.Pack(t.Context(), items(), set.folder, encode.Options{SkipBad: true})
	require.NoError(t, err)
	set.verify()
	assert.Equal(t, []*sample.Sample{sample.New("a", picture(1), text("é"), text("fine"))}, samplesIn(t, set.folder, "train"))

	_, err = encode.Pack(t.Context(), ownSource{}, t.TempDir(), encode.Options{})
	assert.ErrorContains(t, err, "there are no samples")
}

func TestACropDropsTheObjectsThatItRemoves(t *testing.T) {
	rows := "path,x,y,w,h,kind\na.png,0,0,4,4,edge\na.png,12,12,8,8,centre\n"
	set := newSet(t, source.Options{Table: "rows.csv", Boxes: []string{"x", "y", "w", "h"}, BoxPixels: true, BoxClassColumn: "kind"})
	report := set.pack(fixture.Files{"a.png": fixture.PNG(32, 32, 0), "rows.csv": []byte(rows)}, encode.Options{Transform: pipeline(t, "center-crop=16")})
	set.verify()
	objects := sample.First[*sample.Objects](samplesIn(t, set.folder, "train")[0])
	assert.Equal(t, []sample.Box{{X: 0.25, Y: 0.25, Width: 0.5, Height: 0.5}}, objects.Boxes)
	require.Len(t, objects.Classes.IDs, 1)
	assert.Equal(t, "centre", report.Manifest.FeatureClasses["box_classes"][objects.Classes.IDs[0]])
}

func TestAWindowAtReadingSeesTheDepthOfTheSource(t *testing.T) {
	check := func(t *testing.T, file []byte, window string) {
		read := func(packed, steps string) ([]byte, error) {
			set := newSet(t, source.Options{})
			set.pack(fixture.Files{"a/scan": file}, encode.Options{Transform: pipeline(t, packed)})
			shards, err := shard.Open(t.Context(), set.folder, shard.Options{})
			require.NoError(t, err)
			loader, err := decode.NewLoader(t.Context(), shards, decode.Options{BatchSize: 1, Transform: pipeline(t, steps)})
			if err != nil {
				return nil, err
			}
			for batch, err := range loader.Epoch(t.Context(), 0) {
				require.NoError(t, err)
				return bytes.Clone(batch.Images.Uint8), nil
			}
			return nil, nil
		}
		want, err := read("", window+",center-crop=8")
		require.NoError(t, err)
		require.NotEqual(t, bytes.Repeat(want[:1], len(want)), want, "the window must show something")
		got, err := read("center-crop=8", window)
		require.NoError(t, err)
		assert.Equal(t, want, got)
		_, err = read(window, window)
		assert.ErrorContains(t, err, "window")
	}
	deep, file := image.NewGray16(image.Rect(0, 0, 16, 16)), new(bytes.Buffer)
	for i := range 256 {
		deep.SetGray16(i%16, i/16, color.Gray16{Y: uint16(1000 + i)})
	}
	require.NoError(t, png.Encode(file, deep))
	check(t, file.Bytes(), "window=1128:256")
	t.Run("DICOM", func(t *testing.T) {
		check(t, fixture.Read(t, testenv.Corpus(t, "dicom"))["CT_small.dcm"], "window=800:600")
	})
}
