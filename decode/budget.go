package decode

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
)

// budget bounds the bytes of the batches that are being made, are ready or are in use, and of their records.
type budget struct {
	size int64
	room *semaphore.Weighted
	// perSample is the most that a sample has taken in a finished batch, or 0 before the first.
	perSample atomic.Int64
}

func newBudget(size int64) *budget {
	size = max(size, 2) // Half of it must be at least one byte.
	return &budget{size: size, room: semaphore.NewWeighted(size)}
}

// reserve waits until there is room for a job. No job counts for more
// than half of the budget, so one batch can always be made while another is in use.
func (b *budget) reserve(ctx context.Context, j *job) error {
	perSample := b.perSample.Load()
	bytes := int64(len(j.items)) * perSample
	for i := range j.items {
		bytes += int64(len(j.items[i].Payload))
	}
	j.reserved = min(bytes, b.size/2)
	if perSample == 0 && len(j.items) > 0 { // No batch is finished yet, so its size is unknown.
		j.reserved = b.size / 2
	}
	return b.room.Acquire(ctx, j.reserved)
}

// learn takes note of the size of a finished batch.
func (b *budget) learn(batch *Batch) {
	bytes := batch.scratch.memory.size
	if batch.scratch.pixels == nil {
		bytes *= 2 // Its parts hold a second copy.
	}
	if batch.Len() > 0 {
		b.perSample.Store(max(b.perSample.Load(), int64(bytes/batch.Len())+1))
	}
}

func (b *budget) release(bytes int64) { b.room.Release(bytes) }
