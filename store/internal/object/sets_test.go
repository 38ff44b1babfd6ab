package object_test

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/encode"
	"github.com/tfshard/tfshard/internal/records/publishing"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/source"
	"github.com/tfshard/tfshard/store"
	"github.com/tfshard/tfshard/transform"
)

func publish(t *testing.T, files store.Store, words ...string) error {
	var shards [][][]byte
	for _, word := range words {
		shards = append(shards, [][]byte{[]byte(word)})
	}
	return fixture.Publish(t.Context(), "s3://b/set", publishing.Options{Store: files, Overwrite: true}, shard.Manifest{}, record.None, shards...)
}

func visible(b *bucket) map[string][]byte {
	objects := b.clone().objects
	maps.DeleteFunc(objects, func(key string, _ []byte) bool { return strings.Contains(key, "/.") })
	return objects
}

// Each request fails in turn, before it arrives or after, and alone or with all that follow.
func TestPublishingKeepsItsPromise(t *testing.T) {
	for name, old := range map[string][]string{"first": nil, "same names": {"a", "b"}, "other names": {"a"}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { keepsPromise(t, old) })
		})
	}
}

func keepsPromise(t *testing.T, old []string) {
	before := newBucket()
	before.put("set/notes.txt", []byte("not ours"))
	if old != nil {
		require.NoError(t, publish(t, (&client{bucket: before}).store(), old...))
	}
	after, outcomes := before.clone(), map[string]int{}
	require.NoError(t, publish(t, (&client{bucket: after}).store(), "c", "d"))
	for _, killed := range []bool{false, true} {
		for n, failed := int64(1), true; failed; n++ {
			var count atomic.Int64
			var story atomic.Value
			disk := before.clone()
			err := publish(t, (&client{bucket: disk, fail: func(request string, arrived bool) error {
				if i := count.Add(1); i == n {
					story.Store(fmt.Sprintf("%s, arrived: %t, killed: %t", request, arrived, killed))
				} else if i < n || !killed {
					return nil
				}
				return errDown
			}}).store(), "c", "d")
			failed = count.Load() >= n

			files, outcome := (&client{bucket: disk}).store(), "new"
			if _, err := shard.Find(t.Context(), shard.Options{Store: files}, "s3://b/set"); errors.Is(err, shard.ErrPending) {
				outcome = "pending"
			} else if assert.ObjectsAreEqual(before.objects, visible(disk)) {
				outcome = "old"
			} else {
				require.Equal(t, after.objects, visible(disk), story.Load())
			}
			outcomes[outcome]++
			require.True(t, err != nil || outcome == "new", story.Load())
			require.NoError(t, publish(t, files, "c", "d"), story.Load())
			require.Equal(t, after.objects, disk.objects, story.Load())
		}
	}
	assert.Len(t, outcomes, 3)
	t.Log(outcomes)
}

const samples = 600

// packed returns a bucket with images and their shards.
func packed(t *testing.T, compression record.Compression) *bucket {
	c := &client{bucket: newBucket(), latency: latency}
	for i := range samples {
		c.put(fmt.Sprintf("images/%d/%d.png", i%40, i), fixture.PNG(4, 4, i))
	}
	start, files := time.Now(), c.store()
	_, err := encode.Pack(t.Context(), source.Folder("s3://b/images", source.Options{Store: files}), "s3://b/set",
		encode.Options{Store: files, Shards: 3, Workers: 2, Compression: compression})
	require.NoError(t, err)
	assert.Less(t, time.Since(start), samples/3*latency)
	return c.bucket
}

func keysOf(t *testing.T, files store.Store, folder string, options decode.Options) (keys [][]string, states []decode.State) {
	set, err := shard.Open(t.Context(), folder, shard.Options{Store: files})
	require.NoError(t, err)
	loader, err := decode.NewLoader(t.Context(), set, options)
	require.NoError(t, err)
	for batch, err := range loader.Epochs(t.Context(), 2) {
		require.NoError(t, err)
		keys, states = append(keys, batch.Keys), append(states, batch.State())
	}
	return keys, states
}

