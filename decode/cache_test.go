package decode_test

import (
	"os"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/storetest"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
)

func TestTheCacheChangesNoBatch(t *testing.T) {
	var warnings atomic.Int64
	folder := publish(t, record.None, numbered(square, 20))
	cache := decode.CacheOptions{Folder: t.TempDir(), Warn: func(error) { warnings.Add(1) }}
	// hits reads an epoch with the cache, compares it with one without, and returns the number of hits.
	hits := func(spec string) int {
		options := decode.Options{BatchSize: 8, Transform: pipeline(t, spec)}
		want := collect(t, newLoader(t, folder, options).Epoch(t.Context(), 1))
		options.Cache = cache
		loader := newLoader(t, folder, options)
		assert.Equal(t, want, collect(t, loader.Epoch(t.Context(), 1)), spec)
		return int(loader.Stats().CacheHits)
	}
	const augmented = "gray,resize=8,random-crop=5,flip,unit"
	assert.Equal(t, 0, hits(augmented))
	assert.Equal(t, 20, hits(augmented))
	assert.Equal(t, 20, hits("gray,resize=8,center-crop=7,flip"), "a longer prefix starts from the stored one")
	assert.Equal(t, 0, hits("gray,resize=9,flip"), "a changed step")

	shards := numbered(square, 20)
	shards[0][3] = example(3, fixture.PNG(6, 6, 99))
	folder = publish(t, record.None, shards)
	assert.Equal(t, 19, hits(augmented), "a changed image")
	assert.Zero(t, warnings.Load())

	damaged := fixture.Read(t, cache.Folder)
	for _, content := range damaged {
		content[20]++
	}
	damaged.Add(t, cache.Folder)
	assert.Less(t, hits(augmented), 20)
	assert.Positive(t, warnings.Load())
	hits(augmented) // Those that were hits before the damage showed went with their file.
	assert.Equal(t, 20, hits(augmented))

	warnings.Store(0)
	cache.Folder, cache.Store = t.TempDir(), &storetest.Spy{Fail: func(operation, _ string) error {
		return map[string]error{"Write": syscall.ENOSPC}[operation]
	}}
	assert.Equal(t, 0, hits(augmented), "a full disk")
	assert.EqualValues(t, 1, warnings.Load())
	assert.Empty(t, fixture.Read(t, cache.Folder))
}

func TestAWarmRunReadsEachRecordOnce(t *testing.T) {
	folder := publish(t, record.None, numbered(func(n int) []byte { return example(n, fixture.PNG(40, 40, n)) }, 30, 30))
	options := decode.Options{BatchSize: 4, Transform: pipeline(t, "resize=8,flip")}
	want := collect(t, newLoader(t, folder, options).Epochs(t.Context(), 3))
	options.Cache.Folder = t.TempDir()
	collect(t, newLoader(t, folder, options).Epoch(t.Context(), 0))

	var disk storetest.Spy
	loader, err := tryLoader(folder, shard.Options{Store: &disk}, options)
	require.NoError(t, err)
	got := collect(t, loader.Epoch(t.Context(), 0))
	first := disk.BytesRead.Load()
	got = append(got, collect(t, loader.Epoch(t.Context(), 1))...)
	assert.Less(t, disk.BytesRead.Load()-first, first/10)

	// Without its pixels, a remembered record is read after all.
	require.NoError(t, os.RemoveAll(options.Cache.Folder))
	assert.Equal(t, want, append(got, collect(t, loader.Epoch(t.Context(), 2))...))
	assert.EqualValues(t, 60, loader.Stats().CacheMisses)
}
