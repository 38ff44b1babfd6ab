package encode_test

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/encode"
	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/records/fetch"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/testenv"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/source"
	"github.com/tfshard/tfshard/transform"
)

func classFolders(samples int) fixture.Files {
	files := fixture.Files{}
	for n := range samples {
		files[fmt.Sprintf("class%d/%03d.png", n*2/samples, n)] = fixture.PNG(10, 10, n)
	}
	return files
}

func pack(t *testing.T, files fixture.Files, options encode.Options) (string, *encode.Report, error) {
	out := filepath.Join(t.TempDir(), "out")
	report, err := encode.Pack(t.Context(), source.Folder(files.Write(t), source.Options{}), out, options)
	return out, report, err
}

func samplesIn(t *testing.T, folder, split string) (samples []*sample.Sample) {
	set, err := shard.Open(t.Context(), folder, shard.Options{Split: split})
	require.NoError(t, err)
	mapping, err := schema.Convention(set.Manifest.Schema).For(set.Manifest.Spec())
	require.NoError(t, err)
	for _, span := range fetch.Whole(set.Shards...) {
		require.NoError(t, span.Walk(t.Context(), func(r fetch.Record) error {
			var view proto.View
			samples = append(samples, new(sample.Sample))
			return cmp.Or(view.Parse(slices.Clone(r.Payload)), mapping.Read(&view, samples[len(samples)-1]))
		}))
	}
	return samples
}

func fileOf(s *sample.Sample) []byte { return sample.First[*sample.Image](s).Files[0] }

func TestEveryFileIsStoredAsItIsInShuffledOrder(t *testing.T) {
	files := classFolders(100)
	out, report, err := pack(t, files, encode.Options{Shards: 2})
	require.NoError(t, err)
	assert.EqualValues(t, 100, report.Records)
	stored, classes := fixture.Files{}, []int64{}
	for _, s := range samplesIn(t, out, "train") {
		class := sample.First[*sample.Class](s).ID
		stored[string(s.Key)], classes = fileOf(s), append(classes, class)
		require.Equal(t, filepath.Dir(string(s.Key)), report.Manifest.Classes[class])
	}
	assert.Equal(t, files, stored)
	assert.Greater(t, len(slices.Compact(classes)), 30, "classes should alternate about 50 times")
}

func TestAFailedListingLeavesNoFolders(t *testing.T) {
	root := t.TempDir()
	_, err := encode.Pack(t.Context(), source.Folder(filepath.Join(root, "missing"), source.Options{}), filepath.Join(root, "a", "b", "out"), encode.Options{})
	require.Error(t, err)
	assert.NoDirExists(t, filepath.Join(root, "a"))
	assert.DirExists(t, root)
}

func TestTheSameInputGivesTheSameBytes(t *testing.T) {
	for _, compression := range []record.Compression{record.None, record.Gzip, record.Zlib, record.Snappy} {
		bytesOf := func(seed uint64, workers int) fixture.Files {
			out, _, err := pack(t, classFolders(300), encode.Options{Shards: 3, Compression: compression, Seed: seed, Workers: workers})
			require.NoError(t, err)
			return fixture.Read(t, out)
		}
		first := bytesOf(1, 1)
		assert.True(t, assert.ObjectsAreEqual(first, bytesOf(1, 9)))
		assert.False(t, assert.ObjectsAreEqual(first, bytesOf(2, 1)))
	}
}

func TestShardsAreFewEvenAndWithinTheirSize(t *testing.T) {
	_, report, err := pack(t, classFolders(100), encode.Options{ShardSize: 15000})
	require.NoError(t, err)
	require.Len(t, report.Manifest.Splits[0].Shards, 4)
	for _, entry := range report.Manifest.Splits[0].Shards {
		assert.EqualValues(t, 25, entry.Records)
		assert.LessOrEqual(t, entry.Bytes, int64(15000))
	}
	_, report, err = pack(t, classFolders(2), encode.Options{Shards: 5})
	require.NoError(t, err)
	assert.Len(t, report.Manifest.Splits[0].Shards, 2)
}

func TestEveryBadFileIsListed(t *testing.T) {
	files, photo := classFolders(20), fixture.JPEG(64, 64, 0)
	files["class0/cut.jpg"] = append(photo[:len(photo)/2:len(photo)/2], 0xff, 0xd9)
	files["class1/empty.png"], files["stray.png"] = nil, fixture.PNG(2, 2, 0)
	files["class1/trailing.jpg"] = append(slices.Clone(photo), "bytes after the end"...)

	out, report, err := pack(t, files, encode.Options{Shards: 3})
	assert.Equal(t, report.Problems, err)
	assert.NoDirExists(t, out)
	var keys []string
	for _, fault := range report.Problems {
		keys = append(keys, fault.Key)
	}
	assert.Equal(t, []string{"class0/cut.jpg", "class1/empty.png", "stray.png"}, keys)

	out, report, err = pack(t, files, encode.Options{Shards: 3, SkipBad: true})
	require.NoError(t, err)
	assert.Len(t, report.Problems, 3)
	assert.Len(t, samplesIn(t, out, "train"), 21)
}

