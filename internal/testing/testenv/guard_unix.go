//go:build unix

package testenv

import (
	"os"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Guarded returns n zeroed elements beside a page that faults on any access:
// right after them if atEnd is set, and otherwise right before them. It shows
// that assembly stays inside a buffer. T must hold no pointers.
func Guarded[T any](t testing.TB, n int, atEnd bool) []T {
	t.Helper()
	page, size := os.Getpagesize(), n*int(unsafe.Sizeof(*new(T)))
	usable := (size + page - 1) / page * page
	memory, err := unix.Mmap(-1, 0, usable+2*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err == nil && usable > 0 {
		err = unix.Mprotect(memory[page:page+usable], unix.PROT_READ|unix.PROT_WRITE)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(memory) })
	start := page
	if atEnd {
		start += usable - size
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&memory[start])), n)
}
