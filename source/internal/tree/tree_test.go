package tree

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/files/textfile"
)

type entry struct {
	name, content string
	extra         []byte // Of a zip member.
}

// archive lists a tar or zip file of the entries, whose names have no stated encoding.
func archive(t *testing.T, kind, encoding string, entries ...entry) *Archive {
	var out bytes.Buffer
	zipped, tarred := zip.NewWriter(&out), tar.NewWriter(&out)
	for _, e := range entries {
		if kind == "zip" {
			w, err := zipped.CreateHeader(&zip.FileHeader{Name: e.name, NonUTF8: true, Extra: e.extra})
			require.NoError(t, err)
			_, _ = w.Write([]byte(e.content))
		} else {
			require.NoError(t, tarred.WriteHeader(&tar.Header{Name: e.name, Size: int64(len(e.content)), Format: tar.FormatGNU}))
			_, _ = tarred.Write([]byte(e.content))
		}
	}
	require.NoError(t, map[string]func() error{"zip": zipped.Close, "tar": tarred.Close}[kind]())
	path := filepath.Join(t.TempDir(), "a")
	require.NoError(t, os.WriteFile(path, out.Bytes(), 0o600))
	file, err := os.Open(path)
	require.NoError(t, err)
	names, err := textfile.Encoding(encoding)
	require.NoError(t, err)
	a, err := ListArchive(t.Context(), file, "a", names)
	require.NoError(t, err)
	t.Cleanup(func() { _ = a.Close() })
	return a
}

func walked(t *testing.T, tree Tree, folder string) *Contents {
	contents, err := tree.Walk(t.Context(), folder)
	require.NoError(t, err)
	return contents
}

func TestRepeatedNames(t *testing.T) {
	for _, kind := range []string{"tar", "zip"} {
		a := archive(t, kind, "", entry{"a", "1", nil}, entry{"b", "3", nil}, entry{"./a", "2", nil}, entry{"b", "3", nil}, entry{"a", "1", nil})
		contents := walked(t, a, "")
		assert.Equal(t, []File{{"b", 1}}, contents.Files.Slice())
		assert.Equal(t, []Fault{{Name: "a", Err: errRepeated}}, contents.Faults)
		_, err := a.Append(t.Context(), nil, "a")
		assert.ErrorIs(t, err, errRepeated)
	}
}

func TestNamesInOtherEncodings(t *testing.T) {
	for _, c := range []struct{ kind, encoding, raw, want string }{
		{"zip", "gbk", "\xc3\xa8/a.png", "猫/a.png"},
		{"tar", "gbk", "\xb9\xb7/a.png", "狗/a.png"},
		{"zip", "shift_jis", "\x95\x5c\\a.png", "表/a.png"},
		{"zip", "cp850", "\x9bl/a.png", "øl/a.png"},
		{"zip", "", "caf\x82/1.png", "café/1.png"},
		{"zip", "", "è/a.png", "è/a.png"},
		{"tar", "gbk", "猫/a.png", "猫/a.png"},
		{"zip", "windows-1252", "café/a.png", "café/a.png"},
		{"tar", "utf-16le", "café/a.png", "café/a.png"},
		{"zip", "", "\xb9\xb7/a.png", ""},
		{"zip", "", "\x94\x4c/a.png", ""},
		{"tar", "", "caf\xe9/a.png", ""},
	} {
		contents := walked(t, archive(t, c.kind, c.encoding, entry{name: c.raw}), "")
		if c.want != "" {
			assert.Equal(t, []File{{c.want, 0}}, contents.Files.Slice())
		} else if assert.Len(t, contents.Faults, 1, "%q", c.raw) {
			assert.ErrorIs(t, contents.Faults[0].Err, errNameEncoding)
		}
	}
}

func TestAFolderOfBadMembersIsNotLostBesideAWrapper(t *testing.T) {
	assert.Empty(t, archive(t, "zip", "", entry{"set/a.png", "", nil}, entry{"\xb9\xb7/a.png", "", nil}).Wrapper())
	assert.Equal(t, "set", archive(t, "zip", "", entry{"set/a.png", "", nil}, entry{"set/\xb9\xb7.png", "", nil}).Wrapper())
}

func TestUnicodePathField(t *testing.T) {
	field := append(binary.LittleEndian.AppendUint32([]byte("\x75\x70\x0a\x00\x01"), crc32.ChecksumIEEE([]byte("?/a"))), "猫/a"...)
	a := archive(t, "zip", "", entry{"?/a", "", field}, entry{"renamed", "", field})
	assert.Equal(t, []File{{"renamed", 0}, {"猫/a", 0}}, walked(t, a, "").Files.Slice())
}

func TestFS(t *testing.T) {
	tree := FS{Files: fstest.MapFS{"set/cat/a.png": {Data: []byte("abc")}, "set/.git/b": {}, "c": {}}}
	contents := walked(t, tree, "set")
	assert.Equal(t, []File{{"cat/a.png", 3}}, contents.Files.Slice())
	assert.Equal(t, 1, contents.Hidden)
	assert.Len(t, walked(t, tree, "").Files.Slice(), 2)
	content, err := tree.Append(t.Context(), []byte(">"), "set/cat/a.png")
	require.NoError(t, err)
	assert.Equal(t, ">abc", string(content))
	_, err = tree.Open(t.Context(), "../c")
	assert.ErrorIs(t, err, fs.ErrNotExist)
}
