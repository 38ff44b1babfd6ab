package cache

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/fixture"
	"github.com/tfshard/tfshard/internal/storetest"
	"github.com/tfshard/tfshard/store"
)

type testCache struct {
	*Cache
	t        *testing.T
	warnings []error
}

func openTest(t *testing.T, options Options) *testCache {
	c := &testCache{t: t}
	options.Store, options.Warn = store.OrDefault(options.Store), func(err error) { c.warnings = append(c.warnings, err) }
	c.Cache = Open(t.Context(), options)
	return c
}

func value(n int) []byte { return bytes.Repeat([]byte{byte(n)}, 100) }

func (c *testCache) put(from, to int) {
	for n := from; n < to; n++ {
		c.Put(c.t.Context(), Key{Lo: uint64(n)}, value(n))
	}
	c.Sync(c.t.Context())
}

// hits counts the values found, and fails the test if one is wrong.
func (c *testCache) hits(from, to int) (hits int) {
	reader := Reader{Cache: c.Cache}
	defer reader.Files.Close()
	for n := from; n < to; n++ {
		if got, ok := reader.Get(c.t.Context(), Key{Lo: uint64(n)}); ok {
			require.Equal(c.t, value(n), got)
			hits++
		}
	}
	return hits
}

func folderSize(t *testing.T, folder string) (size int) {
	for _, content := range fixture.Read(t, folder) {
		size += len(content)
	}
	return size
}

func TestWritersShareAFolder(t *testing.T) {
	options := Options{Folder: t.TempDir(), MaxSize: 1 << 20}
	first, second := openTest(t, options), openTest(t, options)
	first.put(0, 60)
	second.put(40, 100)
	first.Sync(t.Context())
	assert.Equal(t, 100, first.hits(0, 110))
	assert.Empty(t, append(first.warnings, second.warnings...))
}

func TestAnyDamageIsAWarningAndIsRebuilt(t *testing.T) {
	options := Options{Folder: t.TempDir(), MaxSize: 1 << 20}
	openTest(t, options).put(0, 2)
	for name, sound := range fixture.Read(t, options.Folder) {
		for at := 0; at < len(sound); at += 7 {
			flipped := bytes.Clone(sound)
			flipped[at] ^= 0x40
			for _, damaged := range [][]byte{flipped, sound[:at]} {
				options.Folder = fixture.Files{name: damaged}.Write(t)
				c := openTest(t, options)
				require.Less(t, c.hits(0, 2), 2)
				require.Len(t, c.warnings, 1)
				c.put(0, 2)
				again := openTest(t, options)
				require.Equal(t, 2, again.hits(0, 2))
				require.Empty(t, again.warnings)
			}
		}
	}
}

func TestAFullCacheKeepsItsOwnEntriesAndReplacesOthers(t *testing.T) {
	options := Options{Folder: fixture.Files{"notes.txt": nil}.Write(t), MaxSize: 10000, Tag: 1}
	first := openTest(t, options)
	first.put(0, 200)
	kept := first.hits(0, 200)
	assert.Greater(t, kept, 60)
	first.put(0, 200)
	assert.Equal(t, kept, first.hits(0, 200))
	assert.Len(t, first.warnings, 1)

	options.Tag = 2
	second := openTest(t, options)
	second.put(200, 240)
	assert.Equal(t, 40, second.hits(200, 240))
	assert.LessOrEqual(t, folderSize(t, options.Folder), 10000)

	options.MaxSize = 2000
	openTest(t, options)
	assert.LessOrEqual(t, folderSize(t, options.Folder), 2000)
	assert.FileExists(t, filepath.Join(options.Folder, "notes.txt"))
}

func TestAKilledWritersFileIsClearedInTime(t *testing.T) {
	zeros := strings.Repeat("0", 16)
	name := zeros + "-" + zeros + ".500.partial"
	options := Options{Folder: fixture.Files{name: nil}.Write(t), MaxSize: 10000}
	path := filepath.Join(options.Folder, name)
	openTest(t, options)
	assert.FileExists(t, path)
	require.NoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(-2*abandonedAfter)))
	openTest(t, options)
	assert.NoFileExists(t, path)
}

func TestEachFailedOperationCostsOnlyHits(t *testing.T) {
	for failing, reached := 1, true; reached; failing++ {
		count := 0
		disk := &storetest.Spy{Fail: func(string, string) error {
			if count++; count == failing {
				return syscall.ENOSPC
			}
			return nil
		}}
		options := Options{Folder: t.TempDir(), MaxSize: 8000, Store: disk}
		c := openTest(t, options)
		c.put(0, 6)
		if c.hits(0, 6) < 6 {
			require.NotEmpty(t, c.warnings)
		}
		reached = count >= failing
		require.Zero(t, disk.OpenFiles.Load())

		options.Store = nil
		healthy := openTest(t, options)
		healthy.put(0, 6)
		require.Equal(t, 6, healthy.hits(0, 6))
	}
}
