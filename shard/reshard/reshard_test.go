package reshard_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tfshard/tfshard/check"
	"github.com/tfshard/tfshard/internal/records/publishing"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	_ "github.com/tfshard/tfshard/internal/testing/testenv" // Seeds rapid.
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/shard/reshard"
)

func Example() {
	folder, _ := os.MkdirTemp("", "reshard")
	defer os.RemoveAll(folder)
	input := filepath.Join(folder, "train.tfrecord")
	_ = os.WriteFile(input, fixture.Records(record.None, []byte("a"), []byte("b"), []byte("c")), 0o644)

	options := reshard.Options{Shards: 2, Shuffle: true, Compression: new(record.Gzip)}
	manifest, err := reshard.Run(context.Background(), []string{input}, filepath.Join(folder, "out"), options)
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(manifest.Splits[0].Shards[1].Name, manifest.Splits[0].Records())
	// Output: train-00001-of-00002.tfrecord 3
}

func numbered(from, to int) (payloads [][]byte) {
	for n := from; n < to; n++ {
		payloads = append(payloads, fmt.Appendf(nil, "%04d%s", n, strings.Repeat(".", n*7%40)))
	}
	return payloads
}

// payloadsIn verifies a set of one split, and returns its payloads.
func payloadsIn(t require.TestingT, folder string) (payloads [][]byte) {
	ctx := context.Background()
	_, err := check.Verify(ctx, []string{folder}, check.Options{})
	require.NoError(t, err)
	set, err := shard.Open(ctx, folder, shard.Options{})
	require.NoError(t, err)
	count, err := set.Len(ctx)
	require.NoError(t, err)
	for n := range count {
		payload, err := set.Record(ctx, n)
		require.NoError(t, err)
		payloads = append(payloads, payload)
	}
	return payloads
}

func TestPayloadsSurviveEveryLayout(t *testing.T) {
	compressions := []record.Compression{record.None, record.Gzip, record.Zlib, record.Snappy}
	rapid.Check(t, func(r *rapid.T) {
		files, total, out := fixture.Files{}, 0, t.TempDir()
		for i, size := range append(rapid.SliceOfN(rapid.IntRange(0, 6), 0, 3).Draw(r, "sizes"), 1) {
			files[fmt.Sprint(i, ".tfrecord")] = fixture.Records(rapid.SampledFrom(compressions).Draw(r, "from"), numbered(total, total+size)...)
			total += size
		}
		options := reshard.Options{
			Compression: new(rapid.SampledFrom(compressions).Draw(r, "to")),
			Shuffle:     rapid.Bool().Draw(r, "shuffle"), Workers: rapid.IntRange(1, 3).Draw(r, "workers"),
		}
		if options.Shards = rapid.IntRange(0, 4).Draw(r, "shards"); options.Shards == 0 {
			options.ShardSize = rapid.SampledFrom([]int64{0, 0, 30, 150, 400}).Draw(r, "size")
		}
		manifest, err := reshard.Run(t.Context(), []string{files.Write(t)}, out, options)
		require.NoError(r, err)

		got, entries := payloadsIn(r, out), manifest.Splits[0].Shards
		if options.Shuffle {
			slices.SortFunc(got, slices.Compare)
		}
		require.Equal(r, numbered(0, total), got)
		if options.Shards > 0 {
			require.Len(r, entries, min(options.Shards, total))
		}
		for _, entry := range entries {
			require.Equal(r, *options.Compression, entry.Compression)
			if options.ShardSize > 0 && entry.Compression == record.None && entry.Records > 1 {
				require.LessOrEqual(r, entry.Bytes, options.ShardSize)
			}
		}
	})
}

func TestShuffleDependsOnTheSeedAndNotOnMemory(t *testing.T) {
	input := fixture.Files{"a.tfrecord": fixture.Records(record.None, numbered(0, 300)...)}.Write(t)
	shuffle := func(seed uint64, memory int64) string {
		out := t.TempDir()
		_, err := reshard.Run(t.Context(), []string{input}, out, reshard.Options{Shuffle: true, Seed: seed, Memory: memory, Shards: 2})
		require.NoError(t, err)
		return out
	}
	inMemory := shuffle(1, 0)
	require.Equal(t, fixture.Read(t, inMemory), fixture.Read(t, shuffle(1, 400)), "piles, some of them dealt again")
	require.NotEqual(t, payloadsIn(t, inMemory), payloadsIn(t, shuffle(2, 0)))

	early := 0
	for _, payload := range payloadsIn(t, inMemory)[:150] {
		if string(payload) < "0150" {
			early++
		}
	}
	require.InDelta(t, 75, early, 20)
}

