package label

import (
	"crypto/sha256"
	"strings"
	"unicode/utf8"

	"github.com/tfshard/tfshard/label/internal/sentencepiece"
	"github.com/tfshard/tfshard/problem"
)

// sentencePieces is an [Encoder] that splits labels as the SentencePiece library
// does. Its ids are the model's, plus one where the numbering starts from 1.
type sentencePieces struct {
	vocabulary
	model *sentencepiece.Model
}

// LoadSentencePiece reads a .model file of type unigram, bpe or char. To use the
// model's own special tokens, spell them in options: "<unk>", "<s>" and "</s>".
// Models with unused pieces are refused, and Text applies no denormalization rules.
func LoadSentencePiece(path string, options Options) (Encoder, error) {
	content, err := readFile(path)
	if err != nil {
		return nil, err
	}
	model, err := sentencepiece.Parse(content)
	if err != nil {
		return nil, problem.InFile(path, err)
	}
	s, pieces := &sentencePieces{model: model}, model.Pieces()
	if s.vocabulary, err = newVocabulary("SentencePiece model", pieces, sha256.Sum256(content), options); err != nil {
		return nil, problem.InFile(path, err)
	}
	for id := range pieces {
		s.spellings[int(s.first)+id] = model.Spell(id)
	}
	return s, nil
}

// Append appends the id of each piece of a label. As in SentencePiece, a run of
// unknown characters makes one unknown token.
func (s *sentencePieces) Append(ids []int32, text []byte) ([]int32, error) {
	return s.encode(ids, text, s.split)
}

func (s *sentencePieces) split(ids []int32, text []byte) ([]int32, error) {
	afterUnknown := false
	for id, character := range s.model.Split(text) {
		switch {
		case id != sentencepiece.Unknown:
			ids = append(ids, s.first+id)
		case s.tokens.Unknown == none:
			return nil, unknownCharacter(character, "SentencePiece model")
		case !afterUnknown:
			ids = append(ids, s.tokens.Unknown)
		}
		afterUnknown = id == sentencepiece.Unknown
	}
	return ids, nil
}

// Text spells ids, with spaces between the words.
func (s *sentencePieces) Text(ids []int32) string {
	return strings.ToValidUTF8(s.model.Trim(s.join(ids)), string(utf8.RuneError))
}
