package encode_test

import (
	"archive/tar"
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/encode"
	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/internal/records/spill"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/storetest"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/shard/reshard"
	"github.com/tfshard/tfshard/source"
	"github.com/tfshard/tfshard/store"
)

func TestAnAppendReadsOnlyTheShardsThatHaveNoSoundTableOfKeys(t *testing.T) {
	const first = "train-00000-of-00001.tfrecord"
	const table = "data/index/" + first + ".keys"
	disk := storetest.NewMemory(t, ".", fixture.Files{
		"one/a/0.png": fixture.PNG(4, 4, 0), "two/a/1.png": fixture.PNG(4, 4, 1), "other/a/0.png": fixture.PNG(4, 4, 7),
		"all/a/0.png": fixture.PNG(4, 4, 0), "all/a/1.png": fixture.PNG(4, 4, 1), "all/a/2.png": fixture.PNG(4, 4, 2),
	})
	grow := func(disk *storetest.Memory, from string) []byte {
		for _, from := range []string{from, "two"} {
			_, err := packOn(t, disk, from, encode.Options{Append: true})
			require.NoError(t, err)
		}
		content, err := fileio.AppendFile(t.Context(), disk, nil, table)
		require.NoError(t, err)
		return content
	}
	stale, good := grow(disk.Clone(), "other"), grow(disk, "one")
	flipped, stampOnly := slices.Clone(good), good[:16+binary.LittleEndian.Uint64(good)]
	flipped[len(good)-20]++
	var want map[string][]byte
	for i, content := range [][]byte{good, stale, flipped, good[:len(good)-1], stampOnly, nil} {
		disk, opened := disk.Clone(), []string{}
		require.NoError(t, fileio.WriteFile(t.Context(), disk, table, content))
		report, err := packOn(t, &storetest.Spy{Store: disk, Fail: func(operation, name string) error {
			if operation == "Open" && strings.HasSuffix(name, ".tfrecord") {
				opened = append(opened, path.Base(name))
			}
			return nil
		}}, "all", encode.Options{Append: true})
		require.NoError(t, err)
		assert.Equal(t, []any{2, int64(1), []string{first}[:min(i, 1)]}, []any{report.Repeated, report.Records, slices.Compact(opened)}, i)
		if i == 0 {
			want = disk.Files("data")
		}
		assert.Equal(t, want, disk.Files("data"), i)
	}
	_, err := packOn(t, disk.Clone(), "other", encode.Options{Append: true})
	require.ErrorContains(t, err, "another picture, label or field under this key")
	_, err = reshard.Run(t.Context(), []string{"data"}, "data", reshard.Options{From: shard.Options{Store: disk}, Store: disk, Shards: 1, Overwrite: true})
	require.NoError(t, err)
	for name := range disk.Files("data") {
		assert.NotContains(t, name, ".keys", "a table outlived its shard")
	}
}

// counted is a disk that counts the bytes which are read of the set.
type counted struct {
	store.Store
	bytes *atomic.Int64
}

type countedFile struct {
	store.File
	bytes *atomic.Int64
}

func (c counted) Open(ctx context.Context, name string) (store.File, error) {
	file, err := c.Store.Open(ctx, name)
	if err != nil || !strings.HasPrefix(name, "data/") {
		return file, err
	}
	return countedFile{file, c.bytes}, nil
}

func (c countedFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := c.File.ReadAt(p, offset)
	c.bytes.Add(int64(n))
	return n, err
}

func TestTheFirstAppendReadsOnlyAFewBytesForEachOldSample(t *testing.T) {
	const old = 500
	images := fixture.Files{"new/a/new.png": fixture.PNG(20, 20, old)}
	for n := range old {
		images[fmt.Sprintf("old/a/%d.png", n)] = fixture.PNG(20, 20, n)
	}
	packed, written := storetest.NewMemory(t, ".", images), storetest.NewMemory(t, ".", images)
	_, err := packOn(t, packed, "old", encode.Options{Shards: 2})
	require.NoError(t, err)
	writer, err := encode.NewWriter(t.Context(), "data", classified, encode.Options{Store: written, Shards: 2, Shares: fifths})
	require.NoError(t, err)
	for n := range old {
		image := &sample.Image{Files: [][]byte{fixture.PNG(20, 20, n)}}
		require.NoError(t, writer.Add(sample.New(fmt.Sprintf("a/%d.png", n), image, &sample.Class{Name: []byte("a")})))
	}
	_, err = writer.Commit()
	require.NoError(t, err)
	for _, disk := range []store.Store{packed, written} {
		var read atomic.Int64
		report, err := packOn(t, counted{disk, &read}, "new", encode.Options{Append: true})
		require.NoError(t, err)
		assert.EqualValues(t, 1, report.Records)
		assert.InDelta(t, 45*old, read.Load(), 10*old, "a row has 36 bytes here, and a record over 1,000")
	}
}

