//go:build unix && !linux

package handover

import (
	"os"

	"golang.org/x/sys/unix"
)

// namelessFile returns a temporary file that is already removed.
func namelessFile() (*os.File, error) {
	file, err := os.CreateTemp("", "tfshard")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}

func mapFile(file *os.File, size int) ([]byte, error) {
	return unix.Mmap(int(file.Fd()), 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
}

func useHugePages([]byte) {}
