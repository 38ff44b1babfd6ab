package encode_test

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/encode"
	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/internal/records/spill"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/storetest"
	"github.com/tfshard/tfshard/source"
)

func TestAnAppendReadsOnlyTheShardsThatTheKeyTableLacks(t *testing.T) {
	const table, first, second = "data/index/keys", "train-00000-of-00001.tfrecord", "train-part2-00000-of-00001.tfrecord"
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
	flipped := append([]byte(nil), good...)
	flipped[len(good)-20]++
	var want map[string][]byte
	for i, content := range [][]byte{good, stale, flipped, good[:len(good)-1], nil} {
		disk, opened := disk.Clone(), map[string]bool{}
		require.NoError(t, fileio.WriteFile(t.Context(), disk, table, content))
		report, err := packOn(t, &storetest.Spy{Store: disk, Fail: func(operation, name string) error {
			if operation == "Open" && strings.HasSuffix(name, ".tfrecord") {
				opened[path.Base(name)] = true
			}
			return nil
		}}, "all", encode.Options{Append: true})
		require.NoError(t, err)
		assert.Equal(t, []any{2, int64(1), i > 0, true}, []any{report.Repeated, report.Records, opened[first], opened[second]}, i)
		if i == 0 {
			want = disk.Files("data")
		}
		assert.Equal(t, want, disk.Files("data"), i)
	}
	_, err := packOn(t, disk.Clone(), "other", encode.Options{Append: true})
	require.ErrorContains(t, err, "another picture, label or field under this key")
	_, err = packOn(t, disk, "other", encode.Options{Overwrite: true})
	require.NoError(t, err)
	_, err = disk.Stat(t.Context(), table)
	assert.ErrorIs(t, err, fs.ErrNotExist)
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
		{"in", source.Options{SplitLists: map[string]string{"train": "list.txt"}}, encode.Options{Name: "extra"}},
	} {
		pack := func(limit int) []any {
			disk := storetest.NewMemory(t, ".", images)
			spill.ListLimit, c.from.Store, c.to.Store, c.to.SkipBad = limit, disk, disk, true
			report, err := encode.Pack(t.Context(), source.At(c.path, c.from), "data", c.to)
			require.NoError(t, err)
			return []any{disk.Files("data"), report.ClassCounts, report.Samples, fmt.Sprint(report.Problems, report.Copies, report.Unlisted)}
		}
		assert.True(t, reflect.DeepEqual(pack(usual), pack(100)), c.path)
	}
}
