//go:build unix

package handles

import "syscall"

// fileLimit returns how many files the process may have open.
func fileLimit() int {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return 256 // The lowest usual limit, on macOS.
	}
	return int(min(limit.Cur, 1<<15))
}
