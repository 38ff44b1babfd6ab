package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAShortRunLearnsToSegment(t *testing.T) {
	accuracy, err := run(t.Context(), 120)
	require.NoError(t, err)
	t.Log(accuracy)
	assert.Greater(t, accuracy, float32(0.85), "calling every pixel background gets about half")
}