func TestShardsDoNotDependOnTheRoom(t *testing.T) {
	images := fixture.Files{"in/a/bad.png": []byte("\x89PNG\r\n\x1a\n")}
	for n := range 300 {
		images[fmt.Sprintf("in/%c/%d.png", 'a'+n%2, n)] = fixture.PNG(4+n%9, 4, n)
	}
	pack := func() map[string][]byte {
		disk := storetest.NewMemory(t, ".", images)
		options := encode.Options{Store: disk, Workers: 8, Shards: 3, SkipBad: true, Shares: encode.Shares{"train": 0.8, "test": 0.2}}
		_, err := encode.Pack(t.Context(), source.Folder("in", source.Options{Store: disk}), "data", options)
		require.NoError(t, err)
		return disk.Files("data")
	}
	want, usual := pack(), *encode.RoomSize
	defer func() { *encode.RoomSize = usual }()
	*encode.RoomSize = 1400
	assert.Equal(t, want, pack())
}

func TestShardsDoNotDependOnWhereTheListingLies(t *testing.T) {
	images, table, list := fixture.Files{}, "path,label\n", ""
	for n := range 700 {
		name := fmt.Sprintf("%s/%c/%d.png", []string{"train", "train", "test"}[n%3], 'a'+n%5, n)
		images["in/"+name], table, list = fixture.PNG(2+n%9, 3+n/200, n), table+fmt.Sprintf("%s,%d\n", name, n%4), list+name+"\n"
	}
	images["in/train/a/bad.png"], images["in/train/a/copy.png"] = []byte("\x89PNG\r\n\x1a\n"), images["in/test/c/2.png"]
	var archive bytes.Buffer
	members := tar.NewWriter(&archive)
	for _, name := range append(slices.Collect(maps.Keys(images)), "in/test/c/2.png") {
		require.NoError(t, members.WriteHeader(&tar.Header{Name: name, Size: int64(len(images[name]))}))
		_, _ = members.Write(images[name])
	}
	require.NoError(t, members.Close())
	images["in.tar"], images["rows.csv"], images["list.txt"] = archive.Bytes(), []byte(table), []byte(list)

	usual := spill.ListLimit
	defer func() { spill.ListLimit = usual }()
	for _, c := range []struct {
		path string
		from source.Options
		to   encode.Options
	}{
		{"in", source.Options{}, encode.Options{Shards: 3}},
		{"in.tar", source.Options{}, encode.Options{ShardSize: 20_000}},
		{"in.tar", source.Options{Table: "rows.csv"}, encode.Options{Shares: encode.Shares{"train": 0.8, "val": 0.2}, AllowOverlap: true}},
		{"in", source.Options{GroupPattern: `^t.*/\w/\d\d?`}, encode.Options{Shares: encode.Shares{"train": 0.7, "val": 0.3}}},
		{"in", source.Options{SplitLists: map[string]string{"train": "list.txt"}}, encode.Options{Name: "extra"}},
	} {
		pack := func(limit int) []any {
			disk := storetest.NewMemory(t, ".", images)
			spill.ListLimit, c.from.Store, c.to.Store, c.to.SkipBad = limit, disk, disk, true
			report, err := encode.Pack(t.Context(), source.At(c.path, c.from), "data", c.to)
			require.NoError(t, err)
			outcome := []any{report.ClassCounts, report.Samples, fmt.Sprint(report.Problems, report.Copies, report.Unlisted)}
			again := c.to
			again.Append, again.Seed = true, 1
			for _, again.KeyPrefix = range []string{"", "again/"} { // First all are repeats, and then all are copies.
				report, err = encode.Pack(t.Context(), source.At(c.path, c.from), "data", again)
				require.NoError(t, err)
				outcome = append(outcome, report.Repeated, fmt.Sprint(report.Copies))
			}
			return append(outcome, disk.Files("data"))
		}
		assert.True(t, reflect.DeepEqual(pack(usual), pack(100)), c.path)
	}
}

func TestAFailedTemporaryFileFailsAPackWithItsCause(t *testing.T) {
	disk := storetest.NewMemory(t, "in", classFolders(600))
	_, err := packOn(t, disk, "in", encode.Options{})
	require.NoError(t, err)
	before, missing := disk.Files("data"), filepath.Join(t.TempDir(), "missing")
	t.Setenv("TMPDIR", missing)
	t.Setenv("TMP", missing)
	defer func(usual int) { spill.ListLimit = usual }(spill.ListLimit)
	for _, spill.ListLimit = range []int{64, 128} {
		for _, options := range []encode.Options{{Append: true}, {Overwrite: true, Shares: fifths}} {
			options.SkipBad = true
			_, err := packOn(t, disk, "in", options)
			require.ErrorContains(t, err, missing)
			require.Equal(t, before, disk.Files("data"))
		}
	}
}
