package npz_test

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"io/fs"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/cli/internal/npz"
	"github.com/tfshard/tfshard/sample"
)

func TestAStringThatEndsInZeroKeepsItsLength(t *testing.T) {
	var file bytes.Buffer
	require.NoError(t, npz.Write(&file, []sample.Array{
		{Name: "raw", Type: "bytes", Shape: []int{2}, Strings: [][]byte{{1, 0, 0}, {2}}},
		{Name: "text", Type: "bytes", Shape: []int{2}, Strings: [][]byte{[]byte("abc"), []byte("d")}},
	}))
	archive, err := zip.NewReader(bytes.NewReader(file.Bytes()), int64(file.Len()))
	require.NoError(t, err)
	lengths, err := fs.ReadFile(archive, "raw;lengths.npy")
	require.NoError(t, err)
	assert.Equal(t, binary.NativeEndian.AppendUint64(binary.NativeEndian.AppendUint64(nil, 3), 1), lengths[len(lengths)-16:])
	assert.Len(t, archive.File, 3)
}
