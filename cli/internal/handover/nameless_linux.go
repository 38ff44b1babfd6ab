package handover

import (
	"os"

	"golang.org/x/sys/unix"
)

// namelessFile returns a file in memory, which the size of /dev/shm does not limit.
func namelessFile() (*os.File, error) {
	descriptor, err := unix.MemfdCreate("tfshard", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	return os.NewFile(uintptr(descriptor), "shared memory"), nil
}
