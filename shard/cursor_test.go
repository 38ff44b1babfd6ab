package shard_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tfshard/tfshard/internal/records/publishing"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/storetest"
	_ "github.com/tfshard/tfshard/internal/testing/testenv" // Seeds rapid.
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/store"
)

func payload(n int) []byte { return []byte(strings.Repeat(fmt.Sprintf("%4d", n), 2000)) }

// numbered returns shards of the given sizes, with payloads that count up through them.
func numbered(sizes ...int) (shards [][][]byte) {
	n := 0
	for _, size := range sizes {
		var payloads [][]byte
		for range size {
			payloads, n = append(payloads, payload(n)), n+1
		}
		shards = append(shards, payloads)
	}
	return shards
}

func publish(t *testing.T, compression record.Compression, sizes ...int) string {
	folder := t.TempDir()
	require.NoError(t, fixture.Publish(t.Context(), folder, publishing.Options{}, shard.Manifest{}, compression, numbered(sizes...)...))
	return folder
}

func open(t *testing.T, folder string, options shard.Options) *shard.Set {
	set, err := shard.Open(t.Context(), folder, options)
	require.NoError(t, err)
	return set
}

func checkToEnd(cursor *shard.Cursor) (err error) {
	for err == nil {
		err = cursor.Check()
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func TestAnyRangeInAnyForm(t *testing.T) {
	for _, compression := range []record.Compression{record.None, record.Gzip, record.Zlib, record.Snappy} {
		for _, removed := range []string{"nothing", "index", setfile.Manifest} {
			folder := publish(t, compression, 40)
			require.NoError(t, os.RemoveAll(filepath.Join(folder, removed)))
			only := open(t, folder, shard.Options{}).Shards[0]
			seekable, err := only.Seekable(t.Context())
			require.NoError(t, err)
			assert.Equal(t, compression == record.None || compression != record.Zlib && removed == "nothing", seekable)

			var cursor shard.Cursor
			rapid.Check(t, func(rt *rapid.T) {
				from := rapid.IntRange(0, 40).Draw(rt, "from")
				to := rapid.IntRange(from, 40).Draw(rt, "to")
				require.NoError(rt, cursor.Range(t.Context(), only, int64(from), int64(to)))
				for n := from; n < to; n++ {
					got, err := cursor.Next()
					require.NoError(rt, err)
					require.Equal(rt, payload(n), got)
				}
				require.Equal(rt, io.EOF, cursor.Check())
			})
			cursor.Close()
		}
	}
}

func TestRecordByNumberReadsNoMoreThanItNeeds(t *testing.T) {
	var disk storetest.Spy
	set := open(t, publish(t, record.None, 30, 0, 20), shard.Options{Store: &disk})
	before := disk.BytesRead.Load()
	count, err := set.Len(t.Context())
	require.NoError(t, err)
	assert.EqualValues(t, 50, count)
	assert.Equal(t, before, disk.BytesRead.Load())

	got, err := set.Record(t.Context(), 33)
	require.NoError(t, err)
	assert.Equal(t, payload(33), got)
	assert.Less(t, disk.BytesRead.Load()-before, int64(len(got)+500))
	assert.Zero(t, disk.OpenFiles.Load())

	_, err = set.Record(t.Context(), 50)
	assert.ErrorContains(t, err, "there is no record 50")
}

func TestSwappedShardsAreNoticed(t *testing.T) {
	folder := publish(t, record.None, 3, 3)
	files := fixture.Read(t, folder)
	first, second := setfile.ShardName("train", 0, 2), setfile.ShardName("train", 1, 2)
	fixture.Files{first: files[second], second: files[first]}.Add(t, folder)

	var cursor shard.Cursor
	defer cursor.Close()
	require.NoError(t, cursor.Start(t.Context(), open(t, folder, shard.Options{}).Shards[0]))
	assert.ErrorContains(t, checkToEnd(&cursor), "swapped or replaced")
}

func TestAStaleIndexIsReportedAndNotUsed(t *testing.T) {
	folder := publish(t, record.None, 2)
	fixture.Files{"index/" + setfile.ShardName("train", 0, 1) + ".idx": []byte("0 16\n16 16016\n")}.Add(t, folder)
	set := open(t, folder, shard.Options{})
	assert.ErrorContains(t, set.Shards[0].CheckIndex(t.Context()), "the index is damaged")
	got, err := set.Record(t.Context(), 1)
	require.NoError(t, err)
	assert.Equal(t, payload(1), got)
}

func TestAReplacedSetIsNotReadAsTheOldOne(t *testing.T) {
	folder := publish(t, record.None, 3)
	set := open(t, folder, shard.Options{})
	require.NoError(t, fixture.Publish(t.Context(), folder, publishing.Options{Overwrite: true}, shard.Manifest{}, record.None, numbered(4)...))
	_, err := set.Record(t.Context(), 0)
	assert.ErrorIs(t, err, store.ErrChanged)
}

func TestRangesAmongVeryManyTinyRecords(t *testing.T) {
	const count = 140_003
	var payloads [][]byte
	for n := range count {
		payloads = append(payloads, fmt.Append(nil, n))
	}
	only := open(t, fixture.Files{"a.tfrecord": fixture.Records(record.None, payloads...)}.Write(t), shard.Options{}).Shards[0]
	var cursor shard.Cursor
	defer cursor.Close()
	for _, base := range []int64{0, 65_530, count - 10} {
		for from := base; from <= base+10; from++ {
			for to := from; to <= base+10; to++ {
				require.NoError(t, cursor.Range(t.Context(), only, from, to))
				for _, want := range payloads[from:to] {
					got, err := cursor.Next()
					require.NoError(t, err)
					require.Equal(t, want, got)
				}
				require.ErrorIs(t, cursor.Check(), io.EOF)
			}
		}
	}
}

func TestAnyNumberOfCursorsOpenEachShardOnce(t *testing.T) {
	var opened atomic.Int64
	disk := &storetest.Spy{Fail: func(operation, path string) error {
		if operation == "Open" && strings.HasSuffix(path, ".tfrecord") {
			opened.Add(1)
		}
		return nil
	}}
	set, cursors := open(t, publish(t, record.None, 2, 2, 2), shard.Options{Store: disk}), make([]shard.Cursor, 64)
	for n := range 6 {
		for i := range cursors {
			got, err := cursors[i].At(t.Context(), set.Shards[n%3], int64(n/3))
			require.NoError(t, err)
			require.Equal(t, payload(n%3*2+n/3), got)
		}
	}
	assert.EqualValues(t, 3, opened.Load())
	for i := range cursors {
		cursors[i].Close()
	}
	assert.Zero(t, disk.OpenFiles.Load())
}