func TestThePartsOfASymbolAreNoNewCharacters(t *testing.T) {
	charset, err := label.NewCharsetOf([]string{"\u0958"}, label.Options{})
	require.NoError(t, err)
	set := newSet(t, source.Options{LabelPattern: `^[^_]+`})
	set.pack(numbered("\u0958_%d.png", 0, 1), encode.Options{Charset: charset})
	assert.Equal(t, []string{"\u0958"}, set.pack(numbered("\u0958_%d.png", 1, 2), encode.Options{Append: true}).Manifest.Charset)
}

func TestLabelsKeepToAGivenCharset(t *testing.T) {
	charset, err := label.ParseCharset("ba", label.Options{})
	require.NoError(t, err)
	images := source.Folder(fixture.Files{"ab.png": fixture.PNG(2, 2, 0), "ac.png": fixture.PNG(2, 2, 1)}.Write(t), source.Options{LabelPattern: `\w+`})
	report, err := encode.Pack(t.Context(), images, t.TempDir(), encode.Options{Charset: charset, SkipBad: true})
	require.NoError(t, err)
	assert.Equal(t, []string{"b", "a"}, report.Manifest.Charset)
	assert.ErrorContains(t, report.Problems, "ac.png")
}

func TestTransformedImagesKeepTheirFamilyAndAreUpright(t *testing.T) {
	steps, err := transform.Parse("rgb,resize-short=16")
	require.NoError(t, err)
	check := func(t *testing.T, files fixture.Files, want codec.Format) {
		out, _, err := pack(t, files, encode.Options{Transform: steps, Quality: 80})
		require.NoError(t, err)
		header, err := codec.ReadHeader(fileOf(samplesIn(t, out, "train")[0]))
		require.NoError(t, err)
		assert.Equal(t, []any{want, 24, 16, 1}, []any{header.Format, header.Width, header.Height, header.Orientation})
	}
	check(t, fixture.Files{"a/1.png": fixture.JPEG(60, 40, 0)}, codec.JPEG)
	check(t, fixture.Files{"a/1.jpg": fixture.PNG(60, 40, 0)}, codec.PNG)
	t.Run("rotated by EXIF", func(t *testing.T) {
		check(t, fixture.Files{"a/1.jpg": fixture.Read(t, testenv.Corpus(t, "images", "exif"))["Landscape_6.jpg"]}, codec.JPEG)
	})
}

func TestACropDoesNotHideACutFile(t *testing.T) {
	steps, err := transform.Parse("center-crop=8")
	require.NoError(t, err)
	photo := fixture.JPEG(64, 256, 0)
	_, _, err = pack(t, fixture.Files{"a/1.jpg": photo[:len(photo)*9/10]}, encode.Options{Transform: steps})
	assert.ErrorContains(t, err, "1.jpg")
}

func TestAStoredDICOMIsFilledWithBlackOrAMeasuredValue(t *testing.T) {
	scan := fixture.Files{"a/1.dcm": fixture.Slice{Series: "1", Frames: "\x28\x46"}.DICOM()}
	for steps, want := range map[string]float32{"pad=1": 40, "center-crop=3": 40, "pad=1:fill=white": 70, "pad=1:fill=-1000": -1000} {
		out, _, err := pack(t, scan, encode.Options{Transform: pipeline(t, steps)})
		require.NoError(t, err, steps)
		var m sample.Pixels
		require.NoError(t, new(codec.Decoder).Decode(&codec.Job{Data: fileOf(samplesIn(t, out, "train")[0]), Deep: true, Gray: true, Out: &m}))
		assert.Equal(t, []float32{want, 40}, []float32{m.Float32[0], m.Float32[m.Stride+1]}, steps)
	}
	_, _, err := pack(t, scan, encode.Options{Transform: pipeline(t, "pad=1:fill=-1000,equalize")})
	assert.ErrorContains(t, err, "the fill must be from 0 to 255")
	_, _, err = pack(t, classFolders(2), encode.Options{Transform: pipeline(t, "pad=1:fill=-1000")})
	assert.ErrorContains(t, err, "the fill must be from 0 to 255")
}