func TestDamagePublishesNothing(t *testing.T) {
	input := t.TempDir()
	require.NoError(t, fixture.Publish(t.Context(), input, publishing.Options{}, shard.Manifest{}, record.None, numbered(0, 9)))
	swapped := numbered(0, 9)
	slices.Reverse(swapped)
	fixture.Files{setfile.ShardName("train", 0, 1): fixture.Records(record.None, swapped...)}.Add(t, input)

	for _, options := range []reshard.Options{{}, {Shards: 3, Workers: 3}, {ShardSize: 100}, {Shuffle: true}} {
		out := filepath.Join(t.TempDir(), "out")
		_, err := reshard.Run(t.Context(), []string{input}, out, options)
		require.ErrorContains(t, err, "swapped or replaced")
		require.NoDirExists(t, out)
	}
}

func TestInPlace(t *testing.T) {
	folder, described := t.TempDir(), schema.Description{Classes: []string{"a"}, Fields: sample.Spec{{Name: "label", Kind: "class"}}}
	require.NoError(t, fixture.Publish(t.Context(), folder, publishing.Options{}, shard.Manifest{Description: described}, record.Snappy, numbered(0, 3), numbered(3, 8)))
	_, err := reshard.Run(t.Context(), []string{folder}, folder, reshard.Options{Shards: 3})
	require.ErrorIs(t, err, publishing.ErrExists)
	_, err = reshard.Run(t.Context(), []string{filepath.Join(folder, setfile.ShardName("train", 0, 2))}, folder, reshard.Options{Overwrite: true})
	require.ErrorContains(t, err, "would delete the rest")

	manifest, err := reshard.Run(t.Context(), []string{folder}, folder, reshard.Options{Shards: 3, Overwrite: true})
	require.NoError(t, err)
	require.Equal(t, numbered(0, 8), payloadsIn(t, folder))
	require.Equal(t, described, manifest.Description)
	require.Equal(t, record.Snappy, manifest.Splits[0].Shards[2].Compression)
}

func TestSetsWithOtherClassesDoNotMerge(t *testing.T) {
	folders := []string{t.TempDir(), t.TempDir()}
	for _, folder := range folders {
		require.NoError(t, fixture.Publish(t.Context(), folder, publishing.Options{}, shard.Manifest{Description: schema.Description{Classes: []string{folder}}}, record.None, numbered(0, 1)))
	}
	_, err := reshard.Run(t.Context(), folders, t.TempDir(), reshard.Options{})
	require.ErrorContains(t, err, "classes or charset differ")
}

func TestSetsThatWereStoredDifferentlyDoNotMerge(t *testing.T) {
	types := map[string]string{"label": "int64"}
	for want, other := range map[string]schema.Description{
		"fields differ":        {Fields: sample.Spec{{Name: "label", Kind: "classes"}}},
		"transform differs":    {Transform: "window=40:400"},
		"feature names differ": {Schema: "imagenet"},
		"features differ":      {Features: map[string]string{"label": "bytes"}},
	} {
		folders := []string{t.TempDir(), t.TempDir()}
		for i, described := range []schema.Description{{Features: types, Fields: sample.Spec{{Name: "label", Kind: "class"}}}, other} {
			require.NoError(t, fixture.Publish(t.Context(), folders[i], publishing.Options{}, shard.Manifest{Description: described}, record.None, numbered(0, 1)))
		}
		_, err := reshard.Run(t.Context(), folders, t.TempDir(), reshard.Options{})
		require.ErrorContains(t, err, want)
	}
}

func TestAShardThatTheManifestLacksIsNotLeftOut(t *testing.T) {
	folder := t.TempDir()
	require.NoError(t, fixture.Publish(t.Context(), folder, publishing.Options{}, shard.Manifest{}, record.None, numbered(0, 3)))
	fixture.Files{"train-more.tfrecord": fixture.Records(record.None, numbered(3, 5)...)}.Add(t, folder)
	out := t.TempDir()
	_, err := reshard.Run(t.Context(), []string{folder}, out, reshard.Options{})
	require.ErrorContains(t, err, "train-more.tfrecord: the manifest does not list this shard")

	_, err = reshard.Run(t.Context(), []string{folder, filepath.Join(folder, "train-more.tfrecord")}, out, reshard.Options{})
	require.NoError(t, err)
	require.Equal(t, numbered(0, 5), payloadsIn(t, out))
}
