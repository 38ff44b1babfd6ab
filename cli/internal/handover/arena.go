package handover

import (
	"fmt"
	"math/bits"
	"sync"

	"github.com/tfshard/tfshard/problem"
)

const hugePage = 2 << 20

// arena is a decode.Allocator of shared memory. It cuts blocks from segments, which stay mapped until the process ends.
type arena struct {
	newSegment func(size int) ([]byte, error)

	mutex    sync.Mutex
	segments int    // How many there are.
	total    int    // The bytes of all segments.
	rest     []byte // The uncut end of the last segment.
	cut      int    // The bytes of the last segment that come before rest.
	blocks   []*block
	byStart  map[*byte]*block
	spare    map[int][]*block // By size.
}

// block is the memory of one array. It is spare once neither the loader nor Python holds it.
type block struct {
	number, segment, offset int
	data                    []byte
	allocated, lent         bool
}

func newArena(newSegment func(size int) ([]byte, error)) *arena {
	return &arena{newSegment: newSegment, byStart: map[*byte]*block{}, spare: map[int][]*block{}}
}

// blockSize rounds up by at most an eighth, so that arrays whose sizes vary can reuse each other's
// blocks. The result is a multiple of 64, the alignment with which JAX needs no copy.
func blockSize(size int) int {
	return roundUp(size, 1<<max(bits.Len(uint(size))-4, 6))
}

func roundUp(size, step int) int { return (size + step - 1) / step * step }

// Allocate implements decode.Allocator.
func (a *arena) Allocate(size int) ([]byte, error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	rounded := blockSize(size)
	if len(a.spare[rounded]) == 0 {
		if err := a.addBlock(rounded); err != nil {
			return nil, problem.IO.Wrap(fmt.Errorf("making shared memory for a batch: %w", err))
		}
	}
	spare := a.spare[rounded]
	b := spare[len(spare)-1] // The newest is the likeliest to be in the processor's cache.
	a.spare[rounded], b.allocated = spare[:len(spare)-1], true
	return b.data[:size], nil
}

func (a *arena) addBlock(size int) error {
	if len(a.rest) < size {
		// Segments grow with the total, since each costs Python open files.
		segment, err := a.newSegment(roundUp(max(size, a.total/8, 2*hugePage), hugePage))
		if err != nil {
			return err
		}
		a.segments, a.total, a.rest, a.cut = a.segments+1, a.total+len(segment), segment, 0
	}
	b := &block{number: len(a.blocks), segment: a.segments - 1, offset: a.cut, data: a.rest[:size:size]}
	a.rest, a.cut = a.rest[size:], a.cut+size
	a.blocks, a.byStart[&b.data[0]] = append(a.blocks, b), b
	a.recycle(b)
	return nil
}

func (a *arena) recycle(b *block) {
	if !b.allocated && !b.lent {
		a.spare[len(b.data)] = append(a.spare[len(b.data)], b)
	}
}

// Free implements decode.Allocator.
func (a *arena) Free(data []byte) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	b := a.byStart[&data[0]]
	b.allocated = false
	a.recycle(b)
}

// lend keeps data, which is not empty, until takeBack. It makes a copy unless data starts a block that is not yet lent.
func (a *arena) lend(data []byte) (*block, error) {
	if b := a.lendInPlace(data); b != nil {
		return b, nil
	}
	shared, err := a.Allocate(len(data))
	if err != nil {
		return nil, err
	}
	defer a.Free(shared)
	copy(shared, data)
	return a.lendInPlace(shared), nil
}

func (a *arena) lendInPlace(data []byte) *block {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	b := a.byStart[&data[0]]
	if b == nil || b.lent {
		return nil
	}
	b.lent = true
	return b
}

func (a *arena) takeBack(numbers []int) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	for _, n := range numbers {
		a.blocks[n].lent = false
		a.recycle(a.blocks[n])
	}
}
