package shard_test

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/store"
)

func folderOf(t *testing.T, names ...string) string {
	files := fixture.Files{}
	for _, name := range names {
		files[name] = fixture.Records(record.None, []byte(name))
	}
	return files.Write(t)
}

// describe gives each shard's split, with "!" after it if the shard is bad.
func describe(t *testing.T, path string) map[string]string {
	catalog, err := shard.Find(t.Context(), shard.Options{}, path)
	require.NoError(t, err)
	found := map[string]string{}
	for _, s := range catalog.Shards {
		if found[filepath.Base(s.Path)] = s.Split; s.Err != nil {
			found[filepath.Base(s.Path)] += "!"
		}
	}
	return found
}

func TestShardsAndSplitsAreChosenByName(t *testing.T) {
	want := map[string]string{
		"validation-00000-of-00001":          "validation",
		"pets-train.tfrecord-00000-of-00001": "train",
		"extra-0-of-1.tfrecord.gz":           "extra",
		"raccoon_TEST.record":                "test",
		"train00-512.tfrec":                  "train",
		"contest.tfrecords":                  "default",
	}
	others := []string{".hidden.tfrecord", "README.md", "train-00000-of-00001.idx", "train.tfrecord.tmp"}
	folder := folderOf(t, others...)
	for name := range want {
		fixture.Files{name: nil}.Add(t, folder)
	}
	assert.Equal(t, want, describe(t, folder))

	catalog, err := shard.Find(t.Context(), shard.Options{Split: "train"}, folder)
	require.NoError(t, err)
	assert.Len(t, catalog.Shards, 2)
	assert.Len(t, catalog.Ignored, len(others))
}

func TestSeriesMustBeWhole(t *testing.T) {
	for name, test := range map[string]struct {
		files []string
		want  map[string]string
	}{
		"gap":      {[]string{"a-00-of-03", "a-02-of-03"}, map[string]string{"a-00-of-03": "a", "a-01-of-03": "a!", "a-02-of-03": "a"}},
		"from one": {[]string{"a-1-of-2", "a-2-of-2"}, map[string]string{"a-1-of-2": "a", "a-2-of-2": "a"}},
		"too many": {[]string{"a-0-of-1", "a-1-of-1"}, map[string]string{"a-0-of-1": "a", "a-1-of-1": "a!"}},
		"leftover": {[]string{"a-0-of-1", "a-1-of-2"}, map[string]string{"a-0-of-1": "a", "a-1-of-2": "a!"}},
	} {
		assert.Equal(t, test.want, describe(t, folderOf(t, test.files...)), name)
	}
}

func TestPathForms(t *testing.T) {
	folder := folderOf(t, "a-00000-of-00002.rec", "a-00001-of-00002.rec", "b[1]@2", "sub/a-x", "sub/.a-y")
	both := map[string]string{"a-00000-of-00002.rec": "a", "a-00001-of-00002.rec": "a"}
	assert.Equal(t, both, describe(t, filepath.Join(folder, "a@2.rec")))
	assert.Equal(t, both, describe(t, filepath.Join(folder, "a-*")))
	assert.Equal(t, map[string]string{"b[1]@2": "default"}, describe(t, filepath.Join(folder, "b[1]@2")))
	assert.Equal(t, map[string]string{"a-x": "default"}, describe(t, filepath.Join(folder, "*", "*a-*")))

	for _, missing := range []string{"a@3.rec", "nothing"} {
		_, err := shard.Open(t.Context(), filepath.Join(folder, missing), shard.Options{})
		assert.ErrorIs(t, err, fs.ErrNotExist)
	}
	_, err := shard.Open(t.Context(), filepath.Join(folder, "c-*"), shard.Options{})
	assert.ErrorContains(t, err, "no file matches")
}

