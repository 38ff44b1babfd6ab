package check_test

import (
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	protobuf "google.golang.org/protobuf/proto"

	"github.com/tfshard/tfshard/check"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/testenv"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
)

var deep = check.Options{Deep: true}

func sample(seed int, key string, label any) []byte {
	return example("image", fixture.PNG(4, 4, seed), "key", key, "label", label)
}

func TestDeepChecksExamplesImagesAndClasses(t *testing.T) {
	photo := fixture.JPEG(64, 64, 0)
	files := publish(t, shard.Manifest{Description: schema.Description{Classes: []string{"a"}}}, record.Gzip, [][]byte{
		sample(0, "sound", 0), []byte("text"), []byte("\x1a\x05other"), example("image", photo[:len(photo)-99], "key", "cut", "label", 0), sample(1, "past", 1),
	})
	assert.Empty(t, faults(t, files, check.Options{}))
	assert.Regexp(t, `^.*record 1 .*not a valid Example.*
.*record 2 .*not an Example.*
.*record 3 .*\(cut\).*JPEG.*
.*record 4 .*\(past\): its class is 1.*
$`, faults(t, files, deep))
}

func TestDeepChecksTextAgainstACharset(t *testing.T) {
	samples := [][]byte{sample(0, "a", "ab"), sample(1, "b", "abc")}
	assert.Regexp(t, `^.*record 1 .*c.*\n$`, faults(t, publish(t, shard.Manifest{Description: schema.Description{Charset: []string{"a", "b"}}}, record.None, samples), deep))

	bare := fixture.Files{"a.tfrecord": plain(samples...)}
	assert.Empty(t, faults(t, bare, deep))
	charset, err := label.NewCharset("ab", label.Options{})
	require.NoError(t, err)
	assert.Regexp(t, `^.*record 1 .*c.*\n$`, faults(t, bare, check.Options{Deep: true, Charset: charset}))
}

func TestDeepBlamesTheRecordsThatDifferFromMost(t *testing.T) {
	train := slices.Concat([][]byte{example("key", "first")}, rows(0, 3000), [][]byte{example("key", "last", "n", 0.5, "note", "")})
	files := fixture.Files{"train.tfrecord": plain(train...), "test.tfrecord": plain(example("key", "no n")), "val.tfrecord": plain(example("n", "7"))}
	assert.Regexp(t, `^train.tfrecord: record 0 at byte 0 \(first\): feature "n" is missing, and is in 3,001 of the split's 3,002 records.*
train.tfrecord: record 3001 .* feature "note" is here, but missing from most records.*
train.tfrecord: record 3001 .* feature "n" is float, and int64 in 3,000 other records
val.tfrecord: record 0 .* feature "n" is bytes, and int64 in 3,000 other records
$`, faults(t, files, deep))
	assert.NotContains(t, faults(t, files, check.Options{Deep: true, Optional: []string{"n", "note"}}), "missing")

	declared := publish(t, shard.Manifest{Description: schema.Description{Features: map[string]string{"n": "float"}}}, record.None, rows(0, 1))
	assert.Contains(t, faults(t, declared, deep), `feature "n" is int64, and float in the manifest`)
}

func TestDeepTakesASparseTableForWhatItIs(t *testing.T) {
	files := fixture.Files{"a.tfrecord": plain(example("a", 1), example("a", 1), example("a", 1), example("b", 1), example("b", 1))}
	report := verify(t, files, deep)
	assert.Empty(t, report.Problems)
	assert.Contains(t, report.Unchecked[1], "a table with empty cells")
}

