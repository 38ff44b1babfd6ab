package source_test

import (
	"archive/zip"
	"fmt"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/storetest"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/source"
	"github.com/tfshard/tfshard/store"
)

// listDuringOutage lists a source while one of the store's operations fails, and reports whether there were so many.
func listDuringOutage(t *testing.T, disk store.Store, at, settings string, failing int64) (_ *source.Listing, failed bool, _ error) {
	var operations atomic.Int64
	options := source.Options{Store: &storetest.Spy{Store: disk, Fail: func(_, _ string) error {
		if operations.Add(1) == failing {
			return store.ErrUnavailable
		}
		return nil
	}}}
	set(t, &options, settings)
	listing, err := source.At(at, options).List(t.Context())
	if err == nil {
		t.Cleanup(func() { require.NoError(t, listing.Close()) })
	}
	return listing, failing > 0 && operations.Swap(failing) >= failing, err
}

func TestAnOutageFailsAListingOrLeavesItWhole(t *testing.T) {
	check := func(name string, files fixture.Files, at, settings string) {
		disk := storetest.NewMemory(t, ".", files)
		describe := func(listing *source.Listing) []any {
			return []any{listing.Layout, listing.Spec(), annotations(t, listing)}
		}
		whole, _, err := listDuringOutage(t, disk, at, settings, 0)
		require.NoError(t, err, name)
		for failing := int64(1); ; failing++ {
			switch listing, failed, err := listDuringOutage(t, disk, at, settings, failing); {
			case !failed:
				return
			case err != nil:
				assert.ErrorIs(t, err, store.ErrUnavailable, name)
			default:
				assert.Equal(t, describe(whole), describe(listing), name)
			}
		}
	}
	for _, c := range annotatedSets {
		check(c.name, c.files, "set", c.settings)
	}
	plain := with(inSet("cat/1.png dog/2.png"), "set/cat/unnamed", string(fixture.PNG(2, 2, 9)))
	check("folders", plain, "set", "")
	check("zip", fixture.Files{"set.zip": zipOf(t, plain, zip.Store)}, "set.zip", "")
	check("webdataset", with(inSet("1.png 2.png"), "set/1.cls", "0", "set/2.cls", "1", "set/1.json", `{"n": 1}`, "set/2.json", `{"n": 2}`), "set", "")
}

func removeTemporaryFolder(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing")
	t.Setenv("TMPDIR", missing)
	t.Setenv("TMP", missing)
}

func TestAFailedTemporaryFileFailsALongListing(t *testing.T) {
	files, sources := longSources(t, 1200)
	removeTemporaryFolder(t)
	for _, limit := range []int{64, 128, 256} {
		limitLists(t, limit)
		for _, from := range sources {
			_, err := open(t, files, from.at, from.settings)
			assert.ErrorContains(t, err, "TMPDIR", from)
		}
	}
}

func TestAFailedTemporaryFileMakesNoSampleBad(t *testing.T) {
	files, _ := longSources(t, 10)
	listing, err := open(t, files, "set.parquet", "")
	require.NoError(t, err)
	removeTemporaryFolder(t)
	err = listing.Load(t.Context(), &listing.Items[0], new(sample.Sample))
	assert.ErrorIs(t, err, store.ErrUnavailable)
	assert.ErrorContains(t, err, "TMPDIR")
}

func TestEachOfManyPicturesFindsItsMask(t *testing.T) {
	const n = 4096 // Enough for several goroutines to look up names at once.
	files, picture, mask := fixture.Files{}, fixture.PNG(20, 10, 0), []byte(grays(0, 1))
	for i := range n {
		files[fmt.Sprintf("JPEGImages/%d.png", i)], files[fmt.Sprintf("SegmentationClass/%d.png", i)] = picture, mask
	}
	listing, err := open(t, fixture.Files{"set.tar": tarOf(t, files)}, "set.tar", "layout=voc")
	require.NoError(t, err)
	require.Len(t, listing.Items, n)
	for _, item := range listing.Items {
		require.Len(t, item.Files(), 2)
	}
}
