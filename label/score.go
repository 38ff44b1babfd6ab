package label

import (
	"slices"
	"strings"
)

// Score sums up how far predictions are from the true labels. The zero Score is
// empty. An error is an insertion, a deletion or a substitution.
type Score struct {
	Labels, Matches             int
	Characters, CharacterErrors int
	Words, WordErrors           int // Words are separated by white space.
}

// Add counts one prediction. Both texts are compared in NFC.
func (s *Score) Add(truth, prediction string) {
	truth, prediction = Normalize(truth), Normalize(prediction)
	s.Labels++
	if truth == prediction {
		s.Matches++
	}
	characters, words := []rune(truth), strings.Fields(truth)
	s.Characters += len(characters)
	s.CharacterErrors += editDistance(characters, []rune(prediction))
	s.Words += len(words)
	s.WordErrors += editDistance(words, strings.Fields(prediction))
}

// Accuracy returns the share of labels that were predicted exactly.
func (s Score) Accuracy() float64 { return ratio(s.Matches, s.Labels) }

// CharacterErrorRate returns the errors for each true character. It can exceed 1.
func (s Score) CharacterErrorRate() float64 { return ratio(s.CharacterErrors, s.Characters) }

// WordErrorRate returns the errors for each true word. It can exceed 1.
func (s Score) WordErrorRate() float64 { return ratio(s.WordErrors, s.Words) }

// ratio takes a total of 0 as 1, so that a report never holds NaN.
func ratio(count, total int) float64 { return float64(count) / float64(max(total, 1)) }

// editDistance is Levenshtein's.
func editDistance[T comparable](a, b []T) int {
	if slices.Equal(a, b) {
		return 0
	}
	// distances[j] is from the part of a that has been seen to b[:j].
	distances := make([]int, len(b)+1)
	for j := range distances {
		distances[j] = j
	}
	for i := range a {
		diagonal := distances[0]
		distances[0] = i + 1
		for j := range b {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, distances[j+1] = distances[j+1], min(diagonal, distances[j]+1, distances[j+1]+1)
		}
	}
	return distances[len(b)]
}
