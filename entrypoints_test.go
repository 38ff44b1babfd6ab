package tfshard

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/check"
	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/encode"
	"github.com/tfshard/tfshard/inspect"
	"github.com/tfshard/tfshard/internal/records/entrypoints"
	"github.com/tfshard/tfshard/internal/records/fetch"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/shard/reshard"
	"github.com/tfshard/tfshard/source"
	"github.com/tfshard/tfshard/store"
	"github.com/tfshard/tfshard/transform"
)

const photoCount = 9

// photo is a JPEG in some orientation, with enough bytes to pay for entry points, or else a PNG.
func photo(n int) []byte {
	if n == 4 {
		return fixture.PNG(90, 70, n)
	}
	return slices.Concat(fixture.Oriented(fixture.JPEG(200, 120, n), 1+n%8), make([]byte, 20_000))
}

func packPhotos(t *testing.T, options encode.Options) string {
	from, to := t.TempDir(), t.TempDir()
	for n := range photoCount {
		require.NoError(t, os.WriteFile(filepath.Join(from, fmt.Sprint(n, "_.jpg")), photo(n), 0o600))
	}
	_, err := encode.Pack(t.Context(), source.At(from, source.Options{LabelPattern: `^[^_]+`}), to, options)
	require.NoError(t, err)
	return to
}

func openSet(t *testing.T, folder string) *shard.Set {
	set, err := shard.Open(t.Context(), folder, shard.Options{})
	require.NoError(t, err)
	return set
}

// requireEntryPoints requires a sound set in which each record has just the entry points of its image.
func requireEntryPoints(t *testing.T, folder string) {
	t.Helper()
	_, err := check.Verify(t.Context(), []string{folder}, check.Options{})
	require.NoError(t, err)
	var finder entrypoints.Finder
	var cursor entrypoints.Cursor
	defer cursor.Close()
	found := 0
	for _, span := range fetch.Whole(openSet(t, folder).Shards...) {
		require.NoError(t, span.Walk(t.Context(), func(r fetch.Record) error {
			stored := cursor.At(t.Context(), span.Shard, r.Place.Record, len(r.Payload), nil)
			require.Equal(t, string(finder.InRecord(r.Payload)), string(stored))
			found += min(len(stored), 1)
			return nil
		}))
	}
	require.GreaterOrEqual(t, found, photoCount-1)
}

func TestEveryWriterStoresEntryPoints(t *testing.T) {
	ctx, packed := t.Context(), packPhotos(t, encode.Options{Shards: 2})
	requireEntryPoints(t, packed)
	requireEntryPoints(t, packPhotos(t, encode.Options{Quality: 100, Transform: transform.Pipeline{transform.Resize(600, 40, transform.Nearest)}}))

	for _, options := range []reshard.Options{{}, {Shards: 3}, {Shuffle: true}, {ShardSize: 70_000}} {
		folder := t.TempDir()
		_, err := reshard.Run(ctx, []string{packed}, folder, options)
		require.NoError(t, err)
		requireEntryPoints(t, folder)
	}
	repaired := t.TempDir()
	_, err := check.Repair(ctx, packed, repaired, check.RepairOptions{})
	require.NoError(t, err)
	requireEntryPoints(t, repaired)

	written := t.TempDir()
	for _, options := range []encode.Options{{}, {Append: true}} {
		writer, err := encode.NewWriter(ctx, written, sample.Spec{{Name: "image", Kind: "image"}}, options)
		require.NoError(t, err)
		for n := range photoCount {
			require.NoError(t, writer.Add(sample.New("", &sample.Image{Files: [][]byte{photo(n)}})))
		}
		_, err = writer.Commit()
		require.NoError(t, err)
		requireEntryPoints(t, written)
	}

	_, err = encode.Pack(ctx, source.At("examples/samples/digits", source.Options{LabelPattern: `^[^_]+`}), packed, encode.Options{Shards: 2, Overwrite: true})
	require.NoError(t, err)
	left, _ := filepath.Glob(filepath.Join(packed, "index", "*.entries"))
	require.Empty(t, left)
}

func twoEpochsOfCrops(t *testing.T, folder string) (pixels []byte) {
	steps, err := transform.Parse("rgb,random-resized-crop=32")
	require.NoError(t, err)
	loader, err := decode.NewLoader(t.Context(), openSet(t, folder), decode.Options{BatchSize: 4, Transform: steps})
	require.NoError(t, err)
	for batch, err := range loader.Epochs(t.Context(), 2) {
		require.NoError(t, err)
		pixels = append(pixels, batch.Images.Uint8...)
	}
	return pixels
}

func TestEntryPointsAreOnlyAShortCut(t *testing.T) {
	ctx, folder := t.Context(), packPhotos(t, encode.Options{Shards: 2})
	want, files, shards := twoEpochsOfCrops(t, folder), fixture.Read(t, folder), openSet(t, folder).Shards
	path := entrypoints.Path(shards[0])
	for name, spoil := range map[string]func() error{
		"missing": func() error { return os.Remove(path) },
		"cut":     func() error { return os.Truncate(path, 100) },
		"swapped": func() error { return os.WriteFile(path, entrypoints.Load(ctx, shards[1]), 0o600) },
		"garbage": func() error { return os.WriteFile(path, photo(0), 0o600) },
	} {
		require.NoError(t, spoil())
		require.Equal(t, want, twoEpochsOfCrops(t, folder), name)
		_, err := check.Verify(ctx, []string{folder}, check.Options{})
		require.ErrorContains(t, err, filepath.Base(path), name)
		report, err := inspect.Index(ctx, folder, inspect.IndexOptions{})
		require.NoError(t, err)
		require.Equal(t, []string{path}, report.Written)
		require.Equal(t, files, fixture.Read(t, folder), name)
	}

	manifest := shards[0].Manifest
	for _, s := range shards {
		s.Entry.EntryPointsChecksum = ""
		require.NoError(t, os.Remove(entrypoints.Path(s)))
	}
	require.NoError(t, os.WriteFile(filepath.Join(folder, "tfshard.json"), manifest.Encode(), 0o600))
	require.Equal(t, want, twoEpochsOfCrops(t, folder), "learned")
	_, err := inspect.Index(ctx, folder, inspect.IndexOptions{})
	require.NoError(t, err)
	require.Equal(t, files, fixture.Read(t, folder), "added to a set that had none")

	require.NoError(t, os.Remove(filepath.Join(folder, "tfshard.json")))
	require.NoError(t, os.RemoveAll(filepath.Join(folder, "index")))
	_, err = inspect.Index(ctx, folder, inspect.IndexOptions{})
	require.NoError(t, err)
	requireEntryPoints(t, folder)
}

// remote makes the local disk look like a bucket.
type remote struct{ store.Local }

func (r remote) Open(ctx context.Context, path string) (store.File, error) {
	return r.Local.Open(ctx, strings.TrimPrefix(path, "remote://"))
}

func TestRemoteEntryPointsArriveInTheBackground(t *testing.T) {
	set, err := shard.Open(t.Context(), packPhotos(t, encode.Options{}), shard.Options{Store: remote{}})
	require.NoError(t, err)
	var cursor entrypoints.Cursor
	s, memory := set.Shards[0], entrypoints.NewMemory(1<<20)
	file := entrypoints.Load(t.Context(), s)
	s.Path = "remote://" + s.Path
	require.Empty(t, cursor.At(t.Context(), s, 0, 1<<20, memory))
	cursor.Close()
	for n := range int64(photoCount) {
		require.Equal(t, string(cursor.In(file, n)), string(cursor.At(t.Context(), s, n, 1<<20, memory)))
	}
}
