package cloud_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/check"
	"github.com/tfshard/tfshard/encode"
	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/internal/records/publishing"
	"github.com/tfshard/tfshard/internal/testing/cloudtest"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/storetest"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/source"
	"github.com/tfshard/tfshard/store"
	"github.com/tfshard/tfshard/store/cloud"
)

// server is one service, with a new folder on it.
type server struct {
	cloudtest.Service
	folder string
	direct store.Store
}

func onEach(t *testing.T, test func(*testing.T, server)) {
	t.Parallel()
	for _, service := range []cloudtest.Service{cloudtest.S3, cloudtest.GCS} {
		t.Run(service.Scheme, func(t *testing.T) {
			t.Parallel()
			test(t, server{service, service.Folder(t), store.OrDefault(nil)})
		})
	}
}

// through returns a store that reaches the server by way of a proxy.
func (s server) through(t *testing.T, options cloud.Options, choose func(*http.Request) cloudtest.Fault) store.Store {
	proxy := cloudtest.Proxy(t, s.Endpoint(t), choose)
	options.S3Endpoint, options.GCSEndpoint, options.Pause = proxy, proxy, time.Millisecond
	return cloud.New(options)
}

func noFault(*http.Request) cloudtest.Fault { return cloudtest.None }

func noise(size int) []byte {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	return content
}

func TestBehavesLikeAStore(t *testing.T) {
	onEach(t, func(t *testing.T, s server) { storetest.Conforms(t, s.direct, s.folder) })
}

func TestKeysAreTakenAsTheyAre(t *testing.T) {
	onEach(t, func(t *testing.T, s server) {
		const name = "__0x41__ +%20é"
		require.NoError(t, fileio.WriteFile(t.Context(), s.direct, address.Join(s.folder, name+"2"), nil))
		require.NoError(t, s.direct.Rename(t.Context(), address.Join(s.folder, name+"2"), address.Join(s.folder, name)))
		var names []string
		for info, err := range s.direct.List(t.Context(), s.folder) {
			require.NoError(t, err)
			names = append(names, info.Name())
		}
		assert.Equal(t, []string{name}, names)
	})
}

func TestListingsArePaged(t *testing.T) {
	onEach(t, func(t *testing.T, s server) {
		const count = 1010
		require.NoError(t, fileio.Each(t.Context(), s.folder, count, func(i int) error {
			return fileio.WriteFile(t.Context(), s.direct, address.Join(s.folder, fmt.Sprint(i)), nil)
		}))
		names := map[string]bool{}
		for info, err := range s.direct.List(t.Context(), s.folder) {
			require.NoError(t, err)
			names[info.Name()] = true
		}
		assert.Len(t, names, count)
	})
}

func TestPackingFromBucketToBucketGivesTheLocalBytes(t *testing.T) {
	onEach(t, func(t *testing.T, s server) {
		ctx, images, local := t.Context(), fixture.Files{}, t.TempDir()
		for i := range 12 {
			name := fmt.Sprintf("class %d/é+%d.png", i%2, i)
			images[name] = fixture.PNG(8, 8, i)
			require.NoError(t, fileio.WriteFile(ctx, s.direct, address.Join(s.folder, "images", name), images[name]))
		}
		_, err := encode.Pack(ctx, source.At(images.Write(t), source.Options{}), local, encode.Options{Shards: 2})
		require.NoError(t, err)

		var count atomic.Int64
		faults := []cloudtest.Fault{cloudtest.Unavailable, cloudtest.Cut, cloudtest.LostAnswer}
		flaky := s.through(t, cloud.Options{}, func(*http.Request) cloudtest.Fault {
			if n := count.Add(1); n%5 == 0 {
				return faults[n%3]
			}
			return cloudtest.None
		})
		set := address.Join(s.folder, "set")
		_, err = encode.Pack(ctx, source.At(address.Join(s.folder, "images"), source.Options{Store: flaky}), set, encode.Options{Shards: 2, Store: flaky})
		require.NoError(t, err)
		for name, want := range fixture.Read(t, local) {
			got, err := fileio.AppendFile(ctx, flaky, nil, address.Join(set, name))
			require.NoError(t, err)
			assert.Equal(t, want, got, name)
		}
		for _, path := range []string{set + "/", set + "/train-0000?-*"} {
			report, err := check.Verify(ctx, []string{path}, check.Options{Deep: true, Shards: shard.Options{Store: flaky}})
			require.NoError(t, err)
			assert.EqualValues(t, 12, report.Records)
			assert.Empty(t, report.Ignored)
		}
	})
}

