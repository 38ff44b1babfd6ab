package decode_test

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/schema"
)

// The first release wrote testdata/v1: a set, and for each run its batches and its state after two of them.
func TestTheFirstReleasesBatchesAndStates(t *testing.T) {
	var runs map[string]struct {
		State   decode.State
		Batches []string
	}
	text, err := os.ReadFile("testdata/v1/runs.json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &runs))
	for name, options := range map[string]decode.Options{
		"buffer": {MinAfterDequeue: 2},
		"ranks":  {MinAfterDequeue: 2, World: 2, Rank: 1},
		"global": {Shuffle: decode.ShuffleGlobal, DropLast: true},
		"bucket": {Shuffle: decode.ShuffleNone, Bucket: 3, Schema: schema.Options{Label: "label"}},
	} {
		options.BatchSize, options.Seed, options.Pad, options.PadValue = 5, 7, true, 255
		options.Transform = pipeline(t, "gray,resize-height=6,flip")
		read := func(resume *decode.State) (batches []string) {
			options.Resume = resume
			for batch, err := range newLoader(t, "testdata/v1/set", options).Epochs(t.Context(), 2) {
				require.NoError(t, err)
				batches = append(batches, fmt.Sprintf("%s %08x", strings.Join(batch.Texts, " "), crc32.ChecksumIEEE(batch.Images.Uint8)))
			}
			return batches
		}
		run := runs[name]
		assert.Equal(t, run.Batches, read(nil), name)
		assert.Equal(t, run.Batches[2:], read(&run.State), name)
	}
}
