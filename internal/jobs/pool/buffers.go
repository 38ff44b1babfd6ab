package pool

import (
	"math/bits"
	"sync"
)

// Buffers recycles byte slices by size. Without it, every buffer that is reused
// for record after record would grow to fit the largest. The zero value is ready.
type Buffers struct {
	mutex sync.Mutex
	free  [bits.UintSize][][]byte // By the logarithm of their capacity.
}

// Copy returns a copy of data. It reuses or takes back old, which is nil or came from Copy.
func (b *Buffers) Copy(old, data []byte) []byte {
	if len(data) > cap(old) || cap(old) > 4*len(data)+1024 {
		old = b.exchange(old, bits.Len(uint(len(data))))
	}
	return append(old[:0], data...)
}

func (b *Buffers) exchange(old []byte, class int) []byte {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if cap(old) > 0 {
		oldClass := bits.Len(uint(cap(old))) - 1
		b.free[oldClass] = append(b.free[oldClass], old)
	}
	if size := 1 << class; len(b.free[class]) == 0 {
		// Small buffers are cut from one allocation, and given out in the order of their addresses.
		for slab := make([]byte, max(size, min(size<<8, 32<<10))); len(slab) > 0; slab = slab[:len(slab)-size] {
			b.free[class] = append(b.free[class], slab[len(slab)-size:][:0:size])
		}
	}
	last := len(b.free[class]) - 1
	buffer := b.free[class][last]
	b.free[class] = b.free[class][:last]
	return buffer
}
