package witness

import (
	"fmt"
	"io/fs"
	"syscall"
)

// localVersion includes the time of the inode's last change, which no program can set.
func localVersion(info fs.FileInfo) string {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return fmt.Sprintf("%x %x %x %x", stat.Ino, stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano())
	}
	return ""
}
