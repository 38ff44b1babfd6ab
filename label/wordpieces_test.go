package label_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/label"
)

const (
	tokens  = "▁\n▁the\n▁c\nat\na\nt\né\n"
	lexicon = "the ▁the\n\ncat\t▁c  at \ncat ▁c at\n"
)

func wordPieces(t *testing.T, files label.WordPieceFiles, options label.Options) label.Encoder {
	files.Tokens, files.Lexicon = save(t, tokens), save(t, lexicon)
	pieces, err := label.LoadWordPieces(files, options)
	require.NoError(t, err)
	return pieces
}

func TestWordPieces(t *testing.T) {
	pieces := wordPieces(t, label.WordPieceFiles{}, label.Options{})
	assert.Equal(t, 8, pieces.Classes())
	for text, want := range map[string][]int32{
		"the cat":  {1, 2, 3},
		"the été":  {1, 0, 6, 5, 6},
		"cat  the": {2, 3, 0, 1},
		"":         {0},
	} {
		assert.Equal(t, want, encode(t, pieces, text))
		assert.Equal(t, text, pieces.Text(want))
		assertNoAllocation(t, pieces, text)
	}
	assert.Equal(t, []int32{1, 2, 3}, encode(t, pieces, "the▁cat"))
	_, err := pieces.Append(nil, []byte("the hat"))
	assert.EqualError(t, err, "character 'h' (U+0068) is not in the tokens file")
}

func TestWordPieceOptions(t *testing.T) {
	options := label.Options{Numbering: label.BlankFirst, Case: label.LowerCase, Unknown: "<unk>"}
	pieces := wordPieces(t, label.WordPieceFiles{LeadingMark: true}, options)
	ids := encode(t, pieces, "The hat")
	assert.Equal(t, []int32{1, 2, 1, 8, 5, 6}, ids)
	assert.Equal(t, "the <unk>at", pieces.Text(ids))
	assert.NotEqual(t, pieces.String(), wordPieces(t, label.WordPieceFiles{}, options).String())
}

func TestWordsAreSpelledWithoutALexicon(t *testing.T) {
	pieces, err := label.LoadWordPieces(label.WordPieceFiles{Tokens: save(t, "\ufeff▁ \r\ne\u0301\r\n \r\n")}, label.Options{})
	require.NoError(t, err)
	assert.Equal(t, []int32{0, 1, 0, 1, 1}, encode(t, pieces, "é éé"))
}

func TestBadWordPieceFiles(t *testing.T) {
	for _, test := range []struct{ tokens, lexicon, want string }{
		{"", lexicon, "the file has no pieces"},
		{"a\n\nb\n", lexicon, `line 2 has "", but each line must have one piece`},
		{"a\t-1.5\n", lexicon, `line 1 has "a\t-1.5"`},
		{"a\nb\na\n", lexicon, `lines 1 and 3 both have the piece "a"`},
		{tokens, "", "the file has no words"},
		{tokens, "the ▁the\ncat\n", `line 2: the word "cat" has no pieces`},
		{tokens, "dog ▁dog\n", `line 1: the piece "▁dog" is not in the tokens file`},
		{tokens, "at ▁ at\nat ▁ a t\n", `line 2: the word "at" has other pieces on an earlier line`},
	} {
		_, err := label.LoadWordPieces(label.WordPieceFiles{Tokens: save(t, test.tokens), Lexicon: save(t, test.lexicon)}, label.Options{})
		assert.ErrorContains(t, err, test.want)
	}
}
