package label_test

import (
	"encoding/json"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/tfshard/tfshard/internal/testing/testenv"
	"github.com/tfshard/tfshard/label"
)

func TestSentencePieceEqualsTheLibrary(t *testing.T) {
	var judge struct {
		Texts  []string
		Models []struct {
			Path    string
			Pieces  int
			IDs     [][]int32
			Decoded []string
		}
	}
	folder := t.TempDir()
	require.NoError(t, json.Unmarshal(testenv.Python(t, "torch", "testdata/train_sentencepiece.py", folder), &judge))
	require.Len(t, judge.Models, 21)
	for _, want := range judge.Models {
		t.Run(filepath.Base(want.Path), func(t *testing.T) {
			model, err := label.LoadSentencePiece(want.Path, label.Options{Unknown: "<unk>"})
			require.NoError(t, err)
			assert.Equal(t, want.Pieces+1, model.Classes())
			for i, text := range judge.Texts {
				ids := encode(t, model, text)
				require.Equal(t, want.IDs[i], ids, "%q", text)
				// The library leaves in the space that it added as a suffix.
				if strings.HasSuffix(want.Path, "suffix.model") {
					want.Decoded[i] = strings.Trim(want.Decoded[i], " ")
				}
				require.Equal(t, want.Decoded[i], model.Text(ids), "%q", text)
			}
		})
	}

	_, err := label.LoadSentencePiece(filepath.Join(folder, "word.model"), label.Options{})
	assert.ErrorContains(t, err, "word.model: only the model types unigram, bpe and char are supported")
	_, err = label.LoadSentencePiece(filepath.Join(folder, "word.vocab"), label.Options{})
	assert.ErrorContains(t, err, "word.vocab: not a SentencePiece model")
}

const (
	unigram = 1
	bpe     = 2
)

// smallModel has the pieces <unk> <s> </s> ▁ a b ab ▁a ▁ab bb, with falling scores.
func smallModel(modelType byte) []byte {
	field := func(number protowire.Number, body ...byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), body)
	}
	var model []byte
	for id, text := range strings.Fields("<unk> <s> </s> ▁ a b ab ▁a ▁ab bb") {
		kind := []byte{2, 3, 3, 1}[min(id, 3)]
		piece := append(field(1, []byte(text)...), 3<<3, kind, 2<<3|byte(protowire.Fixed32Type))
		model = append(model, field(1, protowire.AppendFixed32(piece, math.Float32bits(-float32(id)))...)...)
	}
	return slices.Concat(model, field(2, 3<<3, modelType), field(3, field(1, []byte("identity")...)...))
}

func TestSentencePiece(t *testing.T) {
	for _, modelType := range []byte{unigram, bpe} {
		options := label.Options{Numbering: label.BlankFirst, Start: "<s>", End: "</s>", Case: label.LowerCase}
		model, err := label.LoadSentencePiece(save(t, string(smallModel(modelType))), options)
		require.NoError(t, err)
		assert.Equal(t, label.Tokens{Pad: 0, Start: 2, End: 3, Unknown: -1}, model.Tokens())
		assert.Equal(t, 11, model.Classes())
		assert.Equal(t, []int32{9, 4, 10}, encode(t, model, " Ab   bb "))
		assert.Equal(t, "ab bb", model.Text([]int32{2, 9, 4, 10, 3, 5}))
		_, err = model.Append(nil, []byte("abc"))
		assert.EqualError(t, err, "character 'c' (U+0063) is not in the SentencePiece model")
		assertNoAllocation(t, model, "ab abba")
	}
}

func TestCutSentencePieceModelIsRefused(t *testing.T) {
	model := smallModel(bpe)
	for size := range model {
		_, err := label.LoadSentencePiece(save(t, string(model[:size])), label.Options{})
		require.ErrorContains(t, err, "not a whole one", "cut to %d bytes", size)
	}
}
