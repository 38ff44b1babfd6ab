// Package sentencepiece splits text as Google's SentencePiece does, with the
// unigram, BPE and character models that it trains.
//
// It stands in for eliben/go-sentencepiece, which has only BPE and no text
// normalizer, and so refuses any model that was trained with default settings.
package sentencepiece

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/tfshard/tfshard/label/internal/trie"
)

// Model is a trained model. It is safe for concurrent use.
type Model struct {
	pieces       []piece // By id.
	algorithm    algorithm
	normalizer   normalizer
	byteFallback bool

	ordinary     trie.Trie // The pieces that text can match, user-defined ones included.
	byteIDs      map[byte]int32
	unknownScore float32
}

type piece struct {
	text  string
	score float32
	kind  pieceKind
}

// These two are numbered as in a model's file.
type (
	pieceKind uint64
	algorithm uint64
)

const (
	normalPiece pieceKind = iota + 1
	unknownPiece
	controlPiece
	userPiece // Never normalized or merged with a neighbour.
	unusedPiece
	bytePiece
)

const (
	unigram algorithm = iota + 1
	bytePairs
	wholeWords
	characters
)

// unknownPenalty is how far an unknown character scores below the rarest piece.
const unknownPenalty = 10

// Parse reads the content of a .model file.
func Parse(content []byte) (*Model, error) {
	m, err := unmarshal(content)
	if err != nil {
		return nil, err
	}
	if m.algorithm != unigram && m.algorithm != bytePairs && m.algorithm != characters {
		return nil, errors.New("only the model types unigram, bpe and char are supported, not word")
	}
	m.byteIDs, m.unknownScore = map[byte]int32{}, math.MaxFloat32
	for id, p := range m.pieces {
		if err := m.index(int32(id), p); err != nil {
			return nil, fmt.Errorf("piece %d, %.40q: %w", id, p.text, err)
		}
	}
	if m.byteFallback && len(m.byteIDs) != 256 {
		return nil, fmt.Errorf("the model falls back on bytes, but has pieces for only %d", len(m.byteIDs))
	}
	return m, nil
}

func (m *Model) index(id int32, p piece) error {
	switch p.kind {
	case normalPiece:
		m.ordinary.Add(p.text, id)
		m.unknownScore = min(m.unknownScore, p.score-unknownPenalty)
	case userPiece:
		m.ordinary.Add(p.text, id)
		m.normalizer.verbatim.Add(p.text, id)
	case bytePiece:
		b, ok := p.byte()
		if !ok {
			return errors.New("a byte must be spelled like <0x4F>")
		}
		m.byteIDs[b] = id
	case unknownPiece, controlPiece:
	default:
		return errors.New("unused pieces, which come from restricting a vocabulary, are not supported")
	}
	return nil
}

func (p piece) byte() (byte, bool) {
	if p.kind != bytePiece || len(p.text) != len("<0x4F>") {
		return 0, false
	}
	b, err := strconv.ParseUint(p.text[3:5], 16, 8)
	return byte(b), err == nil
}

// Pieces returns each piece as the model spells it, by id.
func (m *Model) Pieces() []string {
	texts := make([]string, len(m.pieces))
	for id, p := range m.pieces {
		texts[id] = p.text
	}
	return texts
}
