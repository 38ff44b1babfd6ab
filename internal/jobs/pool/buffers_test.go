package pool

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBuffersFitCloselyAndAreReused(t *testing.T) {
	var buffers Buffers
	buffers.Resize(make([]byte, 1100), 0) // It fills no class, and must not be given out as 2,048 bytes.
	for size := 1; size < 1<<21; size += 1 + size/7 {
		first := buffers.Resize(nil, size)
		require.Len(t, first, size)
		require.LessOrEqual(t, cap(first), min(2*size, max(size*5/4, 16<<10)))
		if size > 1024 {
			require.Empty(t, buffers.Resize(first, 0))
			require.Same(t, &first[0], &buffers.Resize(nil, size)[0])
		}
	}
}
