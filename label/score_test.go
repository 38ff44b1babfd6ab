package label_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tfshard/tfshard/label"
)

func TestScore(t *testing.T) {
	var score label.Score
	assert.Zero(t, score.Accuracy())
	score.Add("café", "cafe\u0301")
	score.Add("the 𠮷 cat", "the  cat")
	score.Add("", "x y")
	score.Add("kitten", "sitting")
	assert.Equal(t, label.Score{Labels: 4, Matches: 1, Characters: 19, CharacterErrors: 7, Words: 5, WordErrors: 4}, score)
	assert.Equal(t, 0.25, score.Accuracy())
	assert.Equal(t, 7.0/19, score.CharacterErrorRate())
	assert.Equal(t, 0.8, score.WordErrorRate())
}

func TestCharacterErrorsAreTheFewestEdits(t *testing.T) {
	var edits func(a, b string) int
	edits = func(a, b string) int {
		switch {
		case a == "" || b == "":
			return len(a) + len(b)
		case a[0] == b[0]:
			return edits(a[1:], b[1:])
		}
		return 1 + min(edits(a[1:], b), edits(a, b[1:]), edits(a[1:], b[1:]))
	}
	rapid.Check(t, func(t *rapid.T) {
		texts := rapid.StringMatching("[abc]{0,7}")
		truth, prediction := texts.Draw(t, "truth"), texts.Draw(t, "prediction")
		var score label.Score
		score.Add(truth, prediction)
		require.Equal(t, edits(truth, prediction), score.CharacterErrors)
	})
}
