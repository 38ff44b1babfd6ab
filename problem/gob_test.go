package problem_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/problem"
)

func TestGobKeepsPlaceAndCauses(t *testing.T) {
	cause := fmt.Errorf("reading: %w", errors.Join(syscall.ENOENT, io.ErrShortWrite))
	sent := &problem.Error{File: "caf\xe9", Record: problem.Unknown, Offset: 7, Key: "k", Err: cause}
	data, err := sent.GobEncode()
	require.NoError(t, err)
	got := new(problem.Error)
	require.NoError(t, got.GobDecode(data))
	assert.Equal(t, sent.Error(), got.Error())
	assert.ErrorIs(t, got, fs.ErrNotExist)
	assert.ErrorIs(t, got, io.ErrShortWrite)
	assert.NotErrorIs(t, got, fs.ErrPermission)
	for _, length := range []int{0, 16, len(data) - 1} {
		assert.Error(t, got.GobDecode(data[:length]))
	}
}
