package inspect_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/inspect"
	"github.com/tfshard/tfshard/inspect/internal/summary"
	"github.com/tfshard/tfshard/internal/records/frame"
	"github.com/tfshard/tfshard/internal/records/publishing"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/testenv"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
)

func describe(t *testing.T, path string, options inspect.Options) *inspect.Summary {
	t.Helper()
	in, err := inspect.Open(t.Context(), path, shard.Options{})
	require.NoError(t, err)
	s, err := inspect.Describe(t.Context(), in, options)
	require.NoError(t, err)
	return s
}

func imageNet(class int, name string, image []byte) []byte {
	return fixture.Features{"image/encoded": image, "image/class/label": class, "image/class/text": name}.Example()
}

func TestDescribeCountsAnotherWritersImagesAndClasses(t *testing.T) {
	folder := fixture.Files{
		"train-00000-of-00001":      fixture.Records(record.Gzip, imageNet(1, "cat", fixture.PNG(8, 4, 0)), imageNet(3, "owl", fixture.Oriented(fixture.JPEG(16, 2, 0), 6))),
		"validation-00000-of-00001": fixture.Records(record.None, imageNet(1, "cat", []byte("junk")), []byte("other")),
	}.Write(t)
	s := describe(t, folder, inspect.Options{})
	assert.Equal(t, []string{
		"Payloads: 3 Example, 1 other", `Images in "image/encoded": 1 JPEG, 1 PNG, 1 unreadable`, "Image sizes: 2 to 8 wide, 4 to 16 high", "Images with an EXIF rotation: 1",
	}, s.Facts())
	assert.Equal(t, []string{"image/class/label", "int64", "1", "75.0%", "1 to 3"}, s.FeatureTable()[1])
	assert.Equal(t, []summary.Chart{{Title: "Classes: 2 (ids 1 to 3)", Bars: []summary.Bar{{Label: "1 cat", Count: 2, Share: 1}, {Label: "3 owl", Count: 1, Share: 0.5}}}}, s.LabelCharts(9))
	assert.Equal(t, "gzip uncompressed", s.Splits[0].Compressions()+" "+s.Splits[1].Compressions())
	assert.Equal(t, []summary.Class{{ID: 0, Name: "cat", Count: 2}, {ID: 2, Name: "owl", Count: 1}}, describe(t, folder, inspect.Options{Schema: schema.Options{ClassOffset: -1}}).Classes)
}

func TestASampleCoversASetThatIsSortedByClass(t *testing.T) {
	testenv.Heavy(t)
	const classes, each = 4, 55_000
	shards, bare := make([][][]byte, 2), fixture.Files{}
	for class := range classes {
		payload := fixture.Features{"label": class}.Example()
		for range each {
			shards[class/2] = append(shards[class/2], payload)
		}
		bare[fmt.Sprint(class/2, ".tfrecord")] = fixture.Records(record.None, shards[class/2]...)
	}
	published := t.TempDir()
	require.NoError(t, fixture.Publish(t.Context(), published, publishing.Options{}, shard.Manifest{}, record.None, shards...))

	for _, folder := range []string{published, bare.Write(t)} {
		s := describe(t, folder, inspect.Options{Workers: 1})
		assert.EqualValues(t, classes*each, s.Records)
		assert.Contains(t, s.Facts()[0], "from a sample")
		require.Len(t, s.Classes, classes)
		for _, class := range s.Classes {
			assert.InDelta(t, 1.0/classes, float64(class.Count)/float64(s.Examined), 0.08)
		}
		assert.Equal(t, s, describe(t, folder, inspect.Options{Workers: 2}))
	}
	assert.False(t, describe(t, published, inspect.Options{All: true}).Sampled)
}

func TestDescribeGoesOnPastADamagedShard(t *testing.T) {
	sound := fixture.Records(record.None, []byte("a"), []byte("b"))
	s := describe(t, fixture.Files{"a.tfrecord": sound[:len(sound)-1], "b.tfrecord": sound}.Write(t), inspect.Options{})
	assert.EqualValues(t, 3, s.Records)
	assert.ErrorIs(t, s.Problems, frame.ErrTruncated)
}

func TestIndexAdoptsAFolderAndNoticesChanges(t *testing.T) {
	captcha := func(text string) []byte { return fixture.Features{"image": "x", "label": text}.Example() }
	size := len(captcha("ab")) + frame.Overhead
	files := fixture.Files{
		"train.tfrecords": fixture.Records(record.None, captcha("ab"), captcha("ba")), "train.idx": []byte("0 99\n"),
		"test.tfrecords": fixture.Records(record.Gzip, captcha("zz")),
	}
	folder := files.Write(t)
	report, err := inspect.Index(t.Context(), folder, inspect.IndexOptions{})
	require.NoError(t, err)
	assert.Equal(t, []any{int64(3), true, 1}, []any{report.Records, report.Adopted, report.Compressed})
	after := fixture.Read(t, folder)
	assert.Equal(t, fmt.Sprintf("0 %d\n%[1]d %[1]d\n", size), string(after["index/train.tfrecords.idx"]))
	assert.Equal(t, after["index/train.tfrecords.idx"], after["train.idx"], "the stale index")
	assert.Equal(t, files["train.tfrecords"], after["train.tfrecords"])
	set, err := shard.Open(t.Context(), folder, shard.Options{Split: "train"})
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "b", "z"}, set.Manifest.Charset)

	require.NoError(t, os.RemoveAll(filepath.Join(folder, "index")))
	_, err = inspect.Index(t.Context(), folder, inspect.IndexOptions{})
	require.NoError(t, err)
	assert.Equal(t, after, fixture.Read(t, folder))

	fixture.Files{"train.tfrecords": fixture.Records(record.None, captcha("ab"), captcha("cc"))}.Add(t, folder)
	_, err = inspect.Index(t.Context(), folder, inspect.IndexOptions{})
	require.ErrorContains(t, err, "swapped or replaced")
	_, err = inspect.Index(t.Context(), folder, inspect.IndexOptions{Overwrite: true})
	require.NoError(t, err)
	assert.Empty(t, describe(t, folder, inspect.Options{}).Problems)
	set, err = shard.Open(t.Context(), folder, shard.Options{Split: "train"})
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "b", "z", "c"}, set.Manifest.Charset)
}

func TestIndexElsewhereWritesNothingBesideTheShards(t *testing.T) {
	files := fixture.Files{"a.tfrecord": fixture.Records(record.None, []byte("abcd"))}
	folder, elsewhere := files.Write(t), t.TempDir()
	_, err := inspect.Index(t.Context(), folder, inspect.IndexOptions{Folder: elsewhere})
	require.NoError(t, err)
	assert.Equal(t, files, fixture.Read(t, folder))
	assert.Equal(t, fixture.Files{"a.tfrecord.idx": []byte("0 20\n")}, fixture.Read(t, elsewhere))
}

func TestDescribeTakesImagesWithANumberToRegressOn(t *testing.T) {
	payload := fixture.Features{"image": fixture.PNG(8, 4, 0), "label": []float32{0.5}}.Example()
	s := describe(t, fixture.Files{"a.tfrecord": fixture.Records(record.None, payload, payload)}.Write(t), inspect.Options{})
	assert.Empty(t, s.Problems)
	assert.Equal(t, []string{"Payloads: 2 Example", `Images in "image": 2 PNG`, "Image sizes: 8 wide, 4 high"}, s.Facts())
}
