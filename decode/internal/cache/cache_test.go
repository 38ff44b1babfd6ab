package cache

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/storetest"
	"github.com/tfshard/tfshard/internal/testing/testenv"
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
	require.NoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(-2*time.Hour)))
	openTest(t, options)
	assert.NoFileExists(t, path)
}

func TestEachFaultCostsOnlyHits(t *testing.T) {
	testenv.Heavy(t)
	options, random, faults := Options{Folder: "cache", MaxSize: 8000}, rand.New(rand.NewPCG(1, 2)), 0
	recovers := func(disk *storetest.Memory) {
		options.Store = disk
		healthy := openTest(t, options)
		healthy.hits(0, 6)
		healthy.put(0, 6)
		require.Equal(t, 6, healthy.hits(0, 6))
	}
	for trial := range new(storetest.Memory).EachFault(func(files *storetest.Spy) error {
		options.Store = files
		c := openTest(t, options)
		if c.put(0, 6); c.hits(0, 6) < 6 {
			require.NotEmpty(t, c.warnings)
		}
		require.Zero(t, files.OpenFiles.Load())
		return nil
	}) {
		for crashed := range trial.Disk.Crashes(random) {
			recovers(crashed)
		}
		recovers(trial.Disk)
		faults++
	}
	t.Logf("%d operations, %d faults", faults/3, faults)
}

// FuzzSegment gives the rows a true footer, so that they are parsed, and also takes the bytes as they are.
func FuzzSegment(f *testing.F) {
	row := appendRow(nil, Key{Lo: 1}, entry{size: 100, checksum: xxh3.Hash(value(1))})
	f.Add(value(1), row)
	f.Add(append(value(1), appendFooter(row)...), []byte{})
	f.Fuzz(func(t *testing.T, values, rows []byte) {
		for _, content := range [][]byte{values, slices.Concat(values, appendFooter(slices.Clone(rows)))} {
			disk := storetest.NewMemory(t, "cache", fixture.Files{"0000000000000000-0000000000000000.segment": content})
			c := openTest(t, Options{Folder: "cache", MaxSize: 1 << 30, Store: disk})
			reader := Reader{Cache: c.Cache}
			for key, e := range c.entries {
				require.LessOrEqual(t, e.offset+e.size, int64(len(content)))
				if got, ok := reader.Get(t.Context(), key); ok {
					require.Equal(t, e.checksum, xxh3.Hash(got))
				} else {
					require.NotEmpty(t, c.warnings)
				}
			}
			reader.Files.Close()
		}
	})
}
