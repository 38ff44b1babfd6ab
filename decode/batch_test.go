package decode_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/testenv"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/source"
)

func labelled(texts ...string) [][][]byte {
	return numbered(func(n int) []byte {
		var builder proto.Builder
		builder.Bytes("image", fixture.PNG(3+n, 2, n))
		builder.Bytes("label", []byte(texts[n]))
		return builder.Append(nil)
	}, len(texts))
}

func TestSparseAndDenseLabels(t *testing.T) {
	options := decode.Options{
		BatchSize: 3, Shuffle: decode.ShuffleNone, Transform: pipeline(t, "gray,resize=8x4,transpose,unit"),
		Labels: label.Options{Numbering: label.BlankFirst, Pad: "<pad>"}, Dense: true,
	}
	loader := newLoader(t, publish(t, record.None, labelled("70", "", "3", "")), options)
	var batches []*decode.Batch
	for batch, err := range loader.Epoch(t.Context(), 0) {
		require.NoError(t, err)
		batches = append(batches, batch)
	}
	require.Len(t, batches, 2)
	first, last := batches[0], batches[1]
	assert.Equal(t, "train-00000-of-00001.tfrecord:2", first.Keys[2])
	assert.Equal(t, []string{"70", "", "3"}, first.Texts)
	assert.Equal(t, label.Sparse{Indices: []int64{0, 0, 0, 1, 2, 0}, Values: []int32{8, 1, 4}, Shape: [2]int64{3, 2}}, first.Sparse)
	assert.Equal(t, []int32{8, 1, 11, 11, 4, 11}, first.Dense.Values)
	assert.Equal(t, []int32{8, 8, 8}, first.SeqLens)
	assert.Equal(t, []int{3, 8, 4, 1}, first.Images.Shape)
	assert.Len(t, first.Images.Float32, 3*8*4)
	assert.Equal(t, [2]int64{1, 0}, last.Sparse.Shape)
	assert.Equal(t, []int{1, 8, 4, 1}, last.Images.Shape)
}

func TestBadLabelsNameTheirSample(t *testing.T) {
	folder := publish(t, record.None, labelled("1", "22", "x"))
	for want, options := range map[string]decode.Options{
		"record 2": {},
		"record 1": {WidthReduction: 3},
	} {
		options.Shuffle, options.Pad = decode.ShuffleNone, true
		_, err := firstBatch(t, newLoader(t, folder, options))
		assert.ErrorContains(t, err, want)
	}
	_, err := tryLoader(foreign(t, folder), shard.Options{}, decode.Options{})
	assert.ErrorContains(t, err, "Options.Encoder")
}

func TestPaddingFillsTheWidthAxis(t *testing.T) {
	folder := publish(t, record.None, labelled("1", "2"))
	for spec, want := range map[string]string{
		"gray":           "[2 2 4 1] ---#---#--------",
		"gray,transpose": "[2 4 2 1] ------##--------",
		"rgb,chw":        "[2 3 2 4] ---#---#---#---#---#---#------------------------",
	} {
		batch, err := firstBatch(t, newLoader(t, folder, decode.Options{Shuffle: decode.ShuffleNone, Transform: pipeline(t, spec), Pad: true, PadValue: 255}))
		require.NoError(t, err)
		got := fmt.Sprint(batch.Images.Shape, " ")
		for _, value := range batch.Images.Uint8 {
			got += map[bool]string{true: "#", false: "-"}[value == 255]
		}
		assert.Equal(t, want, got)
		assert.Equal(t, []int32{3, 4}, batch.SeqLens)
	}
	_, err := firstBatch(t, newLoader(t, folder, decode.Options{Shuffle: decode.ShuffleNone, SkipBad: true}))
	assert.ErrorContains(t, err, "tfrecord:0 has the shape [2 3 3] and train-00000-of-00001.tfrecord:1 has [2 4 3]")
}

func TestBucketingCutsThePadding(t *testing.T) {
	folder := publish(t, record.None, numbered(func(n int) []byte { return example(n, fixture.PNG(1+n, 2, n)) }, 96))
	padding := func(bucket int) (columns int) {
		for batch, err := range newLoader(t, folder, decode.Options{BatchSize: 8, Pad: true, Bucket: bucket}).Epoch(t.Context(), 0) {
			require.NoError(t, err)
			columns += batch.Len() * batch.Images.Shape[2]
		}
		return columns - 96*97/2
	}
	assert.Equal(t, 12*(1+2+3+4+5+6+7), padding(12))
	assert.Greater(t, padding(1), 5*padding(12))
}

func TestABadSampleOnlyShortensItsBatch(t *testing.T) {
	shards := numbered(square, 30)
	shards[0][0], shards[0][11] = []byte("no Example"), example(11, []byte("no image"))
	folder := publish(t, record.None, shards)
	file := fixture.Read(t, folder)[setfile.ShardName("train", 0, 1)]
	file[len(file)-9]++
	fixture.Files{setfile.ShardName("train", 0, 1): file}.Add(t, folder)

	for _, shuffle := range shuffles {
		options := decode.Options{BatchSize: 10, Shuffle: shuffle, SkipBad: true, Transform: pipeline(t, "center-crop=2")}
		loader, steps := newLoader(t, folder, options), 0
		var skipped []string
		for batch, err := range loader.Epoch(t.Context(), 0) {
			require.NoError(t, err)
			require.Equal(t, 10, batch.Len()+len(batch.Skipped))
			for i, key := range batch.Keys {
				require.Equal(t, key, fmt.Sprint(batch.Images.Uint8[i*12]), "the red channel is the sample's number")
			}
			for _, fault := range batch.Skipped {
				skipped = append(skipped, fmt.Sprint(filepath.Base(fault.File), " ", fault.Record, " ", fault.Key))
			}
			steps++
		}
		name := setfile.ShardName("train", 0, 1)
		assert.ElementsMatch(t, []string{name + " 0 ", name + " 11 11", name + " 29 "}, skipped)
		assert.Equal(t, 3, steps)
		assert.EqualValues(t, 3, loader.Stats().Skipped)
	}
	_, err := tryLoader(folder, shard.Options{}, decode.Options{})
	assert.ErrorAs(t, err, new(*problem.Error))
}

