package object_test

import (
	"io/fs"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/internal/testing/storetest"
	"github.com/tfshard/tfshard/store"
)

const lease, lockPath = 30 * time.Second, "s3://b/set/.lock"

func TestBehavesLikeAStore(t *testing.T) {
	storetest.Conforms(t, (&client{bucket: newBucket(), maxCopy: 100}).store(), "s3://b/top")
}

func TestOddKeysLeadNowhereElse(t *testing.T) {
	c := &client{bucket: newBucket()}
	for _, key := range []string{"keep", "a/", "a//x", "a/../keep", "a/.", "a/file"} {
		c.put(key, nil)
	}
	modes := map[string]fs.FileMode{}
	for info, err := range c.store().List(t.Context(), "s3://b/a") {
		require.NoError(t, err)
		modes[info.Name()] = info.Mode().Type()
	}
	assert.Equal(t, map[string]fs.FileMode{`""`: fs.ModeIrregular, `".."`: fs.ModeIrregular, `"."`: fs.ModeIrregular, "file": 0}, modes)
	require.ErrorContains(t, fileio.RemoveAll(t.Context(), c.store(), "s3://b/a"), "not empty")
	assert.Contains(t, c.objects, "keep")
}

func TestCredentialsInAURLAreRefusedAndNotShown(t *testing.T) {
	_, err := new(client).store().Stat(t.Context(), "s3://id:sec/ret@b/set")
	require.EqualError(t, err, "open s3://b/set: credentials do not go in a bucket's URL: set them in the environment")
}

func TestOneOfManyWritersGetsTheLock(t *testing.T) {
	for _, stale := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			shared, unlocks, start := newBucket(), make(chan func(), 8), time.Now()
			if stale {
				shared.put("set/.lock", []byte("killed"))
			}
			var writers sync.WaitGroup
			for range cap(unlocks) {
				writers.Go(func() {
					if unlock, err := (&client{bucket: shared, latency: latency}).store().Lock(t.Context(), lockPath); err == nil {
						unlocks <- unlock
					} else {
						assert.ErrorIs(t, err, store.ErrLocked)
					}
				})
			}
			writers.Wait()
			require.Len(t, unlocks, 1)
			assert.Equal(t, stale, time.Since(start) >= lease)

			time.Sleep(10 * lease)
			start = time.Now()
			_, err := (&client{bucket: shared}).store().Lock(t.Context(), lockPath)
			require.ErrorIs(t, err, store.ErrLocked)
			assert.Less(t, time.Since(start), 5*time.Second)
			(<-unlocks)()
			assert.Empty(t, shared.objects)
		})
	}
}

func TestAWriterThatWasCutOffChangesNothingMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, shared := t.Context(), newBucket()
		var down atomic.Bool
		first := (&client{bucket: shared, fail: func(string, bool) error { return map[bool]error{true: errDown}[down.Load()] }}).store()
		unlockFirst, err := first.Lock(ctx, lockPath)
		require.NoError(t, err)
		require.NoError(t, fileio.WriteFile(ctx, first, "s3://b/set/a", nil))

		down.Store(true)
		time.Sleep(3 * lease)
		down.Store(false)
		require.NoError(t, fileio.WriteFile(ctx, first, "s3://b/set/b", nil), "nobody took over")
		upload, err := first.Create(ctx, "s3://b/set/upload")
		require.NoError(t, err)

		down.Store(true)
		unlockSecond, err := (&client{bucket: shared}).store().Lock(ctx, lockPath)
		require.NoError(t, err)
		defer unlockSecond()
		down.Store(false)
		for _, err := range []error{
			first.Remove(ctx, "s3://b/set/a"), first.Rename(ctx, "s3://b/set/a", "s3://b/set/c"),
			fileio.WriteFile(ctx, first, "s3://b/set/below/d", nil), first.SyncFolder(ctx, "s3://b/set"), upload.Close(),
		} {
			assert.ErrorContains(t, err, "the lock on its folder was lost")
		}
		require.NoError(t, fileio.WriteFile(ctx, first, "s3://b/set2", nil))
		unlockFirst()
		assert.Equal(t, []string{"set/.lock", "set/a", "set/b", "set2"}, slices.Sorted(maps.Keys(shared.clone().objects)))
	})
}

func TestAWriterIsRefusedThoughTheHolderEndsBeforeItsNextRenewal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shared := newBucket()
		unlock, err := (&client{bucket: shared}).store().Lock(t.Context(), lockPath)
		require.NoError(t, err)
		time.AfterFunc(time.Second, unlock)
		_, err = (&client{bucket: shared}).store().Lock(t.Context(), lockPath)
		assert.ErrorIs(t, err, store.ErrLocked)
	})
}

func TestAnEmptyObjectDoesNotHideAFolder(t *testing.T) {
	c := &client{bucket: newBucket()}
	for key, content := range map[string]string{"a/cat": "", "a/cat/1.png": "x", "a/empty": ""} {
		c.put(key, []byte(content))
	}
	var listed []string
	for info, err := range c.store().List(t.Context(), "s3://b/a") {
		require.NoError(t, err)
		found, err := c.store().Stat(t.Context(), "s3://b/a/"+info.Name())
		require.NoError(t, err)
		assert.Equal(t, info.Name() == "cat", info.IsDir())
		assert.Equal(t, info.IsDir(), found.IsDir())
		listed = append(listed, info.Name())
	}
	assert.Equal(t, []string{"cat", "empty"}, listed)
}
