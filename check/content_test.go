package check_test

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"image"
	"image/png"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	protobuf "google.golang.org/protobuf/proto"

	"github.com/tfshard/tfshard/check"
	"github.com/tfshard/tfshard/internal/records/publishing"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/storetest"
	"github.com/tfshard/tfshard/internal/testing/testenv"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
)

var deep = check.Options{Deep: true}

func labelled(seed int, key string, label any) []byte {
	return example("image", fixture.PNG(4, 4, seed), "key", key, "label", label)
}

func TestDeepChecksExamplesImagesAndClasses(t *testing.T) {
	photo := fixture.JPEG(64, 64, 0)
	files := publish(t, shard.Manifest{Description: schema.Description{Classes: []string{"a"}}}, record.Gzip, [][]byte{
		labelled(0, "sound", 0), []byte("text"), []byte("\x1a\x05other"), example("image", photo[:len(photo)-99], "key", "cut", "label", 0), labelled(1, "past", 1),
	})
	assert.Empty(t, faults(t, files, check.Options{}))
	assert.Regexp(t, `^.*record 1 .*not a valid Example.*
.*record 2 .*not an Example.*
.*record 3 .*\(cut\).*JPEG.*
.*record 4 .*\(past\): its class is 1.*
$`, faults(t, files, deep))
}

func TestDeepChecksTextAgainstACharset(t *testing.T) {
	samples := [][]byte{labelled(0, "a", "ab"), labelled(1, "b", "abc")}
	assert.Regexp(t, `^.*record 1 .*c.*\n$`, faults(t, publish(t, shard.Manifest{Description: schema.Description{Charset: []string{"a", "b"}}}, record.None, samples), deep))

	bare := fixture.Files{"a.tfrecord": plain(samples...)}
	assert.Empty(t, faults(t, bare, deep))
	charset, err := label.ParseCharset("ab", label.Options{})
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
	assert.Contains(t, faults(t, declared, deep), `feature "n" is int64, and should be float`)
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
		"train-0-of-2": plain(labelled(0, "a", 0), labelled(1, "b", 0), labelled(0, "a twin", 0)),
		"train-1-of-2": plain(labelled(2, "a", 0), labelled(1, "c", 1)),
		"val-0-of-1":   plain(labelled(3, "a", 0), labelled(2, "d", 0)),
	}
	assert.Regexp(t, `^train-1-of-2: record 0 .*: its key is repeated: it is also that of record 0 of train-0-of-2 \(a\)
train-1-of-2: record 1 .*\(c\): its image is under two labels: here with class 1, and with class 0 as record 1 of train-0-of-2 \(b\)
val-0-of-1: record 1 .*\(d\): its image is in two splits: here in val, and in train as record 0 of train-1-of-2 \(a\)
$`, faults(t, files, deep))

	many := fixture.Files{"a.tfrecord": plain(rows(0, 150000)...), "b.tfrecord": plain(rows(149998, 4)...)}
	assert.Equal(t, 2, strings.Count(faults(t, many, deep), "its key is repeated"))
}

func TestDeepLetsSplitsShareABlankImageUnderOneLabel(t *testing.T) {
	var blank bytes.Buffer
	require.NoError(t, png.Encode(&blank, image.NewGray(image.Rect(0, 0, 4, 4))))
	of := func(label int) []byte { return plain(example("image", blank.Bytes(), "key", "a", "label", label)) }
	assert.Empty(t, faults(t, fixture.Files{"train.tfrecord": of(0), "val.tfrecord": of(0)}, deep))
	assert.Contains(t, faults(t, fixture.Files{"train.tfrecord": of(0), "val.tfrecord": of(1)}, deep), "under two labels")
}

