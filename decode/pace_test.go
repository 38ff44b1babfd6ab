package decode_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/record"
)

func TestRecordsOfOneShapeGiveTheirOwnValues(t *testing.T) {
	for _, keyed := range []bool{false, true} {
		folder := foreign(t, publish(t, record.None, numbered(func(n int) []byte {
			var builder proto.Builder
			if keyed {
				builder.Bytes("key", fmt.Append(nil, "k", n))
			}
			builder.Bytes("id", fmt.Append(nil, n))
			builder.Ints("n", int64(n), -int64(n))
			builder.Floats("x", make([]float32, n/500)...)
			return builder.Append(nil)
		}, 700, 800)))
		features, err := decode.ParseFeatures("id:bytes,n:int64:2,x:float:*,absent:int64:*")
		require.NoError(t, err)
		n := 0
		for batch, err := range newLoader(t, folder, decode.Options{Features: features, FeaturesOnly: true, BatchSize: 400, Shuffle: decode.ShuffleNone}).Epoch(t.Context(), 0) {
			require.NoError(t, err)
			for i, key := range batch.Keys {
				require.Regexp(t, map[bool]string{false: fmt.Sprintf(`0%d-of.*:%d$`, min(n/700, 1), n-700*min(n/700, 1)), true: fmt.Sprintf("^k%d$", n)}[keyed], key)
				c := batch.Columns
				require.Equal(t, fmt.Sprint(n, []int{n, -n}, n/500, 0),
					fmt.Sprintf("%s %v %d %d", c[0].Bytes[i], c[1].Ints[2*i:][:2], c[2].Offsets[i+1]-c[2].Offsets[i], c[3].Offsets[i+1]))
				n++
			}
		}
		assert.Equal(t, 1500, n)
	}
}

func TestACompressedShardIsReadInPiecesAndStillCompared(t *testing.T) {
	publishWith := func(change byte) string {
		random, noise := rand.NewChaCha8([32]byte{}), make([]byte, 2000)
		return publish(t, record.Snappy, numbered(func(n int) []byte {
			if _, _ = random.Read(noise); n == 700 {
				noise[1000] += change
			}
			return example(n, noise)
		}, 1500))
	}
	folder := publishWith(0)
	options := decode.Options{Features: []decode.Feature{{Name: "n", Kind: proto.Int64}}, FeaturesOnly: true, BatchSize: 100, Shuffle: decode.ShuffleNone, Workers: 4}
	assert.Equal(t, keysBelow(1500), keysOf(collect(t, newLoader(t, folder, options).Epoch(t.Context(), 0))))

	others, err := filepath.Glob(filepath.Join(publishWith(1), "*.tfrecord*"))
	require.NoError(t, err)
	require.NoError(t, os.Rename(others[0], filepath.Join(folder, filepath.Base(others[0]))))
	assert.ErrorContains(t, lastError(newLoader(t, folder, options).Epoch(t.Context(), 0)), "swapped or replaced")
}
