package shard_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
)

const petsInfo = `{"name": "pets", "version": "1.0.0", "fileFormat": "tfrecord", "splits": [
	{"name": "train", "shardLengths": ["2", "1"]},
	{"name": "extra", "shardLengths": [1], "filepathTemplate": "{SPLIT}.{SHARD_INDEX}"}]}`

func pets() fixture.Files {
	return fixture.Files{
		"dataset_info.json":                  []byte(petsInfo),
		"features.json":                      []byte(`{"featuresDict": {"features": {"label": {"classLabel": {"numClasses": "2"}}}}}`),
		"pets-train.tfrecord-00000-of-00002": fixture.Records(record.None, payload(0), payload(1)),
		"pets-train.tfrecord-00001-of-00002": fixture.Records(record.None, payload(2)),
		"extra.00000":                        fixture.Records(record.None, payload(3)),
	}
}

func TestTFDSDescribesItsFolder(t *testing.T) {
	files := pets()
	catalog, err := shard.Find(t.Context(), shard.Options{}, files.Write(t))
	require.NoError(t, err)
	assert.Equal(t, []string{"extra", "train"}, catalog.Splits())
	assert.Empty(t, catalog.Ignored)
	assert.Equal(t, []string{"0", "1"}, catalog.Shards[0].Manifest.Classes)

	files["label.labels.txt"] = []byte("\ufeffcat\r\nhot dog\r\n\r\n")
	set := open(t, files.Write(t), shard.Options{Split: "train"})
	assert.Equal(t, []string{"cat", "hot dog"}, set.Manifest.Classes)
	got, err := set.Record(t.Context(), 1)
	require.NoError(t, err)
	assert.Equal(t, payload(1), got)
}

func TestTFDSCountsShowACutBetweenRecords(t *testing.T) {
	files := pets()
	files["pets-train.tfrecord-00000-of-00002"] = fixture.Records(record.None, payload(0))
	elsewhere := fixture.Files{"pets.json": files["dataset_info.json"]}.Write(t)
	delete(files, "dataset_info.json")
	set := open(t, files.Write(t), shard.Options{Split: "train", Manifest: filepath.Join(elsewhere, "pets.json")})

	var cursor shard.Cursor
	defer cursor.Close()
	require.NoError(t, cursor.Start(t.Context(), set.Shards[0]))
	assert.ErrorContains(t, checkToEnd(&cursor), "it ends after 1 record, and the manifest says 2")
	require.NoError(t, cursor.Start(t.Context(), set.Shards[1]))
	assert.NoError(t, checkToEnd(&cursor))
}

func TestOtherDatasetInfoIsNoManifest(t *testing.T) {
	for _, text := range []string{`{"splits": {"train": {"num_examples": 3}}}`, `{"fileFormat": "array_record", "splits": [{"shardLengths": ["1"]}]}`, `{}`} {
		files := fixture.Files{"dataset_info.json": []byte(text), "a.tfrecord": nil}
		assert.Nil(t, open(t, files.Write(t), shard.Options{}).Manifest, text)
	}
	swelling := fmt.Sprintf(`{"name": %q, "splits": [{"shardLengths": [1], "name": %q, "filepathTemplate": %q}]}`,
		strings.Repeat("x", 1e5), strings.Repeat("{DATASET}", 1e4), strings.Repeat("{SPLIT}", 100))
	for text, want := range map[string]string{
		petsInfo[:50]: "damaged",
		swelling:      "a name of more than",
		`{"name": "../x", "splits": [{"shardLengths": ["1"]}]}`: "outside its folder",
	} {
		_, err := shard.Open(t.Context(), fixture.Files{"dataset_info.json": []byte(text)}.Write(t), shard.Options{})
		assert.ErrorContains(t, err, want)
	}
}
