package decode_test

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/internal/records/publishing"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/transform"
)

// example is sample n: the key and the feature "n" give its number, and its text is n in decimal.
func example(n int, image []byte) []byte {
	var builder proto.Builder
	builder.Bytes("image", image)
	builder.Bytes("key", fmt.Append(nil, n))
	builder.Bytes("label", fmt.Append(nil, n))
	builder.Ints("n", int64(n))
	return builder.Append(nil)
}

func square(n int) []byte { return example(n, fixture.PNG(6, 6, n)) }

// numbered returns shards of the given sizes, whose samples count up through them.
func numbered(sample func(n int) []byte, sizes ...int) (shards [][][]byte) {
	n := 0
	for _, size := range sizes {
		var payloads [][]byte
		for range size {
			payloads, n = append(payloads, sample(n)), n+1
		}
		shards = append(shards, payloads)
	}
	return shards
}

func publish(t *testing.T, compression record.Compression, shards [][][]byte) string {
	folder, manifest := t.TempDir(), shard.Manifest{Description: schema.Description{Charset: strings.Split("0123456789", "")}}
	require.NoError(t, fixture.Publish(t.Context(), folder, publishing.Options{}, manifest, compression, shards...))
	return folder
}

// foreign makes a set look like another writer's.
func foreign(t *testing.T, folder string) string {
	require.NoError(t, os.Remove(filepath.Join(folder, setfile.Manifest)))
	require.NoError(t, os.RemoveAll(filepath.Join(folder, "index")))
	return folder
}

func pipeline(t *testing.T, spec string) transform.Pipeline {
	steps, err := transform.Parse(spec)
	require.NoError(t, err)
	return steps
}

func tryLoader(folder string, shards shard.Options, options decode.Options) (*decode.Loader, error) {
	set, err := shard.Open(context.Background(), folder, shards)
	if err != nil {
		return nil, err
	}
	return decode.NewLoader(context.Background(), set, options)
}

func newLoader(t require.TestingT, folder string, options decode.Options) *decode.Loader {
	loader, err := tryLoader(folder, shard.Options{}, options)
	require.NoError(t, err)
	return loader
}

// seen is what a batch held, kept past its Release.
type seen struct {
	Keys    []string
	Content string // All of its exported fields.
	State   decode.State
}

func collect(t require.TestingT, batches iter.Seq2[*decode.Batch, error]) (all []seen) {
	for batch, err := range batches {
		require.NoError(t, err)
		content := fmt.Sprint(batch.Epoch, batch.Images, batch.SeqLens, batch.Classes, batch.Texts, batch.Sparse, batch.Dense, batch.Masks, batch.Columns)
		all = append(all, seen{slices.Clone(batch.Keys), content, throughJSON(t, batch.State())})
		batch.Release()
	}
	return all
}

func throughJSON(t require.TestingT, state decode.State) (back decode.State) {
	text, err := json.Marshal(state)
	require.NoError(t, err)
	require.Less(t, len(text), 1000)
	require.NoError(t, json.Unmarshal(text, &back))
	return back
}

func keysOf(batches []seen) (keys []string) {
	for _, batch := range batches {
		keys = append(keys, batch.Keys...)
	}
	return keys
}

func keysBelow(n int) (keys []string) {
	for i := range n {
		keys = append(keys, fmt.Sprint(i))
	}
	return keys
}

func firstBatch(t *testing.T, loader *decode.Loader) (*decode.Batch, error) {
	for batch, err := range loader.Epoch(t.Context(), 0) {
		return batch, err
	}
	return nil, nil
}

func lastError(batches iter.Seq2[*decode.Batch, error]) (err error) {
	for _, failure := range batches {
		err = failure
	}
	return err
}
