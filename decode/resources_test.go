package decode_test

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/storetest"
	"github.com/tfshard/tfshard/internal/testing/testenv"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
)

// synctest fails a test if a goroutine outlives it.
func TestNoGoroutineOrFileOutlivesTheLoop(t *testing.T) {
	folder, broken := publish(t, record.Gzip, numbered(square, slices.Repeat([]int{9}, 40)...)), errors.New("broken disk")
	for _, shuffle := range shuffles {
		for _, ending := range []error{nil, context.Canceled, broken} {
			synctest.Test(t, func(t *testing.T) {
				var failing atomic.Bool
				disk := &storetest.Spy{Fail: func(string, string) error { return map[bool]error{true: broken}[failing.Load()] }}
				options := decode.Options{
					BatchSize: 4, MinAfterDequeue: 8, Shuffle: shuffle, SkipBad: true, Workers: 3,
					Transform: pipeline(t, "resize=4"), Cache: decode.CacheOptions{Folder: t.TempDir(), Store: disk},
				}
				loader, err := tryLoader(folder, shard.Options{Store: disk}, options)
				require.NoError(t, err)
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				for _, err = range loader.Epochs(ctx, 2) {
					if ending == nil {
						break
					}
					if failing.Store(errors.Is(ending, broken)); !failing.Load() {
						cancel()
					}
				}
				assert.ErrorIs(t, err, ending)
				assert.Zero(t, disk.OpenFiles.Load())
			})
		}
	}
}

func TestStatsTellASlowConsumerFromSlowInput(t *testing.T) {
	folder := publish(t, record.None, numbered(square, 40))
	for _, slowInput := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			pause := func(wanted bool) {
				if wanted {
					time.Sleep(time.Second)
				}
			}
			disk := &storetest.Spy{Fail: func(operation, _ string) error { pause(slowInput && operation == "ReadAt"); return nil }}
			loader, err := tryLoader(folder, shard.Options{Store: disk}, decode.Options{BatchSize: 4})
			require.NoError(t, err)
			for _, err := range loader.Epoch(t.Context(), 0) {
				require.NoError(t, err)
				pause(!slowInput)
			}
			stats := loader.Stats()
			assert.Equal(t, slowInput, stats.Reading > 0 && stats.WaitingForInput > 0)
			assert.Equal(t, !slowInput, stats.WaitingForConsumer >= 9*time.Second)
		})
	}
}

func TestSteadyStateAllocatesNothingASample(t *testing.T) {
	testenv.Heavy(t) // Under the race detector a sync.Pool also drops what it is given.
	const samples = 3000
	photo := fixture.JPEG(24, 16, 0)
	folder := publish(t, record.None, numbered(func(n int) []byte {
		return example(n, [][]byte{fixture.PNG(9+n%5, 9, n), photo}[n%2])
	}, samples/2, samples/2))
	features, _ := decode.ParseFeatures("n:int64,key:bytes")
	for name, options := range map[string]decode.Options{
		"buffer":   {Transform: pipeline(t, "random-resized-crop=8,flip,normalize=imagenet"), Features: features},
		"global":   {Transform: pipeline(t, "gray,resize=8x4,transpose,unit"), Shuffle: decode.ShuffleGlobal},
		"padded":   {Transform: pipeline(t, "gray,resize-height=4"), Pad: true, Bucket: 2},
		"cached":   {Transform: pipeline(t, "resize=8,flip"), Cache: decode.CacheOptions{Folder: t.TempDir()}},
		"features": {Features: features, FeaturesOnly: true},
	} {
		options.BatchSize, options.Workers = 100, 2
		loader := newLoader(t, folder, options)
		var before, after runtime.MemStats
		least := uint64(samples)
		for epoch := range 5 {
			runtime.ReadMemStats(&before)
			for batch, err := range loader.Epoch(t.Context(), epoch) {
				require.NoError(t, err)
				batch.Release()
			}
			runtime.ReadMemStats(&after)
			least = min(least, after.Mallocs-before.Mallocs)
		}
		assert.Less(t, least, uint64(samples/5), name)
	}
}

func TestManyWorkersOpenEachShardOnce(t *testing.T) {
	const shards = 40
	folder := publish(t, record.None, numbered(square, slices.Repeat([]int{20}, shards)...))
	var opened atomic.Int64
	disk := &storetest.Spy{Fail: func(operation, _ string) error {
		if operation == "Open" {
			opened.Add(1)
		}
		return nil
	}}
	loader, err := tryLoader(folder, shard.Options{Store: disk}, decode.Options{Shuffle: decode.ShuffleGlobal, Workers: 64})
	require.NoError(t, err)
	opened.Store(0)
	collect(t, loader.Epochs(t.Context(), 2))
	assert.EqualValues(t, shards, opened.Load())
}
