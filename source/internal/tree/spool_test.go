package tree

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
)

func TestAHugeMemberIsNotSpooled(t *testing.T) {
	defer func(usual int64) { maxSpooled = usual }(maxSpooled)
	maxSpooled = 1000
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	for _, name := range []string{"a", "b"} { // Two tars, end to end.
		tarred := tar.NewWriter(zipped)
		for _, e := range []entry{{name: name + "-huge", content: strings.Repeat("#", 70_001)}, {name: name, content: name}} {
			require.NoError(t, tarred.WriteHeader(&tar.Header{Name: e.name, Size: int64(len(e.content))}))
			_, _ = tarred.Write([]byte(e.content))
		}
		require.NoError(t, tarred.Close())
	}
	path := filepath.Join(t.TempDir(), "a")
	require.NoError(t, zipped.Close())
	require.NoError(t, os.WriteFile(path, packed.Bytes(), 0o600))
	file, err := os.Open(path)
	require.NoError(t, err)
	a, err := ListArchive(t.Context(), file, "a", encoding.Nop)
	require.NoError(t, err)
	defer a.Close()
	for _, name := range []string{"a", "b"} {
		content, err := a.Append(t.Context(), nil, name)
		require.NoError(t, err)
		assert.Equal(t, name, string(content))
		_, err = a.Open(t.Context(), name+"-huge")
		require.ErrorContains(t, err, "it has 70,001 bytes")
	}
	spooled := make([]byte, 200_000)
	_, _ = a.file.ReadAt(spooled, 0)
	assert.Zero(t, bytes.Count(spooled, []byte("#")))
}

func TestALargeZipMemberIsReadIntoOneBuffer(t *testing.T) {
	want := strings.Repeat("0123456789", 900_000)
	got, err := archive(t, "zip", "", entry{name: "a", content: want}).Append(t.Context(), []byte("x"), "a")
	require.NoError(t, err)
	assert.True(t, bytes.Equal([]byte("x"+want), got))
	assert.Less(t, cap(got), len(want)+1024)
}
