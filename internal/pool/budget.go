package pool

import (
	"context"

	"golang.org/x/sync/semaphore"
)

// Budget bounds the bytes that workers hold at once, so that a large input is slower and never a crash.
// A nil Budget has no bound.
type Budget struct {
	size int64
	room *semaphore.Weighted
}

// NewBudget returns a budget of so many bytes.
func NewBudget(size int64) *Budget { return &Budget{size, semaphore.NewWeighted(size)} }

// Take waits for room, in the order of arrival. A need above the whole budget waits until it is alone.
// The caller must not hold any of the budget while it waits.
func (b *Budget) Take(ctx context.Context, bytes int64) error {
	if b == nil {
		return nil
	}
	return b.room.Acquire(ctx, min(bytes, b.size))
}

// Give returns what Take took.
func (b *Budget) Give(bytes int64) {
	if b != nil {
		b.room.Release(min(bytes, b.size))
	}
}
