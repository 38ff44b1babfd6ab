package tree

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPlainHeaderIsReadAsArchiveTarReadsIt(t *testing.T) {
	random, parsed := rand.New(rand.NewPCG(1, 2)), 0
	for i := range 2000 {
		var archive bytes.Buffer
		name := strings.Repeat("ab/", random.IntN(40)) + "x"
		format := []tar.Format{tar.FormatUSTAR, tar.FormatGNU, tar.FormatPAX}[i%3]
		if tar.NewWriter(&archive).WriteHeader(&tar.Header{Name: name, Size: random.Int64N(1 << random.IntN(36)), Format: format}) != nil {
			continue // USTAR cannot state such a size.
		}
		if i%4 == 0 {
			archive.Bytes()[random.IntN(blockSize)] ^= 1 << random.IntN(8)
		}
		var got tar.Header
		if parsePlain(archive.Bytes()[:blockSize], &got) {
			want, err := tar.NewReader(&archive).Next()
			require.NoError(t, err)
			require.Equal(t, []any{want.Name, want.Size, want.Typeflag}, []any{got.Name, got.Size, got.Typeflag})
			parsed++
		}
	}
	assert.Greater(t, parsed, 1000)
}

func TestAZipsDirectoryIsReadAsArchiveZipReadsIt(t *testing.T) {
	for _, c := range []struct {
		members         int
		prefix, comment string
		size            uint64
	}{{members: 3}, {members: 3, prefix: "PK00", comment: "PK\x05"}, {members: 2, size: 5 << 30}, {members: 1<<16 + 5}} {
		var archive bytes.Buffer
		archive.WriteString(c.prefix)
		writer := zip.NewWriter(&archive)
		require.NoError(t, writer.SetComment(c.comment))
		for i := range c.members {
			_, err := writer.CreateRaw(&zip.FileHeader{Name: fmt.Sprint(i), Comment: c.comment, CRC32: uint32(i), UncompressedSize64: c.size})
			require.NoError(t, err)
		}
		require.NoError(t, writer.Close())
		file := bytes.NewReader(archive.Bytes())
		want, err := zip.NewReader(file, file.Size())
		require.NoError(t, err)
		directory, err := findZipDirectory(file, file.Size())
		require.NoError(t, err)
		headers, count := &window{file: file}, 0
		for got, err := range directory.entries(file) {
			require.NoError(t, err)
			same := want.File[count]
			wantOffset, _ := same.DataOffset()
			offset, err := directory.dataOffset(headers, got)
			require.True(t, err == nil && offset == wantOffset && got.Name == same.Name && got.CRC32 == same.CRC32 && got.UncompressedSize64 == c.size, same.Name)
			count++
		}
		assert.Equal(t, c.members, count)
		_, err = findZipDirectory(file, file.Size()-1)
		assert.ErrorIs(t, err, zip.ErrFormat)
	}
}
