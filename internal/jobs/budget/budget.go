// Package budget makes goroutines wait for memory, so that a large input is slower and never a crash.
package budget

import (
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
)

// Budget is a number of bytes that goroutines share. Those that wait are served in order.
type Budget struct {
	size    int64
	room    *semaphore.Weighted
	garbage atomic.Int64 // The bytes that were discarded since the last forced collection.
}

// New returns a budget of size bytes.
func New(size int64) *Budget { return &Budget{size: size, room: semaphore.NewWeighted(size)} }

// Take waits until there is room for some bytes. More than the whole budget counts as the whole, and so runs alone.
// To avoid a deadlock, the caller must not hold other bytes of the budget that only it can give back.
func (b *Budget) Take(ctx context.Context, bytes int64) error {
	return b.room.Acquire(ctx, min(bytes, b.size))
}

// Give returns the bytes of one Take.
func (b *Budget) Give(bytes int64) { b.room.Release(min(bytes, b.size)) }

// Discard is Give for memory that has become garbage. Once there is a whole budget of that it
// collects it, since left alone the collector would let the heap double first.
func (b *Budget) Discard(bytes int64) {
	if b.garbage.Add(bytes) > b.size {
		b.garbage.Store(0)
		runtime.GC()
	}
	b.Give(bytes)
}
