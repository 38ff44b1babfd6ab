package entrypoints

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestMemoryKeepsWhatFits(t *testing.T) {
	const size, each = 1 << 20, 2000
	memory, kept := NewMemory(size), 0
	for n := range int64(2 * size / each) {
		memory.Learn(Key{1, n}, bytes.Repeat([]byte{byte(n)}, each))
	}
	for n := range int64(2 * size / each) {
		points, hasRoom := memory.Recall(Key{1, n})
		require.False(t, hasRoom)
		if points != nil {
			require.Equal(t, bytes.Repeat([]byte{byte(n)}, each), points)
			kept += each
		}
	}
	require.Greater(t, kept, size/2)
	require.LessOrEqual(t, kept, size)
}

func TestARemoteFileIsFetchedOnce(t *testing.T) {
	memory := NewMemory(100)
	requireClaim := func(path string, size int64, wantFile string, wantFirst bool) {
		t.Helper()
		file, first := memory.claim(path, size)
		require.Equal(t, []any{wantFile, wantFirst}, []any{string(file), first})
	}
	requireClaim("a", 60, "", true)
	requireClaim("a", 60, "", false)
	requireClaim("b", 60, "", false)
	memory.settle("a", 60, nil, true)
	requireClaim("a", 60, "", true)
	memory.settle("a", 60, []byte("points"), false)
	requireClaim("a", 60, "points", false)
	requireClaim("b", 60, "", true)
}
