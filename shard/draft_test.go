package shard_test

import (
	"errors"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/fixture"
	"github.com/tfshard/tfshard/internal/storetest"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/store"
)

func TestStoppingAtEachOperationLeavesOldNewOrPending(t *testing.T) {
	oldSet, newSet := fixture.Read(t, publish(t, record.Gzip, 1, 1, 1)), fixture.Read(t, publish(t, record.None, 2, 2))
	oldSet["notes.txt"], newSet["notes.txt"] = []byte("mine"), []byte("mine")
	outcomes := map[string]int{}
	for allowed, stopped := 0, true; stopped; allowed++ {
		folder, left := oldSet.Write(t), allowed
		overwrite := func(files store.Store) error {
			return fixture.Publish(t.Context(), folder, shard.DraftOptions{Overwrite: true, Store: files}, shard.Manifest{}, record.None, numbered(2, 2)...)
		}
		stopped = nil != overwrite(&storetest.Spy{Fail: func(string, string) error {
			if left--; left < 0 {
				return errors.New("stopped")
			}
			return nil
		}})

		visible := fixture.Read(t, folder)
		maps.DeleteFunc(visible, func(name string, _ []byte) bool { return strings.HasPrefix(name, ".") })
		if _, err := shard.Open(t.Context(), folder, shard.Options{}); err != nil {
			require.ErrorIs(t, err, shard.ErrPending)
			outcomes["pending"]++
		} else if assert.ObjectsAreEqual(oldSet, visible) {
			outcomes["old"]++
		} else {
			require.Equal(t, newSet, visible)
			outcomes["new"]++
		}
		require.NoError(t, overwrite(nil))
		require.Equal(t, newSet, fixture.Read(t, folder))
	}
	assert.Len(t, outcomes, 3)
}

func TestNothingIsReplacedWithoutLeave(t *testing.T) {
	folder := publish(t, record.None, 1)
	_, err := shard.Begin(t.Context(), folder, shard.DraftOptions{})
	assert.ErrorIs(t, err, shard.ErrExists)

	foreign := fixture.Files{"train-00000-of-00009": []byte("theirs")}
	folder = foreign.Write(t)
	err = fixture.Publish(t.Context(), folder, shard.DraftOptions{Overwrite: true}, shard.Manifest{}, record.None, numbered(1)...)
	assert.ErrorContains(t, err, "tfshard did not write this shard")
	assert.Equal(t, foreign, fixture.Read(t, folder))
}

func TestOneWriterAtATime(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "new")
	first, err := shard.Begin(t.Context(), folder, shard.DraftOptions{})
	require.NoError(t, err)
	_, err = shard.Begin(t.Context(), folder, shard.DraftOptions{})
	assert.ErrorIs(t, err, store.ErrLocked)
	first.Close()
	assert.NoDirExists(t, folder)
}