func TestDeepChecksFeatureLists(t *testing.T) {
	sequence := func(steps ...*proto.Feature) []byte {
		lists := &proto.FeatureLists{FeatureList: map[string]*proto.FeatureList{"steps": {Feature: steps}}}
		payload, err := protobuf.Marshal(&proto.SequenceExample{FeatureLists: lists})
		require.NoError(t, err)
		return payload
	}
	ints, floats := &proto.Feature{Kind: &proto.Feature_Int64List{}}, &proto.Feature{Kind: &proto.Feature_FloatList{}}
	files := fixture.Files{"a.tfrecord": plain(sequence(ints), sequence(), sequence(ints, ints), sequence(floats))}
	assert.Regexp(t, `^.*record 3 .*"steps" is float, and int64 in 2 other records\n$`, faults(t, files, deep))
}

func TestDeepFindsRepeatedKeysAndImages(t *testing.T) {
	files := fixture.Files{
		"train-0-of-2": plain(sample(0, "a", 0), sample(1, "b", 0), sample(0, "a twin", 0)),
		"train-1-of-2": plain(sample(2, "a", 0), sample(1, "c", 1)),
		"val-0-of-1":   plain(sample(3, "a", 0), sample(2, "d", 0)),
	}
	assert.Regexp(t, `^train-1-of-2: record 0 .*: its key is repeated: it is also that of record 0 of train-0-of-2 \(a\)
train-1-of-2: record 1 .*\(c\): its image is under two labels: here with class 1, and with class 0 as record 1 of train-0-of-2 \(b\)
val-0-of-1: record 1 .*\(d\): its image is in two splits: here in val, and in train as record 0 of train-1-of-2 \(a\)
$`, faults(t, files, deep))

	many := fixture.Files{"a.tfrecord": plain(rows(0, 150000)...), "b.tfrecord": plain(rows(149998, 4)...)}
	assert.Equal(t, 2, strings.Count(faults(t, many, deep), "its key is repeated"))
}

func TestDeepAcceptsTFDSsMarkForNoLabel(t *testing.T) {
	files := fixture.Files{
		"dataset_info.json":              []byte(`{"name": "x", "splits": [{"name": "test", "shardLengths": ["3"]}]}`),
		"label.labels.txt":               []byte("cat\n"),
		"x-test.tfrecord-00000-of-00001": plain(sample(0, "a", -1), sample(1, "b", 0), sample(2, "c", 1)),
	}
	assert.Regexp(t, "^.*record 2 .*its class is 1.*\n$", faults(t, files, deep))
}

func TestDeepReportsBoxesOnAnUnsureFrame(t *testing.T) {
	// An EXIF segment that turns the image by a quarter.
	exif := []byte("Exif\x00\x00MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00\x00\x00\x00\x00")
	boxed := func(width, height int) []byte {
		photo := fixture.JPEG(width, height, 0)
		photo = slices.Concat(photo[:2], binary.BigEndian.AppendUint16([]byte{0xff, 0xe1}, uint16(len(exif)+2)), exif, photo[2:])
		const box = "image/object/bbox/"
		return example("image/encoded", photo, "image/width", width, "image/height", height, box+"xmin", 0.1, box+"ymin", 0.1, box+"xmax", 0.5, box+"ymax", 0.5)
	}
	assert.Regexp(t, "^.*record 1 .*EXIF rotation.*either way.*\n$", faults(t, fixture.Files{"a.record": plain(boxed(16, 8), boxed(8, 8))}, deep))
}

func TestRealFilesPassForWhatTheyAre(t *testing.T) {
	for name, options := range map[string]check.Options{
		"captcha_trainer-mnist-test.tfrecords":             deep,
		"raccoon-test.record":                              deep,
		"datumaro-detection-train.tfrecord":                deep,
		"dareblopy-test-small-gzip-r00.tfrecords":          deep,
		"ml4ir-ranking-sequence.tfrecord":                  deep,
		"spotify-iris-train-part-00000-of-00003.tfrecords": deep,
		"spotify-taxi-part-00000-of-00004.tfrecords.gz":    deep,
		"nucleus-test_reads.fastq.tfrecord.gz":             {},
	} {
		_, err := check.Verify(t.Context(), []string{testenv.Corpus(t, "tfrecord", name)}, options)
		assert.NoError(t, err)
	}
}
