package audit_test

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/disintegration/imaging"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/check/audit"
	"github.com/tfshard/tfshard/encode"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/shard/reshard"
	"github.com/tfshard/tfshard/source"
	"github.com/tfshard/tfshard/transform"
)

// edited has pairs of an original and a smaller or equal edit of it.
func edited(t *testing.T) (files folder, pairs []string) {
	crop := func(m image.Image) image.Image { return imaging.Crop(m, image.Rect(16, 3, 318, 228)) }
	half := func(m image.Image) image.Image { return imaging.Resize(m, 160, 0, imaging.Linear) }
	files = folder{}
	for i, edit := range []func(image.Image) image.Image{
		crop, half,
		func(m image.Image) image.Image { return m },
		func(m image.Image) image.Image { return imaging.Resize(m, 128, 128, imaging.Box) },
		func(m image.Image) image.Image { return imaging.FlipH(m) },
		func(m image.Image) image.Image { return scaled(m, 1.3) },
		func(m image.Image) image.Image { return half(scaled(imaging.FlipH(crop(m)), 0.8)) },
	} {
		files.png(t, fmt.Sprintf("a/%d.png", i), scene(i, 320, 240))
		files.jpeg(t, fmt.Sprintf("a/%dx.jpg", i), edit(scene(i, 320, 240)), 50)
		pairs = append(pairs, fmt.Sprintf("a/%d.png a/%[1]dx.jpg", i))
	}
	return files, pairs
}

func TestEditsAreNearCopies(t *testing.T) {
	files, pairs := edited(t)
	assert.Equal(t, map[string][]string{"near_copies": pairs}, findings(files.audit(t, source.Options{})))
}

func TestPackKeepsNearCopiesInOneSplit(t *testing.T) {
	files, pairs := edited(t)
	for _, overlap := range []bool{false, true} {
		out, options := t.TempDir(), encode.Options{Shares: encode.Shares{"train": 0.5, "test": 0.5}, AllowOverlap: overlap}
		_, err := encode.Pack(t.Context(), source.FS(fstest.MapFS(files), source.Options{}), out, options)
		require.NoError(t, err)
		report, err := audit.Shards(t.Context(), []string{out}, audit.Options{})
		require.NoError(t, err)
		assert.Len(t, report.NearCopies, len(pairs))
		assert.Equal(t, overlap, len(findings(report)["leaks"]) > 0)
	}
}

func TestOtherTextIsNoCopy(t *testing.T) {
	for name, draw := range map[string]func(n int) image.Image{
		"captchas": func(n int) image.Image { return written(fmt.Sprintf("%04d", n), scaled(scene(1, 120, 40), 2)) },
		"lines": func(n int) image.Image {
			return written(fmt.Sprintf("Invoice %03d is due in May", n), imaging.New(200, 20, color.White))
		},
		"digits": func(n int) image.Image {
			return imaging.Paste(imaging.New(28, 28, color.White), written(fmt.Sprint(n%10), imaging.New(14, 16, color.White)), image.Pt(n/10%4, n/40))
		},
	} {
		files := folder{}
		for n := range 100 {
			files.png(t, fmt.Sprintf("a/%d.png", n), draw(n))
		}
		assert.Empty(t, findings(files.audit(t, source.Options{})), name)
	}
}

func flawed(t *testing.T) folder {
	files := folder{"train/cat/broken.jpg": {Data: []byte("no image")}}
	for i := range 20 {
		files.jpeg(t, fmt.Sprintf("%s/%s/%d.jpg", []string{"train", "test"}[i/16], []string{"cat", "dog"}[i%2], i), scene(i, 240, 180), 80)
	}
	for name, picture := range map[string]image.Image{
		"cat/white.jpg": imaging.New(240, 180, color.White), "cat/white2.jpg": imaging.New(240, 180, color.White),
		"cat/dark.jpg": scaled(scene(30, 240, 180), 0.1), "cat/blurred.jpg": imaging.Blur(scene(31, 240, 180), 4),
		"dog/tiny.jpg": scene(32, 24, 18), "dog/strip.jpg": scene(33, 600, 60),
		"dog/leak.jpg": scene(16, 240, 180), "<b>&owl/1.jpg": scene(34, 240, 180),
	} {
		files.jpeg(t, "train/"+name, picture, 70)
	}
	return files
}