func TestDeepAcceptsTFDSsMarkForNoLabel(t *testing.T) {
	files := fixture.Files{
		"dataset_info.json":              []byte(`{"name": "x", "splits": [{"name": "test", "shardLengths": ["3"]}]}`),
		"label.labels.txt":               []byte("cat\n"),
		"x-test.tfrecord-00000-of-00001": plain(labelled(0, "a", -1), labelled(1, "b", 0), labelled(2, "c", 1)),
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

// described publishes each split's records under a manifest of the spec, which nothing has checked them against.
func described(t *testing.T, spec sample.Spec, splits map[string][]*sample.Sample) fixture.Files {
	mapping, err := schema.Own.For(spec)
	require.NoError(t, err)
	disk, manifest := new(storetest.Memory), shard.Manifest{Description: mapping.Describe()}
	draft, err := publishing.Begin(t.Context(), "data", publishing.Options{Store: disk})
	require.NoError(t, err)
	for _, name := range slices.Sorted(maps.Keys(splits)) {
		entry, err := draft.Write(t.Context(), name+".tfrecord", record.None, func(add func([]byte) error) (err error) {
			for _, s := range splits[name] {
				var example proto.Builder
				err = cmp.Or(err, mapping.Write(&example, s), add(example.Append(nil)))
			}
			return err
		})
		require.NoError(t, err)
		manifest.Splits = append(manifest.Splits, shard.Split{Name: name, Shards: []shard.Entry{entry}})
	}
	require.NoError(t, draft.Commit(t.Context(), &manifest))
	draft.Close()
	return disk.Files("data")
}

func picture(seed int) *sample.Image { return &sample.Image{Files: [][]byte{fixture.PNG(4, 4, seed)}} }

func TestDeepRefusesTheBoxesAndTextThatReadingWould(t *testing.T) {
	spec := sample.Spec{{Name: "image", Kind: "image"}, {Name: "note", Kind: "text"}, {Name: "boxes", Kind: "objects", Columns: sample.Spec{{Name: "area", Kind: "floats"}}}}
	sound := sample.Box{X: 0.1, Y: 0.1, Width: 0.5, Height: 0.5}
	with := func(key, note string, box sample.Box, areas ...float32) *sample.Sample {
		objects := &sample.Objects{Boxes: []sample.Box{box}, Columns: []sample.Value{&sample.Floats{Values: areas}}}
		return sample.New(key, picture(len(key)), &sample.Text{Value: []byte(note)}, objects)
	}
	report := sameOnCluster(t, described(t, spec, map[string][]*sample.Sample{"train": {
		with("sound", "", sound, 1),
		with("pixels", "", sample.Box{X: 10, Y: 10, Width: 50, Height: 50}, 1),
		with("nan", "", sample.Box{X: float32(math.NaN()), Width: 0.5, Height: 0.5}, 1),
		with("swapped", "", sample.Box{X: 0.6, Y: 0.1, Width: -0.5, Height: 0.5}, 1),
		with("text", "\xff", sound, 1),
		with("two areas", "", sound, 1, 2),
	}}), deep)
	var keys []string
	for _, fault := range report.Problems {
		keys = append(keys, fault.Key)
	}
	assert.Equal(t, []string{"pixels", "nan", "swapped", "text", "two areas"}, keys)
}

func TestDeepRefusesAnotherWritersBadBoxes(t *testing.T) {
	boxed := func(seed int, left, right float64) []byte {
		const box = "image/object/bbox/"
		return example("image/encoded", fixture.PNG(4, 4, seed), box+"xmin", left, box+"ymin", 0.1, box+"xmax", right, box+"ymax", 0.5)
	}
	files := fixture.Files{"a.record": plain(boxed(0, 0.1, 0.5), boxed(1, 0.5, 0.1), boxed(2, 1, 3), boxed(3, 0.1, math.NaN()))}
	assert.Regexp(t, "^.*record 1 .*box.*\n.*record 2 .*box.*\n.*record 3 .*box.*\n$", faults(t, files, deep))
}

func TestDeepFindsAGroupInTwoSplits(t *testing.T) {
	spec, seed := sample.Spec{{Name: "image", Kind: "image"}, {Name: "group", Kind: "text"}}, 0
	of := func(groups ...string) (samples []*sample.Sample) {
		for _, group := range groups {
			seed++
			samples = append(samples, sample.New(fmt.Sprint(seed), picture(seed), &sample.Text{Value: []byte(group)}))
		}
		return samples
	}
	assert.Regexp(t, `^train.tfrecord: record 1 .*: its group "p2" is in two splits: here in train, and in test with record 0 of test.tfrecord \(1\)\n$`,
		faults(t, described(t, spec, map[string][]*sample.Sample{"test": of("p2", "p3", ""), "train": of("p1", "p2", "p2", "p1", "")}), deep))

	// Another writer's feature of that name may mean anything.
	other := fixture.Files{"train.tfrecord": plain(example("group", "a")), "test.tfrecord": plain(example("group", "a"))}
	assert.Empty(t, faults(t, other, deep))
}

func TestDeepChecksEveryImageWhereNoneIsTheMainOne(t *testing.T) {
	photo := fixture.JPEG(64, 64, 0)
	files := fixture.Files{"a.tfrecord": plain(example("left", photo, "right", photo), example("left", photo, "right", photo[:len(photo)-99]))}
	assert.Regexp(t, `^.*record 1 .*"right".*JPEG.*\n$`, faults(t, files, deep))
}

func TestDeepLetsAnOptionalLabelBeMissing(t *testing.T) {
	files := fixture.Files{"a.tfrecord": plain(labelled(0, "a", 0), example("image", fixture.PNG(4, 4, 1), "key", "b"), example("image", "junk", "key", "c"))}
	assert.Regexp(t, `^.*record 1 .*"label".*\n.*record 2 .*\n$`, faults(t, files, deep))
	assert.Regexp(t, `^.*record 2 .*\n$`, faults(t, files, check.Options{Deep: true, Optional: []string{"label"}}))
}
