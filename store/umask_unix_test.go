//go:build unix

package store_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/store"
)

func TestEverythingFollowsTheUmask(t *testing.T) {
	for _, umask := range []int{0o002, 0o077} {
		ctx, folder := t.Context(), filepath.Join(t.TempDir(), "shared")
		before := syscall.Umask(umask)
		require.NoError(t, store.Local{}.MakeFolder(ctx, folder))
		unlock, err := store.Local{}.Lock(ctx, filepath.Join(folder, "lock"))
		require.NoError(t, err)
		require.NoError(t, fileio.Publish(ctx, store.Local{}, filepath.Join(folder, "file"), fileio.Bytes(nil)))
		syscall.Umask(before)
		for name, mode := range map[string]int{".": 0o777, "lock": 0o666, "file": 0o666} {
			info, err := os.Stat(filepath.Join(folder, name))
			require.NoError(t, err)
			assert.Equal(t, fs.FileMode(mode&^umask), info.Mode().Perm(), name)
		}
		unlock()
	}
}
