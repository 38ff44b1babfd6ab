package store_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/store"
)

func TestLockIsExclusiveAndLeavesNoFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	unlock, err := store.Local{}.Lock(t.Context(), path)
	require.NoError(t, err)
	_, err = store.Local{}.Lock(t.Context(), path)
	assert.ErrorIs(t, err, store.ErrLocked)
	unlock()
	assert.NoFileExists(t, path)

	unlock, err = store.Local{}.Lock(t.Context(), path)
	require.NoError(t, err)
	unlock()
}

func TestListFollowsLinksButRemoveAllDoesNot(t *testing.T) {
	folder, outside := t.TempDir(), t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(outside, "kept"), nil, 0o644))
	require.NoError(t, os.Symlink(outside, filepath.Join(folder, "link")))
	require.NoError(t, os.Symlink("nowhere", filepath.Join(folder, "broken")))

	types := map[string]fs.FileMode{}
	for entry, err := range (store.Local{}).List(t.Context(), folder) {
		require.NoError(t, err)
		types[entry.Name()] = entry.Mode().Type()
	}
	assert.Equal(t, map[string]fs.FileMode{"link": fs.ModeDir, "broken": fs.ModeSymlink}, types)

	require.NoError(t, fileio.RemoveAll(t.Context(), store.Local{}, folder))
	assert.NoDirExists(t, folder)
	assert.FileExists(t, filepath.Join(outside, "kept"))
}
