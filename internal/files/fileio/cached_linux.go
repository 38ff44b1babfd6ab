package fileio

import (
	"os"

	"golang.org/x/sys/unix"

	"github.com/tfshard/tfshard/store"
)

// Cached reports whether the system is known to hold a byte of a file in memory.
func Cached(file store.File, offset int64) bool {
	local, ok := file.(*os.File)
	if !ok {
		return false
	}
	n, _ := unix.Preadv2(int(local.Fd()), [][]byte{{0}}, offset, unix.RWF_NOWAIT)
	return n == 1
}
