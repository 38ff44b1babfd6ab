package pool

import (
	"math/bits"
	"sync"
)

// Buffers recycles byte slices by size. Without it, every buffer that is reused
// for record after record would grow to fit the largest. The zero value is ready.
type Buffers struct {
	mutex sync.Mutex
	free  [4 * bits.UintSize][][]byte // By size class.
	slab  []byte                      // Small buffers are cut from it, in the order of their addresses.
}

// Resize returns size bytes with any content. It reuses or takes back old.
func (b *Buffers) Resize(old []byte, size int) []byte {
	if size > cap(old) || cap(old) > 4*size+1024 {
		old = b.exchange(old, size)
	}
	return old[:size]
}

// Copy returns a copy of data in place of old, as Resize does. If old starts with data itself, nothing is moved.
func (b *Buffers) Copy(old, data []byte) []byte {
	if len(data) > 0 && len(old) >= len(data) && &old[0] == &data[0] {
		return old[:len(data)]
	}
	return append(b.Resize(old, len(data))[:0], data...)
}

// sizeClass rounds a size up to a power of two or, if it is large, to one of four steps between two powers.
func sizeClass(size int) (class, rounded int) {
	const large = 14
	power := bits.Len(uint(size - 1))
	if power <= large {
		return 4 * power, 1 << power
	}
	steps := (size-1)>>(power-3) + 1 // From 5 to 8.
	return 4*power + steps - 8, steps << (power - 3)
}

func (b *Buffers) exchange(old []byte, size int) []byte {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if class, rounded := sizeClass(max(cap(old), 1)); rounded == cap(old) {
		b.free[class] = append(b.free[class], old)
	}
	if size == 0 {
		return nil
	}
	class, size := sizeClass(size)
	free := b.free[class]
	if len(free) == 0 {
		return b.cut(size)
	}
	b.free[class] = free[:len(free)-1]
	return free[len(free)-1]
}

func (b *Buffers) cut(size int) []byte {
	const slabSize = 32 << 10
	if size > slabSize/2 {
		return make([]byte, 0, size)
	} else if size > len(b.slab) {
		b.slab = make([]byte, slabSize)
	}
	buffer := b.slab[:0:size]
	b.slab = b.slab[size:]
	return buffer
}