func TestSplitsAreNeverMixed(t *testing.T) {
	folder := folderOf(t, "train-0-of-1", "test-0-of-1")
	_, err := shard.Open(t.Context(), folder, shard.Options{})
	assert.Equal(t, problem.Usage, problem.KindOf(err))
	assert.ErrorContains(t, err, "(test, train)")
	_, err = shard.Open(t.Context(), folder, shard.Options{Split: "val"})
	assert.ErrorContains(t, err, "only test, train")
}

func TestAGlobKeepsTheManifest(t *testing.T) {
	folder := publish(t, record.None, 3, 4)
	set, err := shard.Open(t.Context(), filepath.Join(folder, "*"), shard.Options{})
	require.NoError(t, err)
	require.Len(t, set.Shards, 2)
	assert.EqualValues(t, 7, set.Manifest.Splits[0].Records())
}

func TestAGlobNoticesTheShardsThatItShouldHaveMatched(t *testing.T) {
	folder := publish(t, record.None, 1, 1, 1)
	name := func(i int) string { return setfile.ShardName("train", i, 3) }
	for _, removed := range []string{name(1), setfile.Manifest} {
		require.NoError(t, os.Remove(filepath.Join(folder, removed)))
		assert.Equal(t, map[string]string{name(0): "train", name(1): "train!", name(2): "train"}, describe(t, filepath.Join(folder, "train-*")))
		assert.Equal(t, map[string]string{name(0): "train", name(2): "train"}, describe(t, filepath.Join(folder, "train-0000[02]-*")))
	}
}

func TestBadManifestsAreRefused(t *testing.T) {
	folder := t.TempDir()
	for text, want := range map[string]string{
		`{"version": 1, "splits": [`: "damaged",
		`{}`:                         "no format version",
		`{"version": 99}`:            "upgrade tfshard",
		`{"version": 1, "splits": [{"name": "a", "shards": [{"name": "../x"}]}]}`: "outside its folder",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, setfile.Manifest), []byte(text), 0o644))
		_, err := shard.Open(t.Context(), folder, shard.Options{})
		assert.ErrorContains(t, err, want)
	}
}

func TestTheFilesThatDescribeASetStandForIt(t *testing.T) {
	own, tfds := publish(t, record.None, 1, 1), pets().Write(t)
	for _, pattern := range []string{own + "/*", own + "/index", own + "/index/*", tfds + "/*"} {
		expanded, err := filepath.Glob(pattern)
		require.NoError(t, err)
		catalog, problems := shard.Find(t.Context(), shard.Options{Split: "train"}, expanded...)
		assert.Empty(t, problems, pattern)
		assert.Len(t, catalog.Shards, 2, pattern)
	}
	catalog, err := shard.Find(t.Context(), shard.Options{}, tfds+"/*")
	require.NoError(t, err)
	assert.Len(t, catalog.Shards, 3)
}

func TestAManifestMayBeReformattedButNotChanged(t *testing.T) {
	files := smallSet(t, record.None)
	var members map[string]any
	require.NoError(t, json.Unmarshal(files[setfile.Manifest], &members))
	sorted, err := json.MarshalIndent(members, "", "\t")
	require.NoError(t, err)
	files[setfile.Manifest] = bytes.Replace(sorted, []byte("cat"), []byte(`\u0063at`), 1)
	assert.Equal(t, []string{"cat"}, open(t, files.Write(t), shard.Options{}).Manifest.Classes)

	files[setfile.Manifest] = bytes.Replace(sorted, []byte("cat"), []byte("dog"), 1)
	_, err = shard.Open(t.Context(), files.Write(t), shard.Options{})
	assert.ErrorContains(t, err, "was edited")
}

func TestURLsThatDifferOnlyByQueryAreNotTakenForOneShard(t *testing.T) {
	_, err := shard.Find(t.Context(), shard.Options{Store: store.Local{}}, "https://h/get?file=secret1", "https://h/get?file=secret2")
	assert.EqualError(t, err, "https://h/get is given with two different queries or users: give each in a call of its own")
}
