package budget

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// smallImage is the working memory that any worker may have without asking.
const smallImage = 4 << 20

// imageMemory is what all the workers of a process share for decoding and transforming images.
type imageMemory struct {
	kept *Budget // For buffers that workers reuse from image to image. Nobody waits for it.
	lent *Budget // For when kept is used up. A worker waits for it, and frees its buffers after one image.
}

var images = sync.OnceValue(func() *imageMemory { return &imageMemory{kept: New(Limit() / 8), lent: New(Limit() / 8)} })

// Claim is one worker's share of the process's memory for images. The zero value is ready.
type Claim struct {
	kept         *int64 // The bytes that keep has reserved. They are released when the Claim is garbage collected.
	needed, lent int64  // For the current sample.
}

// Need waits until the current sample may use some more bytes. End must follow. A sample waits
// at most once, since a worker that waited while it held lent memory could deadlock. For the same
// reason, a goroutine must end one Claim before it calls Need on another.
func (c *Claim) Need(bytes int64) {
	if c.needed += bytes; c.needed > smallImage && c.lent == 0 && !c.keep() {
		c.lent = c.needed
		_ = images().lent.Take(context.Background(), c.lent) // The holders never block, so the wait ends.
	}
}

// keep tries to reserve what the sample needs for as long as the worker lives.
func (c *Claim) keep() bool {
	room := images().kept.room
	if c.kept == nil {
		c.kept = new(int64)
		runtime.AddCleanup(c, func(kept *int64) { room.Release(atomic.LoadInt64(kept)) }, c.kept)
	}
	more := max(c.needed-*c.kept, 0)
	if !room.TryAcquire(more) {
		return false
	}
	atomic.AddInt64(c.kept, more)
	return true
}

// End ends a sample. If the worker's memory was only lent, it calls drop, which must let go of it.
func (c *Claim) End(drop func()) {
	lent := c.lent
	if c.needed, c.lent = 0, 0; lent == 0 {
		return
	}
	drop()
	images().lent.Discard(lent)
}
