package label

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tfshard/tfshard/internal/address"
	"github.com/tfshard/tfshard/label/internal/sentencepiece"
)

// SentencePiece is an [Encoder] that splits labels as the SentencePiece library
// does. Its ids are the model's, plus one where the numbering starts from 1.
type SentencePiece struct {
	vocabulary
	model *sentencepiece.Model
}

// LoadSentencePiece reads a .model file of type unigram, bpe or char. To use the
// model's own special tokens, spell them in options: "<unk>", "<s>" and "</s>".
func LoadSentencePiece(path string, options Options) (*SentencePiece, error) {
	content, err := readFile(path)
	if err != nil {
		return nil, err
	}
	model, err := sentencepiece.Parse(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", address.Public(path), err)
	}
	s, pieces := &SentencePiece{model: model}, model.Pieces()
	if s.vocabulary, err = newVocabulary("SentencePiece model", pieces, sha256.Sum256(content), options); err != nil {
		return nil, fmt.Errorf("%s: %w", address.Public(path), err)
	}
	for id := range pieces {
		s.spellings[int(s.first)+id] = model.Spell(id)
	}
	return s, nil
}

// Append appends the id of each piece of a label. As in SentencePiece, a run of
// unknown characters makes one unknown token. See [Encoder].
func (s *SentencePiece) Append(ids []int32, text []byte) ([]int32, error) {
	return s.encode(ids, text, s.split)
}

func (s *SentencePiece) split(ids []int32, text []byte) ([]int32, error) {
	afterUnknown := false
	for id, character := range s.model.Split(text) {
		switch {
		case id != sentencepiece.Unknown:
			ids = append(ids, s.first+id)
		case s.tokens.Unknown == None:
			return nil, &UnknownError{character, "SentencePiece model"}
		case !afterUnknown:
			ids = append(ids, s.tokens.Unknown)
		}
		afterUnknown = id == sentencepiece.Unknown
	}
	return ids, nil
}

// Text spells ids, with spaces between the words. See [Encoder].
func (s *SentencePiece) Text(ids []int32) string {
	return strings.ToValidUTF8(s.model.Trim(s.join(ids)), string(utf8.RuneError))
}
