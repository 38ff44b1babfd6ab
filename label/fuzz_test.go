package label_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/testing/storetest"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/store"
)

// Any file is refused, or gives an encoder whose ids are in range.
func FuzzFiles(f *testing.F) {
	for _, content := range []string{"a\n<space>\nb\n", "ab é▁", "0\ta\n1\t<nul>\n", "▁\na\nb\n▁ab\n", "ab ▁ a b\n"} {
		f.Add([]byte(content), "ab é▁ abba")
	}
	f.Add(smallModel(unigram), "ab bb")
	f.Add(smallModel(bpe), "ab bb")
	const path, tokens = "memory://labels/file", "memory://labels/tokens"
	options := label.Options{Unknown: "<unk>"}

	f.Fuzz(func(t *testing.T, content []byte, text string) {
		store.Register("memory", storetest.NewMemory(t, "memory://labels", map[string][]byte{"file": content, "tokens": []byte("▁\na\nb\n")}))
		check := func(encoder label.Encoder, err error) {
			if err != nil {
				return
			}
			ids, _ := encoder.Append(nil, []byte(text))
			for _, id := range ids {
				require.True(t, 0 <= id && id < encoder.Blank(), "id %d", id)
			}
			encoder.Text(ids)
		}
		check(label.ParseCharset("file:"+path, options))
		check(label.LoadSentencePiece(path, options))
		check(label.LoadWordPieces(label.WordPieceFiles{Tokens: path}, options))
		check(label.LoadWordPieces(label.WordPieceFiles{Tokens: tokens, Lexicon: path}, options))
	})
}