func TestEachFlawIsFoundOnce(t *testing.T) {
	report := flawed(t).audit(t, source.Options{})
	leak := []string{"test/cat/16.jpg train/dog/leak.jpg"}
	assert.Equal(t, map[string][]string{
		"near_copies": leak, "leaks": leak, "conflicts": leak,
		"blank": {"train/cat/white.jpg", "train/cat/white2.jpg"}, "dark": {"train/cat/dark.jpg"}, "blurred": {"train/cat/blurred.jpg"},
		"tiny": {"train/dog/tiny.jpg"}, "odd_shape": {"train/dog/strip.jpg"}, "rare_classes": {"<b>&owl"}, "absent_classes": {"<b>&owl"},
	}, findings(report))
	assert.Equal(t, &audit.Split{Samples: 4, Classes: map[string]map[string]int64{"label": {"cat": 2, "dog": 2}}}, report.Splits["test"])
	assert.ErrorContains(t, report.Problems, "broken.jpg")
	_, err := transform.Parse(report.Normalize())
	require.NoError(t, err)

	var page strings.Builder
	require.NoError(t, report.WriteHTML(&page))
	assert.Equal(t, 14, strings.Count(page.String(), `<img src="data:image/jpeg;base64,`))
	assert.Contains(t, page.String(), "&lt;b&gt;&amp;owl")
	assert.NotContains(t, page.String(), "<b>&")
}

// pack writes samples with the given keys and values into each split, and a different picture for each.
func pack(t *testing.T, spec sample.Spec, count int, each func(n int) (split string, s *sample.Sample)) string {
	out := filepath.Join(t.TempDir(), "set")
	w, err := encode.NewWriter(t.Context(), out, spec, encode.Options{AllowOverlap: true})
	require.NoError(t, err)
	defer w.Close()
	for n := range count {
		split, s := each(n)
		require.NoError(t, w.AddTo(split, s))
	}
	_, err = w.Commit()
	require.NoError(t, err)
	return out
}

func TestOddLabelsAndBoxes(t *testing.T) {
	spec := sample.Spec{{Name: "image", Kind: "image"}, {Name: sample.Label, Kind: "text"}, {Name: sample.Boxes, Kind: "objects"}}
	set := pack(t, spec, 30, func(n int) (string, *sample.Sample) {
		text, side := "abcabc"[:4+n%3], 0.2+float32(n)/100
		switch n {
		case 7:
			text = strings.Repeat("ab", 20)
		case 8:
			text = "abcé"
		case 9:
			side = 0.01
		}
		return []string{"train", "test"}[n/20], sample.New(fmt.Sprint(n), sample.NewImage(scene(n, 64, 48)),
			&sample.Text{Value: []byte(text)}, &sample.Objects{Boxes: []sample.Box{{Width: side, Height: side}}})
	})
	report, err := audit.Shards(t.Context(), []string{set}, audit.Options{})
	require.NoError(t, err)
	assert.Equal(t, map[string][]string{"odd_label_length": {"7"}, "odd_box_size": {"9"}, "rare_characters": {"é"}, "absent_characters": {"é"}}, findings(report))
}

func TestDiscardsSpareAKeyInAnotherSplit(t *testing.T) {
	set := pack(t, sample.Spec{{Name: "image", Kind: "image"}}, 6, func(n int) (string, *sample.Sample) {
		return []string{"train", "test"}[n/3], sample.New(fmt.Sprint(n%3), sample.NewImage(scene(n%5, 64, 48)))
	})
	report, err := audit.Shards(t.Context(), []string{set}, audit.Options{})
	require.NoError(t, err)
	var list bytes.Buffer
	require.NoError(t, report.WriteDiscards(&list))
	require.Equal(t, "0\ttrain\n", list.String())
	keys, err := sample.ReadKeyList(&list)
	require.NoError(t, err)
	for _, options := range []reshard.Options{{}, {Shards: 2}, {ShardSize: 1}, {Shuffle: true}} {
		out := t.TempDir()
		options.Exclude = keys
		_, err := reshard.Run(t.Context(), []string{set}, out, options)
		require.NoError(t, err)
		report, err := audit.Shards(t.Context(), []string{out}, audit.Options{})
		require.NoError(t, err)
		assert.Empty(t, report.NearCopies)
		assert.Equal(t, []int64{2, 3}, []int64{report.Splits["train"].Samples, report.Splits["test"].Samples})
	}
}
