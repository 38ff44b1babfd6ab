package reshard_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/records/publishing"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/storetest"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/shard/reshard"
	"github.com/tfshard/tfshard/store"
)

func TestReshardSurvivesEachFault(t *testing.T) {
	for folder, options := range map[string]reshard.Options{
		"shuffled": {Shards: 1, Shuffle: true, Memory: 200},
		"data":     {ShardSize: 150, Overwrite: true},
	} {
		t.Run(folder, func(t *testing.T) {
			t.Parallel()
			disk := new(storetest.Memory)
			require.NoError(t, fixture.Publish(t.Context(), "data", publishing.Options{Store: disk}, shard.Manifest{}, record.None, numbered(0, 5)))
			storetest.Publisher{Disk: disk, Folder: folder, Run: func(files store.Store) error {
				options.From.Store, options.Store, options.Workers = files, files, 1
				_, err := reshard.Run(t.Context(), []string{"data"}, folder, options)
				return err
			}}.KeepsItsPromise(t)
		})
	}
}

func TestTheRerunOfAMergeInPlaceAddsNothingTwice(t *testing.T) {
	disk := storetest.NewMemory(t, ".", fixture.Files{"train.tfrecord": fixture.Records(record.None, numbered(2, 3)...)})
	require.NoError(t, fixture.Publish(t.Context(), "data", publishing.Options{Store: disk}, shard.Manifest{}, record.None, numbered(0, 2)))
	merge := func(files store.Store) error {
		_, err := reshard.Run(t.Context(), []string{"data", "train.tfrecord"}, "data", reshard.Options{From: shard.Options{Store: files}, Store: files, Overwrite: true})
		return err
	}
	require.Error(t, merge(storetest.KillAt(disk, "Rename", setfile.Manifest)))
	require.ErrorContains(t, merge(disk), "now published")
	set, err := shard.Open(t.Context(), "data", shard.Options{Store: disk})
	require.NoError(t, err)
	require.EqualValues(t, 3, set.Manifest.Splits[0].Records())
}
