//go:build !windows

package store

import (
	"os"
	"syscall"
)

// Without O_NONBLOCK a named pipe would hang here, and Go would spend four more system calls a file.
func openForReading(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

func rename(from, to string) error { return os.Rename(from, to) }
