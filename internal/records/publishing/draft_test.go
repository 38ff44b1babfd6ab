package publishing_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/internal/records/publishing"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/storetest"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/store"
)

// empties returns shards of so many empty records.
func empties(sizes ...int) (shards [][][]byte) {
	for _, size := range sizes {
		shards = append(shards, make([][]byte, size))
	}
	return shards
}

func published(t *testing.T, sizes ...int) string {
	folder := t.TempDir()
	require.NoError(t, fixture.Publish(t.Context(), folder, publishing.Options{}, shard.Manifest{}, record.None, empties(sizes...)...))
	return folder
}

func TestPublishingSurvivesEachFault(t *testing.T) {
	small := func(files store.Store, options publishing.Options, compression record.Compression, texts ...string) error {
		var shards [][][]byte
		for _, text := range texts {
			shards = append(shards, [][]byte{[]byte(text)})
		}
		options.Store = files
		return fixture.Publish(t.Context(), "sets/data", options, shard.Manifest{}, compression, shards...)
	}
	disk := storetest.NewMemory(t, "sets/data", fixture.Files{"notes.txt": []byte("mine")})
	require.NoError(t, small(disk, publishing.Options{}, record.Gzip, "a", "b"))
	run := func(files store.Store) error {
		return small(files, publishing.Options{Overwrite: true}, record.Snappy, "x")
	}
	storetest.Publisher{Disk: disk, Folder: "sets/data", Run: run}.KeepsItsPromise(t)
}

func TestNothingIsReplacedWithoutLeave(t *testing.T) {
	folder := published(t, 1)
	_, err := publishing.Begin(t.Context(), folder, publishing.Options{})
	assert.ErrorIs(t, err, publishing.ErrExists)

	foreign := fixture.Files{"train-00000-of-00009": []byte("theirs")}
	folder = foreign.Write(t)
	err = fixture.Publish(t.Context(), folder, publishing.Options{Overwrite: true}, shard.Manifest{}, record.None, empties(1)...)
	assert.ErrorContains(t, err, "tfshard did not write this shard")
	assert.Equal(t, foreign, fixture.Read(t, folder))
}

func TestOneWriterAtATime(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "new")
	first, err := publishing.Begin(t.Context(), folder, publishing.Options{})
	require.NoError(t, err)
	_, err = publishing.Begin(t.Context(), folder, publishing.Options{})
	assert.ErrorIs(t, err, store.ErrLocked)
	first.Close()
	assert.NoDirExists(t, folder)
}

func TestAMarkedSetWithoutItsStageCostsNoOldShard(t *testing.T) {
	folder := published(t, 1, 1)
	overwrite := func(files store.Store) error {
		return fixture.Publish(t.Context(), folder, publishing.Options{Overwrite: true, Store: files}, shard.Manifest{}, record.None, empties(3)...)
	}
	require.Error(t, overwrite(storetest.KillAt(nil, "Rename", ".tfrecord")))
	require.NoError(t, os.RemoveAll(filepath.Join(folder, ".tfshard-stage")))
	before := fixture.Read(t, folder)
	assert.ErrorContains(t, overwrite(nil), "neither in .tfshard-stage nor in place")
	assert.Equal(t, before, fixture.Read(t, folder))
}

func TestOnlyTheSameJobGetsSoundKeptShards(t *testing.T) {
	const name = "train-00000-of-00002.tfrecord"
	killed := new(storetest.Memory)
	draft, err := publishing.Begin(t.Context(), "data", publishing.Options{Job: "one", Store: killed})
	require.NoError(t, err)
	entry, err := draft.Write(t.Context(), name, record.Gzip, func(add func([]byte) error) error { return add([]byte("a")) })
	require.NoError(t, errors.Join(err, draft.Keep(t.Context(), publishing.Receipt{Entry: entry})))
	kept := func(job, damaged string) bool {
		disk := killed.Clone()
		require.NoError(t, fileio.WriteFile(t.Context(), disk, "data/.tfshard-stage/"+damaged, nil))
		draft, err := publishing.Begin(t.Context(), "data", publishing.Options{Job: job, Store: disk})
		require.NoError(t, err)
		defer draft.Close()
		_, ok := draft.Kept(t.Context(), name)
		return ok
	}
	assert.True(t, kept("one", "other"))
	assert.False(t, kept("two", "other"))
	assert.False(t, kept("one", name))
	assert.False(t, kept("one", "index/"+name+".blocks"))
}

// Every file operation of a reader meets a set that is at any step of being replaced.
func TestAReaderGetsOneVersionOrAnError(t *testing.T) {
	write := func(files store.Store, version string) error {
		one := [][]byte{[]byte(version)}
		return fixture.Publish(t.Context(), "data", publishing.Options{Overwrite: true, Store: files}, shard.Manifest{Description: schema.Description{Classes: []string{version}}}, record.None, one, one)
	}
	read := func(files store.Store) (string, error) {
		set, err := shard.Open(t.Context(), "data", shard.Options{Store: files})
		if err != nil {
			return "", err
		}
		first, firstErr := set.Record(t.Context(), 0)
		second, secondErr := set.Record(t.Context(), 1)
		return set.Manifest.Classes[0] + string(first) + string(second), errors.Join(firstErr, secondErr)
	}
	old, outcomes := new(storetest.Memory), map[string]bool{}
	require.NoError(t, write(old, "a"))
	for steps, writing := 0, true; writing; steps++ {
		for at, reading := 0, true; reading; at++ {
			disk, done := old.Clone(), 0
			got, err := read(&storetest.Spy{Store: disk, Fail: func(string, string) error {
				if done++; done == at+1 {
					writing = storetest.Try(disk, storetest.Kill, steps, func(files *storetest.Spy) error { return write(files, "b") }).Operation != ""
				}
				return nil
			}})
			if reading = done > at; err == nil {
				outcomes[got] = true
			}
		}
	}
	assert.Equal(t, map[string]bool{"aaa": true, "bbb": true}, outcomes)
}
