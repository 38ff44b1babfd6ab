// Package budget makes goroutines wait for memory, so that a large input is slower and never a crash.
package budget

import (
	"context"

	"golang.org/x/sync/semaphore"
)

// Budget is a number of bytes that goroutines share. Those that wait are served in order.
type Budget struct {
	size int64
	room *semaphore.Weighted
}

// New returns a budget of size bytes.
func New(size int64) *Budget { return &Budget{size, semaphore.NewWeighted(size)} }

// Take waits until there is room for some bytes. More than the whole budget counts as the whole, and so runs alone.
// To avoid a deadlock, the caller must not hold other bytes of the budget that only it can give back.
func (b *Budget) Take(ctx context.Context, bytes int64) error {
	return b.room.Acquire(ctx, min(bytes, b.size))
}

// Give returns the bytes of one Take.
func (b *Budget) Give(bytes int64) { b.room.Release(min(bytes, b.size)) }