func TestALargeObjectGetsThroughEveryFault(t *testing.T) {
	onEach(t, func(t *testing.T, s server) {
		var reading atomic.Bool
		var count atomic.Int64
		files := s.through(t, cloud.Options{Patience: 3 * time.Second}, func(*http.Request) cloudtest.Fault {
			if reading.Load() {
				return map[int64]cloudtest.Fault{1: cloudtest.Cut, 2: cloudtest.Unavailable, 4: cloudtest.Stall, 5: cloudtest.LostAnswer}[count.Add(1)]
			}
			return map[int64]cloudtest.Fault{1: cloudtest.Unavailable, 3: cloudtest.Unavailable}[count.Add(1)]
		})
		content, path := noise(17<<20), address.Join(s.folder, "large")
		require.NoError(t, fileio.WriteFile(t.Context(), files, path, content))
		reading.Store(true)
		count.Store(0)
		got, err := fileio.AppendFile(t.Context(), files, nil, path)
		require.NoError(t, err)
		assert.True(t, bytes.Equal(content, got))
		assert.Greater(t, count.Load(), int64(5))
	})
}

func TestAFailedUploadLeavesNothing(t *testing.T) {
	onEach(t, func(t *testing.T, s server) {
		path := address.Join(s.folder, "file")
		require.NoError(t, fileio.WriteFile(t.Context(), s.direct, path, []byte("old")))
		for _, failure := range []string{"caller", "cancel", "server"} {
			for _, size := range []int{10, 1 << 20, 17 << 20} {
				var begun, aborted atomic.Int64
				files := s.through(t, cloud.Options{Attempts: 2}, func(r *http.Request) cloudtest.Fault {
					switch {
					case r.URL.Query().Has("uploads"):
						begun.Add(1)
					case r.Method == http.MethodDelete:
						aborted.Add(1)
					case failure == "server":
						return cloudtest.Forbidden
					}
					return cloudtest.None
				})
				ctx, cancel := context.WithCancel(t.Context())
				file, err := files.Create(ctx, path)
				require.NoError(t, err)
				_, err = file.Write(noise(size))
				switch failure {
				case "caller":
					err = assert.AnError
				case "cancel":
					cancel()
				}
				require.Error(t, fileio.Finish(file, err))
				cancel()
				assert.Equal(t, begun.Load(), aborted.Load(), "%s, %d bytes", failure, size)
				assert.Equal(t, s.Service == cloudtest.S3 && size > 8<<20, begun.Load() > 0)
				content, err := fileio.AppendFile(t.Context(), s.direct, nil, path)
				require.NoError(t, err)
				assert.Equal(t, "old", string(content[:min(len(content), 9)]))
			}
		}
	})
}

func TestARefusalIsNoMissingFile(t *testing.T) {
	onEach(t, func(t *testing.T, s server) {
		for fault, want := range map[cloudtest.Fault]string{cloudtest.Forbidden: "403", cloudtest.Unavailable: "503", cloudtest.LostAnswer: "EOF"} {
			var requests atomic.Int64
			files := s.through(t, cloud.Options{Attempts: 3}, func(*http.Request) cloudtest.Fault { requests.Add(1); return fault })
			ctx, path := t.Context(), address.Join(s.folder, "file")
			_, openErr := files.Open(ctx, path)
			assert.EqualValues(t, map[bool]int{true: 2, false: 3}[fault == cloudtest.Forbidden], requests.Load(), fault) // A listing follows a 403.
			_, statErr := files.Stat(ctx, path)
			for _, err := range []error{openErr, statErr, files.Remove(ctx, path), files.Rename(ctx, path, path+"2"), fileio.WriteFile(ctx, files, path, nil)} {
				require.ErrorContains(t, err, want)
				assert.NotErrorIs(t, err, fs.ErrNotExist)
				assert.NotContains(t, err.Error(), os.Getenv("AWS_ACCESS_KEY_ID"))
				assert.NotContains(t, err.Error(), "?")
			}
		}
	})
}

func TestTheServerSettlesARaceForTheLock(t *testing.T) {
	onEach(t, func(t *testing.T, s server) {
		for _, stale := range []bool{false, true} {
			ctx, path, options := t.Context(), address.Join(s.folder, fmt.Sprint(stale), "lock"), cloud.Options{Lease: time.Second}
			if stale {
				require.NoError(t, fileio.WriteFile(ctx, s.direct, path, []byte("killed")))
			}
			// The rival gets in between the loser's look and its write.
			rival, unlocks := s.through(t, options, noFault), make(chan func(), 1)
			_, err := s.through(t, options, func(r *http.Request) cloudtest.Fault {
				if r.Method != http.MethodGet && len(unlocks) == 0 {
					unlock, err := rival.Lock(ctx, path)
					assert.NoError(t, err)
					unlocks <- unlock
				}
				return cloudtest.None
			}).Lock(ctx, path)
			require.ErrorIs(t, err, store.ErrLocked)
			_, err = s.through(t, cloud.Options{}, noFault).Lock(ctx, path)
			require.ErrorIs(t, err, store.ErrLocked, "the holder renews it")
			(<-unlocks)()
		}
	})
}