func TestBatchesAreThoseOfALocalSet(t *testing.T) {
	for _, compression := range []record.Compression{record.None, record.Gzip} {
		var remote *bucket
		synctest.Test(t, func(t *testing.T) { remote = packed(t, compression) })
		copied := fixture.Files{}
		for key, content := range remote.objects {
			if name, ok := strings.CutPrefix(key, "set/"); ok {
				copied[name] = content
			}
		}
		local := copied.Write(t)
		for _, options := range []decode.Options{
			{MinAfterDequeue: 100}, {Shuffle: decode.ShuffleNone}, {Shuffle: decode.ShuffleGlobal},
			{Shuffle: decode.ShuffleGlobal, Rank: 1, World: 3, DropLast: true},
		} {
			options.BatchSize, options.Workers = 32, 2
			want, states := keysOf(t, nil, local, options)
			for _, done := range []int{0, 3} {
				if done > 0 {
					options.Resume = &states[done-1]
				}
				c := &client{bucket: remote, latency: 5 * time.Millisecond}
				got, _ := keysOf(t, c.store(), "s3://b/set", options)
				assert.Equal(t, want[done:], got)
				switch {
				case options.Shuffle == decode.ShuffleGlobal: // Near records share a request.
					assert.Greater(t, c.mostAtOnce, 2*options.Workers)
					assert.Less(t, c.reads, samples/10)
				case options.Shuffle == decode.ShuffleBuffer && done > 0:
					assert.Greater(t, c.mostAtOnce, 4*options.Workers)
					assert.Less(t, c.reads, 2*samples+15)
				default:
					assert.Less(t, c.reads, 15)
				}
			}
		}
	}
}

// The clock is simulated, so only waiting counts. The loop takes records of a photo's size at 7,000 a second.
func TestLatencyIsHiddenOnceReadingHasBegun(t *testing.T) {
	const rate, batchSize = 7000, 64
	var example proto.Builder
	example.Bytes("image", make([]byte, 110_000))
	remote, records := newBucket(), slices.Repeat([][]byte{example.Append(nil)}, 256)
	synctest.Test(t, func(t *testing.T) {
		require.NoError(t, fixture.Publish(t.Context(), "s3://b/set", publishing.Options{Store: (&client{bucket: remote}).store()},
			shard.Manifest{}, record.None, slices.Repeat([][][]byte{records}, 8)...))
	})
	for _, shuffle := range []decode.Shuffle{decode.ShuffleBuffer, decode.ShuffleGlobal} {
		synctest.Test(t, func(t *testing.T) {
			opened := time.Now()
			set, err := shard.Open(t.Context(), "s3://b/set", shard.Options{Store: (&client{bucket: remote, latency: 50 * time.Millisecond}).store()})
			require.NoError(t, err)
			loader, err := decode.NewLoader(t.Context(), set, decode.Options{FeaturesOnly: true, Shuffle: shuffle, BatchSize: batchSize, MinAfterDequeue: 1000, Prefetch: 2})
			require.NoError(t, err)
			var first time.Time
			var busy time.Duration
			for batch, err := range loader.Epochs(t.Context(), 4) {
				require.NoError(t, err)
				first, busy = cmp.Or(first, time.Now()), busy+batchSize*time.Second/rate
				time.Sleep(batchSize * time.Second / rate)
				batch.Release()
			}
			share := busy.Seconds() / time.Since(first).Seconds()
			t.Logf("%v: the first batch took %v, and the loop then kept %.2f of its rate", shuffle, first.Sub(opened), share)
			assert.Greater(t, share, 0.9)
		})
	}
}

func TestAWarmCacheStillStreams(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := &client{bucket: packed(t, record.None)}
		steps, err := transform.Parse("resize=2x2")
		require.NoError(t, err)
		options := decode.Options{Transform: steps, Cache: decode.CacheOptions{Folder: t.TempDir()}}
		keysOf(t, c.store(), "s3://b/set", options)
		keysOf(t, c.store(), "s3://b/set", options)
		assert.Less(t, c.reads, 25)
	})
}

func TestAnOutageIsNoBadSample(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := &client{bucket: packed(t, record.None), latency: latency, fail: func(request string, _ bool) error {
			return map[bool]error{true: errDown}[request == "read images/7/7.png"]
		}}
		images := source.Folder("s3://b/images", source.Options{Store: c.store()})
		_, err := encode.Pack(t.Context(), images, "s3://b/again", encode.Options{Store: c.store(), SkipBad: true})
		require.ErrorIs(t, err, store.ErrUnavailable)

		listing, err := images.List(t.Context())
		require.NoError(t, err)
		defer listing.Close()
		loader, err := decode.NewSourceLoader(t.Context(), listing, "", decode.Options{SkipBad: true})
		require.NoError(t, err)
		for _, err = range loader.Epoch(t.Context(), 0) { //nolint:revive // Only the last error matters.
		}
		require.ErrorIs(t, err, store.ErrUnavailable)
		assert.Greater(t, c.mostAtOnce, 100)
	})
}
