package hugepage

import "golang.org/x/sys/unix"

// advise is a hint, so its failure does not matter. Go starts a large object on a page boundary.
func advise(memory []byte) { _ = unix.Madvise(memory, unix.MADV_HUGEPAGE) }
