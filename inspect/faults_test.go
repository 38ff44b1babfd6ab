package inspect_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/check"
	"github.com/tfshard/tfshard/inspect"
	"github.com/tfshard/tfshard/internal/records/publishing"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/storetest"
	"github.com/tfshard/tfshard/internal/testing/testenv"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
)

// After any fault the set verifies or is marked as pending, and a rerun leaves what one run does.
func TestIndexSurvivesEachFault(t *testing.T) {
	testenv.Heavy(t)
	photos, name := [][]byte{imageNet(0, "a", fixture.JPEG(640, 480, 0))}, setfile.ShardName("train", 0, 1)
	ours := new(storetest.Memory)
	require.NoError(t, fixture.Publish(t.Context(), "data", publishing.Options{Store: ours}, shard.Manifest{}, record.None, photos))
	for kind, disk := range map[string]*storetest.Memory{
		"adopted":      storetest.NewMemory(t, "data", fixture.Files{name: fixture.Records(record.None, photos...)}),
		"entry points": ours,
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			index := func(files *storetest.Spy) error {
				_, err := inspect.Index(t.Context(), "data", inspect.IndexOptions{From: shard.Options{Store: files}, Workers: 1})
				require.Zero(t, files.OpenFiles.Load())
				return err
			}
			done := disk.Clone()
			require.NoError(t, index(&storetest.Spy{Store: done}))
			want := done.Files("data")
			require.Contains(t, want, setfile.EntryPointsFile(name))
			for trial := range disk.EachOutcome(index) {
				if trial.Err == nil {
					require.Equal(t, want, trial.Disk.Visible("data"), trial)
				} else if _, err := check.Verify(t.Context(), []string{"data"}, check.Options{Shards: shard.Options{Store: trial.Disk}, Workers: 1}); err != nil {
					require.ErrorIs(t, err, shard.ErrPending, trial)
				}
				require.NoError(t, index(&storetest.Spy{Store: trial.Disk}), trial)
				require.Equal(t, want, trial.Disk.Visible("data"), trial)
			}
		})
	}
}
