package storetest

import (
	"bytes"
	"io"
	"io/fs"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/store"
)

// Conforms checks what all callers expect of a store, in a folder that does not exist yet.
func Conforms(t *testing.T, files store.Store, folder string) {
	t.Helper()
	ctx, inner := t.Context(), address.Join(folder, "in ner")
	require.NoError(t, files.MakeFolder(ctx, inner))
	contents := map[string][]byte{"empty": {}, "é +%41&=#?*@[": []byte("odd"), "long": bytes.Repeat([]byte("0123456"), 200_000)}
	for name, content := range contents {
		require.NoError(t, fileio.WriteFile(ctx, files, address.Join(inner, name), content))
		require.NoError(t, fileio.WriteFile(ctx, files, address.Join(folder, name), []byte("old")))
		require.NoError(t, files.Rename(ctx, address.Join(inner, name), address.Join(folder, name)))
		require.ErrorIs(t, files.Rename(ctx, address.Join(inner, name), address.Join(folder, name)), fs.ErrNotExist)
		read, err := fileio.AppendFile(ctx, files, nil, address.Join(folder, name))
		require.NoError(t, err)
		assert.True(t, bytes.Equal(content, read), name)
	}

	require.NoError(t, fileio.WriteFile(ctx, files, address.Join(inner, "file"), nil))
	stamps := map[string]store.Stamp{}
	for listed, err := range files.List(ctx, folder) {
		require.NoError(t, err)
		info, err := files.Stat(ctx, address.Join(folder, listed.Name()))
		require.NoError(t, err)
		require.Equal(t, []any{listed.Name(), listed.Name() == "in ner"}, []any{info.Name(), info.IsDir()})
		if stamps[info.Name()] = store.StampOf(info); !listed.IsDir() {
			assert.Equal(t, store.StampOf(info), store.StampOf(listed))
			assert.Len(t, contents[info.Name()], int(info.Size()))
		}
	}
	assert.Len(t, stamps, len(contents)+1)

	long, tail := address.Join(folder, "long"), make([]byte, 5)
	readTail := func() (int, error) {
		file, err := store.Reopen(ctx, files, long, stamps["long"])
		if err != nil {
			return 0, err
		}
		defer file.Close()
		return file.ReadAt(tail, stamps["long"].Size-3)
	}
	n, err := readTail()
	assert.Equal(t, []any{"456", io.EOF}, []any{string(tail[:n]), err})
	require.NoError(t, fileio.WriteFile(ctx, files, long, bytes.Repeat([]byte("6543210"), 200_000)))
	_, err = readTail()
	require.ErrorIs(t, err, store.ErrChanged)

	require.Error(t, files.Remove(ctx, inner))
	require.NoError(t, fileio.RemoveAll(ctx, files, folder))
	_, statErr := files.Stat(ctx, folder)
	_, openErr := files.Open(ctx, long)
	missing := []error{statErr, openErr, files.Remove(ctx, long)}
	for _, err := range files.List(ctx, folder) {
		missing = append(missing, err)
	}
	require.Len(t, missing, 4)
	for _, err := range missing {
		assert.ErrorIs(t, err, fs.ErrNotExist)
	}
}
