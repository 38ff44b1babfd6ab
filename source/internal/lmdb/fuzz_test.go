package lmdb

import (
	"bytes"
	"io"
	"testing"

	"github.com/stretchr/testify/require"
)

// smallTree returns a file with two meta pages, a branch, a leaf with a small and a large value, and the large value's page.
func smallTree() []byte {
	const size, branch, leaf, large = 512, 2, 3, 4
	file := make([]byte, 5*size)
	for _, meta := range [][]byte{file, file[size:]} {
		le.PutUint64(meta[16:], version<<32|magic)
		le.PutUint32(meta[40:], size)
		meta[120], meta[128] = 2, branch
	}
	copy(file[branch*size:], []byte{0: branch, 10: branchPage, 12: pageHeader + 2, 16: 32, 32: leaf})
	copy(file[leaf*size:], []byte{
		0: leaf, 10: leafPage, 12: pageHeader + 4, 16: 32, 18: 48,
		32: 1, 38: 1, 40: 'a', 41: 'x',
		48: 200, 52: largeValue, 54: 1, 56: 'b', 57: large,
	})
	return file
}

// FuzzWalk checks that keys ascend, and that each value lies in the file.
func FuzzWalk(f *testing.F) {
	walk := func(t testing.TB, content []byte) (last []byte, _ error) {
		err := Walk(io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))), func(e Entry) error {
			require.Positive(t, bytes.Compare(e.Key, last))
			require.LessOrEqual(t, e.Offset+e.Size, int64(len(content)))
			require.True(t, e.Value == nil || bytes.Equal(e.Value, content[e.Offset:][:e.Size]))
			last = bytes.Clone(e.Key)
			return nil
		})
		return last, err
	}
	last, err := walk(f, smallTree())
	require.NoError(f, err)
	require.Equal(f, "b", string(last))
	f.Add(smallTree())
	f.Fuzz(func(t *testing.T, content []byte) { _, _ = walk(t, content) })
}