func TestColumns(t *testing.T) {
	folder := publish(t, record.None, numbered(func(n int) []byte {
		var builder proto.Builder
		builder.Bytes("a:b", fmt.Append(nil, "id", n))
		builder.Floats("x", float32(n), 0.5)
		builder.Ints("some", slices.Repeat([]int64{int64(n)}, n)...)
		return builder.Append(nil)
	}, 3))
	read := func(list string, skip bool) (*decode.Batch, error) {
		features, err := decode.ParseFeatures(list)
		require.NoError(t, err)
		return firstBatch(t, newLoader(t, folder, decode.Options{Shuffle: decode.ShuffleNone, Features: features, FeaturesOnly: true, SkipBad: skip}))
	}
	batch, err := read("a:b:bytes, x:float:2, some:int64:*, absent:int64:*", false)
	require.NoError(t, err)
	assert.Equal(t, [][]byte{[]byte("id0"), []byte("id1"), []byte("id2")}, batch.Column("a:b").Bytes)
	assert.Equal(t, []float32{0, 0.5, 1, 0.5, 2, 0.5}, batch.Column("x").Floats)
	assert.Equal(t, []int64{1, 2, 2}, batch.Column("some").Ints)
	assert.Equal(t, []int{0, 0, 1, 3}, batch.Column("some").Offsets)
	assert.Equal(t, []int{0, 0, 0, 0}, batch.Column("absent").Offsets)

	batch, err = read("x:float:2,some:int64", true)
	require.NoError(t, err)
	assert.Equal(t, []float32{1, 0.5}, batch.Column("x").Floats)

	for list, want := range map[string]string{"x:int64:2": "is float", "x:float": "has 2 values, not 1", "y:float": "is missing"} {
		_, err := read(list, false)
		assert.ErrorContains(t, err, want)
	}
	for _, list := range []string{"x", "x:double", ":float", "x:float:0"} {
		_, err := decode.ParseFeatures(list)
		assert.ErrorContains(t, err, "NAME:TYPE")
	}
}

func TestADerivedFieldRunsOnceASampleIfAskedFor(t *testing.T) {
	var calls atomic.Int64
	options := decode.Options{
		BatchSize: 20, Shuffle: decode.ShuffleNone, Features: []decode.Feature{{Name: "length", Kind: proto.Int64}},
		Derived: map[string]func(*sample.Sample, *proto.View, *decode.Column) error{
			"length": func(s *sample.Sample, _ *proto.View, column *decode.Column) error {
				calls.Add(1)
				column.Ints = append(column.Ints, int64(len(sample.First[*sample.Text](s).Value)))
				return nil
			},
			"unasked": func(*sample.Sample, *proto.View, *decode.Column) error { return errors.New("it ran") },
		},
	}
	batch, err := firstBatch(t, newLoader(t, publish(t, record.None, numbered(square, 12)), options))
	require.NoError(t, err)
	assert.Equal(t, []int64{1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2}, batch.Column("length").Ints)
	assert.EqualValues(t, 12, calls.Load())
}

func TestStraightFromFiles(t *testing.T) {
	files := fixture.Files{"train/b/bad.png": nil, "test/a/9.png": fixture.PNG(2, 2, 0)}
	for n := range 6 {
		files[fmt.Sprintf("train/%c/%d.png", 'a'+n/3, n)] = fixture.PNG(2, 2, n)
	}
	listing, err := source.Folder(files.Write(t), source.Options{}).List(t.Context())
	require.NoError(t, err)
	_, err = decode.NewSourceLoader(t.Context(), listing, "", decode.Options{})
	assert.ErrorContains(t, err, "Split")

	loader, err := decode.NewSourceLoader(t.Context(), listing, "train", decode.Options{})
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "b"}, loader.Classes())
	assert.ErrorContains(t, lastError(loader.Epoch(t.Context(), 0)), "bad.png")

	batch, err := loader.Gather(t.Context(), 0, 4, 0, 4)
	require.NoError(t, err)
	assert.Equal(t, []string{"train/b/4.png", "train/a/0.png", "train/b/4.png"}, batch.Keys)
	assert.Equal(t, []int64{1, 0, 1}, batch.Classes)
	_, err = loader.Gather(t.Context(), 0, 7)
	assert.ErrorContains(t, err, "no sample 7")
}

func TestCaptchaTrainersOwnFile(t *testing.T) {
	path := testenv.Corpus(t, "tfrecord", "captcha_trainer-mnist-test.tfrecords")
	loader := newLoader(t, path, decode.Options{Encoder: digits(t), Transform: pipeline(t, "gray,resize=150x50:opencv,transpose,unit")})
	samples := 0
	for batch, err := range loader.Epoch(t.Context(), 0) {
		require.NoError(t, err)
		require.Equal(t, []int{batch.Len(), 150, 50, 1}, batch.Images.Shape)
		for row, ids := range batch.Sparse.Rows() {
			require.Equal(t, []int32{int32(batch.Texts[row][0] - '0')}, ids)
			samples++
		}
	}
	assert.Equal(t, 1000, samples)
}
