package store

import (
	"io/fs"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLockIsExclusiveAndLeavesNoFile(t *testing.T) {
	path := Join(t.TempDir(), "lock")
	unlock, err := Local{}.Lock(t.Context(), path)
	require.NoError(t, err)
	_, err = Local{}.Lock(t.Context(), path)
	assert.ErrorIs(t, err, ErrLocked)
	unlock()
	assert.NoFileExists(t, path)

	unlock, err = Local{}.Lock(t.Context(), path)
	require.NoError(t, err)
	unlock()
}

func TestListFollowsLinksButRemoveAllDoesNot(t *testing.T) {
	folder, outside := t.TempDir(), t.TempDir()
	require.NoError(t, os.WriteFile(Join(outside, "kept"), nil, 0o644))
	require.NoError(t, os.Symlink(outside, Join(folder, "link")))
	require.NoError(t, os.Symlink("nowhere", Join(folder, "broken")))

	types := map[string]fs.FileMode{}
	for entry, err := range (Local{}).List(t.Context(), folder) {
		require.NoError(t, err)
		types[entry.Name()] = entry.Mode().Type()
	}
	assert.Equal(t, map[string]fs.FileMode{"link": fs.ModeDir, "broken": fs.ModeSymlink}, types)

	require.NoError(t, RemoveAll(t.Context(), Local{}, folder))
	assert.NoDirExists(t, folder)
	assert.FileExists(t, Join(outside, "kept"))
}
