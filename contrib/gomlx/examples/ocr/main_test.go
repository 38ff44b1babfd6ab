package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAShortRunLearnsToRead(t *testing.T) {
	score, err := run(t.Context(), 1500, 800)
	require.NoError(t, err)
	assert.Equal(t, 300, score.Labels)
	assert.Greater(t, score.Accuracy(), 0.3, "a guess gets under 2%")
	assert.Less(t, score.CharacterErrorRate(), 0.35)
}
