package tfshard

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/check"
	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/shard"
)

// The sets in testdata/format-1 stand for users' data. Never write them again: a new format gets a new folder.
func TestFormatVersion1StillOpensWhole(t *testing.T) {
	for set, splits := range map[string]map[string]string{
		"classes": {
			"train": "[138_03.png 2013_04.png 233_18.png] [0 1 0] [] [3 4 12 3]",
			"test":  "[3339_16.png 3795_01.png 29993_14.png] [1 0 0] [] [3 4 12 3]",
			"val":   "[43_09.png 38470_11.png 45428_17.png] [1 0 0] [] [3 4 12 3]",
			"dev":   "[555_06.png 60109_02.png 49_12.png] [1 0 0] [] [3 4 12 3]",
		},
		"text": {"train": "[138_03.png 2013_04.png 233_18.png] [] [1 3 4 2 0 1 3 2 3 3] [3 20 56 3]"},
	} {
		folder := filepath.Join("testdata", "format-1", set)
		report, err := check.Verify(t.Context(), []string{folder}, check.Options{Deep: true})
		require.NoError(t, err)
		assert.Empty(t, append(report.Unchecked, report.Ignored...))
		assert.Len(t, report.Splits, len(splits))

		for split, want := range splits {
			opened, err := shard.Open(t.Context(), folder, shard.Options{Split: split})
			require.NoError(t, err)
			assertEveryMemberIsRead(t, folder, opened.Manifest)
			assert.True(t, opened.Shards[0].Indexed(t.Context()), split)
			_, err = opened.Record(t.Context(), 2)
			require.NoError(t, err)

			loader, err := decode.NewLoader(t.Context(), opened, decode.Options{Shuffle: decode.ShuffleNone})
			require.NoError(t, err)
			var got string
			for batch, err := range loader.Epoch(t.Context(), 0) {
				require.NoError(t, err)
				got += fmt.Sprint(batch.Keys, batch.Classes, batch.Sparse.Values, batch.Images.Shape)
			}
			assert.Equal(t, want, got, split)
		}
	}
}

func assertEveryMemberIsRead(t *testing.T, folder string, manifest *shard.Manifest) {
	text, err := os.ReadFile(filepath.Join(folder, setfile.Manifest))
	require.NoError(t, err)
	again, err := json.Marshal(manifest)
	require.NoError(t, err)
	var stored, read map[string]any
	require.NoError(t, json.Unmarshal(text, &stored))
	require.NoError(t, json.Unmarshal(again, &read))
	delete(stored, "manifest_checksum")
	assert.Subset(t, read, stored)
}
