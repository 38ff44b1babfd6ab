package handover

import (
	"os"
	"unsafe"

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

// mapFile maps a file at a multiple of hugePage, and backs its start with huge pages where the kernel
// can (from Linux 6.1). Faults and address translation would otherwise cost large batches a fifth of their speed.
func mapFile(file *os.File, size int) ([]byte, error) {
	const eager = 256 << 20 // Huge pages take memory at once, and the end of a larger segment may never be used.
	room, err := unix.MmapPtr(-1, 0, nil, uintptr(size+hugePage), unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return nil, err
	}
	start := unsafe.Add(room, -uintptr(room)%hugePage)
	if _, err := unix.MmapPtr(int(file.Fd()), 0, start, uintptr(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_FIXED); err != nil {
		return nil, err
	}
	memory := unsafe.Slice((*byte)(start), size)
	for at := 0; at < min(size, eager); at += hugePage {
		memory[at] = 0 // The kernel passes over a range with no page in it.
	}
	_ = unix.Madvise(memory[:min(size, eager)], unix.MADV_COLLAPSE)
	return memory, nil
}
