//go:build unix

package budget

import "syscall"

// Files returns how many files the process may have open.
func Files() int {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return 256 // The lowest usual limit, on macOS.
	}
	return int(min(limit.Cur, 1<<15))
}
