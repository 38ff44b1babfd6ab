package handover

import (
	"os"
	"slices"
	"sync"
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

// mapFile maps a file at a multiple of hugePage.
func mapFile(file *os.File, size int) ([]byte, error) {
	room, err := unix.MmapPtr(-1, 0, nil, uintptr(size+hugePage), unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return nil, err
	}
	start := unsafe.Add(room, -uintptr(room)%hugePage)
	_, err = unix.MmapPtr(int(file.Fd()), 0, start, uintptr(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_FIXED)
	return unsafe.Slice((*byte)(start), size), err
}

// useHugePages backs a new block with huge pages where the kernel can, which is from Linux 6.1. With small pages,
// large batches take a fifth more time to fill. The kernel clears the pages, so that is spread over the cores.
func useHugePages(block []byte) {
	var clearing sync.WaitGroup
	for part := range slices.Chunk(block, 4*hugePage) {
		clearing.Go(func() {
			for page := range slices.Chunk(part, hugePage) {
				page[0] = 0 // The kernel passes over a range with nothing in it.
			}
			_ = unix.Madvise(part, unix.MADV_COLLAPSE)
		})
	}
	clearing.Wait()
}
