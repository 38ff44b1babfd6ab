package sentencepiece

import (
	"iter"
	"strings"
	"sync"
	"unicode/utf8"
)

// Unknown is the id of a character that no piece covers.
const Unknown = -1

// span is a piece at its place in normalized text.
type span struct {
	start, end int
	id         int32
}

// splitter holds the memory for splitting one text.
type splitter struct {
	*Model
	text  []byte
	spans []span
	best  []path  // For unigram models.
	links []link  // For BPE models.
	queue []merge // For BPE models.
}

var splitters = sync.Pool{New: func() any { return new(splitter) }}

// Split yields the id of each piece of a UTF-8 text. Beside [Unknown] it yields the character, as the model
// normalized it.
func (m *Model) Split(text []byte) iter.Seq2[int32, rune] {
	return func(yield func(int32, rune) bool) { m.split(text, yield) }
}

func (m *Model) split(text []byte, yield func(int32, rune) bool) {
	s := splitters.Get().(*splitter)
	defer splitters.Put(s)
	s.Model, s.text, s.spans = m, m.normalizer.normalize(s.text, text), s.spans[:0]
	switch m.algorithm {
	case unigram:
		s.splitByLikelihood()
	case bytePairs:
		s.splitByMerging()
	default:
		s.splitCharacters()
	}
	for _, span := range s.spans {
		covered := s.text[span.start:span.end]
		if span.id == Unknown && m.byteFallback {
			for _, b := range covered {
				if !yield(m.byteIDs[b], 0) {
					return
				}
			}
		} else if character, _ := utf8.DecodeRune(covered); !yield(span.id, character) {
			return
		}
	}
}

// splitCharacters makes a span of each character, or user-defined piece.
func (s *splitter) splitCharacters() {
	for start := 0; start < len(s.text); {
		size, _ := s.normalizer.verbatim.Longest(s.text[start:])
		if size == 0 {
			_, size = utf8.DecodeRune(s.text[start:])
		}
		s.spans = append(s.spans, span{start, start + size, s.idOf(start, start+size)})
		start += size
	}
}

func (s *splitter) idOf(start, end int) int32 {
	if size, id := s.ordinary.Longest(s.text[start:end]); size == end-start {
		return id
	}
	return Unknown
}

// Spell returns the text that a piece stands for, with spaces for its marks.
// That of a byte piece may be only a part of a character.
func (m *Model) Spell(id int) string {
	p := m.pieces[id]
	if b, ok := p.byte(); ok {
		return string([]byte{b})
	}
	if p.kind == controlPiece {
		return ""
	}
	return strings.ReplaceAll(p.text, SpaceMark, " ")
}

// Trim removes from joined spellings the space that splitting added.
func (m *Model) Trim(text string) string {
	switch n := &m.normalizer; {
	case n.squeezeSpace:
		return strings.Trim(text, " ")
	case n.dummySpace && n.spaceIsSuffix:
		return strings.TrimSuffix(text, " ")
	case n.dummySpace:
		return strings.TrimPrefix(text, " ")
	}
	return text
}
