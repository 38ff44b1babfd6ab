package entrypoints

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzFile reads any bytes as a file of entry points, and also stores their lines as points, which must come back.
func FuzzFile(f *testing.F) {
	f.Add([]byte("\x0c\x00\x00\x00\x0c\x00\x00\x00\x0e\x00\x00\x00ab"), uint8(1))
	f.Add([]byte("the first record's points\n\nand the third's\n"), uint8(2))
	var cursor Cursor
	f.Fuzz(func(t *testing.T, content []byte, n uint8) {
		require.True(t, bytes.Contains(content, cursor.In(content, int64(n))))
		var file File
		lines := bytes.Split(content, []byte("\n"))
		for _, points := range lines {
			file.Add(points)
		}
		if stored, i := file.Bytes(), int(n)%len(lines); stored != nil {
			require.Equal(t, string(lines[i]), string(cursor.In(stored, int64(i))))
		}
	})
}
