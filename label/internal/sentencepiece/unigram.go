package sentencepiece

import (
	"slices"
	"unicode/utf8"
)

// path is the likeliest split of the text up to some byte.
type path struct {
	last  span // Its end is 0 while there is none.
	score float32
}

// userScore is above the score of any rare piece, so user-defined pieces win.
const userScore = -0.1

// splitByLikelihood finds the pieces whose log probabilities have the highest
// sum, by Viterbi's algorithm.
func (s *splitter) splitByLikelihood() {
	s.best = slices.Grow(s.best[:0], len(s.text)+1)[:len(s.text)+1]
	clear(s.best)
	for start := 0; start < len(s.text); {
		_, characterSize := utf8.DecodeRune(s.text[start:])
		before, known := s.best[start].score, false
		for size, id := range s.ordinary.Prefixes(s.text[start:]) {
			score := float64(s.pieces[id].score)
			if s.pieces[id].kind == userPiece {
				score = userScore
			}
			s.offer(span{start, start + size, id}, float64(before)+score)
			known = known || size == characterSize
		}
		if !known {
			s.offer(span{start, start + characterSize, Unknown}, float64(before+s.unknownScore))
		}
		start += characterSize
	}
	for end := len(s.text); end > 0; end = s.best[end].last.start {
		s.spans = append(s.spans, s.best[end].last)
	}
	slices.Reverse(s.spans)
}

// offer compares in 64 bits and stores in 32, as SentencePiece does. That decides
// ties, such as between "0 00" and "00 0".
func (s *splitter) offer(last span, score float64) {
	if best := &s.best[last.end]; best.last.end == 0 || score > float64(best.score) {
		*best = path{last, float32(score)}
	}
}
