// Package hugepage allocates the large buffers that batches live in.
package hugepage

import "unsafe"

const pageSize = 2 << 20

// Resize returns a slice of n elements with arbitrary content, in the memory of
// old if that is large enough. New memory is backed by huge pages where the
// system offers them, which spares a batch of photos ten thousand page faults.
func Resize[T uint8 | float32](old []T, n int) []T {
	if cap(old) >= n {
		return old[:n]
	}
	fresh := make([]T, n, max(n, cap(old)+cap(old)/4))
	if size := cap(fresh) * int(unsafe.Sizeof(fresh[0])); size >= 2*pageSize {
		advise(unsafe.Slice((*byte)(unsafe.Pointer(&fresh[0])), size))
	}
	return fresh
}