// The network goes down for good at each write in turn. The store's own tests try more faults against a model.
func TestPublishingKeepsItsPromise(t *testing.T) {
	onEach(t, func(t *testing.T, s server) {
		ctx, outcomes := t.Context(), map[string]int{}
		publish := func(files store.Store, folder, word string) error {
			return fixture.Publish(ctx, folder, publishing.Options{Store: files, Overwrite: true}, shard.Manifest{}, record.None, [][]byte{[]byte(word)})
		}
		judge := func(folder string) string {
			if _, err := check.Verify(ctx, []string{folder}, check.Options{}); errors.Is(err, shard.ErrPending) {
				return "pending"
			} else if !assert.NoError(t, err) {
				return "damaged"
			}
			content, _ := fileio.AppendFile(ctx, s.direct, nil, address.Join(folder, "train-00000-of-00001.tfrecord"))
			return string(content[12:15])
		}
		var left atomic.Int64
		files := s.through(t, cloud.Options{Attempts: 1}, func(r *http.Request) cloudtest.Fault {
			reads := r.Method == http.MethodGet || r.Method == http.MethodHead
			if left.Load() < 0 || !reads && left.Add(-1) < 0 {
				return cloudtest.Unavailable
			}
			return cloudtest.None
		})
		for n := int64(0); n == 0 || left.Load() < 0; n++ {
			folder := address.Join(s.folder, fmt.Sprint(n))
			require.NoError(t, publish(s.direct, folder, "old"))
			left.Store(n)
			err := publish(files, folder, "new")
			outcome := judge(folder)
			outcomes[outcome]++
			require.True(t, err != nil || outcome == "new")
			_ = s.direct.Remove(ctx, address.Join(folder, ".tfshard-lock")) // It spares the wait for the lease.
			require.NoError(t, publish(s.direct, folder, "new"))
			require.Equal(t, "new", judge(folder))
		}
		assert.ElementsMatch(t, strings.Fields("old pending new"), slices.Collect(maps.Keys(outcomes)))
	})
}

func TestACopyMayBeSilentForLong(t *testing.T) {
	onEach(t, func(t *testing.T, s server) {
		var copies atomic.Int64
		files := s.through(t, cloud.Options{Patience: time.Second}, func(r *http.Request) cloudtest.Fault {
			if r.Header.Get("X-Amz-Copy-Source") != "" || strings.Contains(r.URL.Path, "/moveTo/") {
				copies.Add(1)
				time.Sleep(2 * time.Second)
			}
			return cloudtest.None
		})
		path := address.Join(s.folder, "file")
		require.NoError(t, fileio.WriteFile(t.Context(), s.direct, path, []byte("content")))
		require.NoError(t, files.Rename(t.Context(), path, path+"2"))
		assert.EqualValues(t, 1, copies.Load())
	})
}

// The second starts when the first is about to publish, so the first ends while the second watches its lock.
func TestOfTwoOverlappingOverwritesOneIsRefused(t *testing.T) {
	onEach(t, func(t *testing.T, s server) {
		images := source.At(fixture.Files{"a/0.png": fixture.PNG(8, 8, 0), "b/1.png": fixture.PNG(8, 8, 1)}.Write(t), source.Options{})
		pack := func(files store.Store) error {
			_, err := encode.Pack(t.Context(), images, s.folder, encode.Options{Overwrite: true, Store: files})
			return err
		}
		looked, second := make(chan struct{}), make(chan error, 1)
		hasLooked := sync.OnceFunc(func() { time.AfterFunc(500*time.Millisecond, func() { close(looked) }) })
		rival := s.through(t, cloud.Options{}, func(r *http.Request) cloudtest.Fault {
			if strings.HasSuffix(r.URL.Path, ".tfshard-lock") {
				hasLooked()
			}
			return cloudtest.None
		})
		startRival := sync.OnceFunc(func() { go func() { second <- pack(rival) }(); <-looked })
		require.NoError(t, pack(s.through(t, cloud.Options{}, func(r *http.Request) cloudtest.Fault {
			if r.Method == http.MethodDelete {
				startRival()
			}
			return cloudtest.None
		})))
		assert.ErrorIs(t, <-second, store.ErrLocked)
	})
}
