package encode_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/encode"
	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/storetest"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/source"
	"github.com/tfshard/tfshard/store"
)

func packOn(t *testing.T, disk store.Store, from string, options encode.Options) (*encode.Report, error) {
	options.Store, options.Workers = disk, 1
	return encode.Pack(t.Context(), source.Folder(from, source.Options{Store: disk}), "data", options)
}

func TestPackSurvivesEachFault(t *testing.T) {
	images := fixture.Files{"old/a/0.png": fixture.PNG(1, 1, 0), "new/a/1.png": fixture.PNG(1, 1, 1), "new/a/2.png": fixture.PNG(1, 1, 2)}
	images["more/a/3.png"] = fixture.PNG(1, 1, 3)
	images["photos/a/4.jpg"] = fixture.JPEG(640, 480, 4)
	for name, options := range map[string]encode.Options{
		"points":    {Append: true},
		"first":     {Shards: 2},
		"overwrite": {Overwrite: true, Schema: schema.TFDS},
		"append":    {Append: true},
		"again":     {Append: true, Shards: 2},
		"name":      {Name: "test"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			disk := storetest.NewMemory(t, ".", images)
			if name != "first" {
				_, err := packOn(t, disk, "old", encode.Options{})
				require.NoError(t, err)
			}
			if name == "again" || name == "overwrite" { // These start with two series.
				_, err := packOn(t, disk, "more", encode.Options{Append: true})
				require.NoError(t, err)
			}
			from := "new"
			if name == "points" {
				from = "photos"
				done := disk.Clone()
				_, err := packOn(t, done, from, options)
				require.NoError(t, err)
				require.Contains(t, fmt.Sprint(slices.Collect(maps.Keys(done.Files("data")))), ".entries")
			}
			storetest.Publisher{Disk: disk, Folder: "data", Run: func(files store.Store) error {
				_, err := packOn(t, files, from, options)
				return err
			}}.KeepsItsPromise(t)
		})
	}
}

func TestARerunReusesTheShardsWhoseInputIsUnchanged(t *testing.T) {
	images := fixture.Files{"in/train/a/bad.png": []byte("\x89PNG\r\n\x1a\n"), "in/test/a/0.png": fixture.PNG(4, 4, 0)}
	for n := range 6 {
		images[fmt.Sprintf("in/train/a/%d.png", n)] = fixture.PNG(4, 4, n)
	}
	images["in/train/a/foreign.pgm"] = []byte("P5 1 1 255 x")
	options, killed := encode.Options{Shards: 3, SkipBad: true}, storetest.NewMemory(t, ".", images)
	_, err := packOn(t, storetest.KillAt(killed, "Create", ".pending"), "in", options)
	require.Error(t, err)

	// reused also compares the outcome with that of a run from nothing.
	reused := func(changed fixture.Files, options encode.Options) int {
		disk, fresh := killed.Clone(), storetest.NewMemory(t, ".", images)
		for name, content := range changed {
			require.NoError(t, errors.Join(fileio.WriteFile(t.Context(), disk, name, content), fileio.WriteFile(t.Context(), fresh, name, content)))
		}
		got, err := packOn(t, disk, "in", options)
		require.NoError(t, err)
		want, err := packOn(t, fresh, "in", options)
		require.NoError(t, err)
		assert.Equal(t, fresh.Files("."), disk.Files("."))
		assert.Equal(t, fmt.Sprint(want.Problems, want.Copies, want.Warnings), fmt.Sprint(got.Problems, got.Copies, got.Warnings))
		assert.NotEmpty(t, got.Warnings, "TensorFlow reads no PGM")
		assert.NotEmpty(t, got.Copies, "the splits share an image")
		return got.Reused
	}
	assert.Equal(t, 4, reused(nil, options))
	assert.Equal(t, 3, reused(fixture.Files{"in/train/a/3.png": fixture.PNG(4, 4, 9)}, options), "another image of the same size")
	assert.Equal(t, 3, reused(fixture.Files{"in/train/a/bad.png": fixture.PNG(4, 4, 9)}, options))
	options.Compression = record.Gzip
	assert.Zero(t, reused(nil, options))
}
