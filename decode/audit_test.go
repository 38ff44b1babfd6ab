package decode_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/internal/records/publishing"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
)

func TestASwappedShardIsFoundWhenReadAtRandom(t *testing.T) {
	var payloads [][]byte
	for n := range 3 {
		var example proto.Builder
		example.Bytes("image", slices.Concat(fixture.PNG(4, 4, n), make([]byte, 70_000))[:70_000])
		payloads = append(payloads, example.Append(nil))
	}
	folder := t.TempDir()
	require.NoError(t, fixture.Publish(t.Context(), folder, publishing.Options{}, shard.Manifest{}, record.None, payloads))
	readAll := func() error {
		set, err := shard.Open(t.Context(), folder, shard.Options{})
		require.NoError(t, err)
		loader, err := decode.NewLoader(t.Context(), set, decode.Options{BatchSize: 1, Shuffle: decode.ShuffleGlobal})
		require.NoError(t, err)
		for _, err := range loader.Epochs(t.Context(), 2) {
			if err != nil {
				return err
			}
		}
		return nil
	}
	require.NoError(t, readAll())
	slices.Reverse(payloads)
	require.NoError(t, os.WriteFile(filepath.Join(folder, "train-00000-of-00001.tfrecord"), fixture.Records(record.None, payloads...), 0o600))
	require.ErrorContains(t, readAll(), "swapped")
}
