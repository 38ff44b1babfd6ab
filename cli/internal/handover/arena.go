package handover

import (
	"fmt"
	"math/bits"
	"sync"

	"github.com/tfshard/tfshard/problem"
)

const (
	hugePage   = 2 << 20
	smallBlock = 16 << 10
)

// arena is a decode.Allocator of shared memory. It cuts blocks from segments, which stay mapped until the process ends.
type arena struct {
	newSegment func(size int) ([]byte, error)

	mutex    sync.Mutex
	segments int // How many there are.
	// series has an entry for each size of block, counted in whole huge pages. Blocks under smallBlock have one of their own, so that
	// labels which Python keeps after this process has ended do not keep images too.
	series  map[int]series
	blocks  []*block
	byStart map[*byte]*block
	spare   map[int][]*block // By size.
}

// series is a run of segments, of which the last is being cut.
type series struct {
	last       []byte
	number     int // Of the last.
	cut, total int // The bytes that are cut from the last, and those of all.
}

// block is the memory of one array. It is spare once neither the loader nor Python holds it.
type block struct {
	number, segment, offset int
	data                    []byte
	allocated, lent         bool
}

func newArena(newSegment func(size int) ([]byte, error)) *arena {
	return &arena{newSegment: newSegment, series: map[int]series{}, byStart: map[*byte]*block{}, spare: map[int][]*block{}}
}

// blockSize rounds up to one of eight sizes a doubling, so that arrays whose sizes vary can reuse each other's
// blocks. A large block is whole huge pages, and a small one a multiple of 64, with which JAX needs no copy.
func blockSize(size int) int {
	size = roundUp(size, 1<<max(bits.Len(uint(size))-4, 6))
	if size >= hugePage {
		return roundUp(size, hugePage)
	}
	return size
}

func roundUp(size, step int) int { return (size + step - 1) / step * step }

// Allocate implements decode.Allocator.
func (a *arena) Allocate(size int) ([]byte, error) {
	b, isNew, err := a.take(blockSize(size))
	if err != nil {
		return nil, problem.IO.Wrap(fmt.Errorf("making shared memory for a batch: %w", err))
	} else if isNew && len(b.data) >= hugePage {
		useHugePages(b.data)
	}
	return b.data[:size], nil
}

func (a *arena) take(size int) (b *block, isNew bool, err error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if spare := a.spare[size]; len(spare) > 0 { // The newest is the likeliest to be in the processor's cache.
		b, a.spare[size] = spare[len(spare)-1], spare[:len(spare)-1]
		b.allocated = true
		return b, false, nil
	}
	key := size / hugePage
	if size < smallBlock {
		key = -1
	}
	s := a.series[key]
	if s.cut+size > len(s.last) {
		// Segments grow with their total, since each costs Python open files. Pages that are never touched cost nothing.
		if s.last, err = a.newSegment(roundUp(max(s.total/2, 2*hugePage), max(size, hugePage))); err != nil {
			return nil, false, err
		}
		s.number, s.cut, s.total = a.segments, 0, s.total+len(s.last)
		a.segments++
	}
	b = &block{number: len(a.blocks), segment: s.number, offset: s.cut, data: s.last[s.cut:][:size:size], allocated: true}
	s.cut += size
	a.series[key], a.blocks, a.byStart[&b.data[0]] = s, append(a.blocks, b), b
	return b, true, nil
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
