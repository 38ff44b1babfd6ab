package label_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/label"
)

// Any file is refused, or gives an encoder whose ids are in range.
func FuzzFiles(f *testing.F) {
	for _, content := range []string{"a\n<space>\nb\n", "ab é▁", "0\ta\n1\t<nul>\n", "▁\na\nb\n▁ab\n", "ab ▁ a b\n"} {
		f.Add([]byte(content), "ab é▁ abba")
	}
	f.Add(smallModel(unigram), "ab bb")
	f.Add(smallModel(bpe), "ab bb")
	path, tokens := filepath.Join(f.TempDir(), "file"), filepath.Join(f.TempDir(), "tokens")
	require.NoError(f, os.WriteFile(tokens, []byte("▁\na\nb\n"), 0o600))
	options := label.Options{Unknown: "<unk>"}

	f.Fuzz(func(t *testing.T, content []byte, text string) {
		require.NoError(t, os.WriteFile(path, content, 0o600))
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
