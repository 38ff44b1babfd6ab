package decode

import (
	"context"
	"sync/atomic"

	"github.com/tfshard/tfshard/internal/jobs/budget"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/transform"
)

// room bounds the bytes of the batches that are being made, are ready or are in use, and of their records.
type room struct {
	size int64
	*budget.Budget
	// perSample is the most that a sample has taken in a finished batch, or 0 before the first.
	perSample atomic.Int64
}

func newRoom(size int64) *room {
	size = max(min(size, budget.Limit()/4), 2) // Half of it must be at least one byte.
	return &room{size: size, Budget: budget.New(size)}
}

// reserve waits until there is room for a job. No job counts for more
// than half of the budget, so one batch can always be made while another is in use.
func (r *room) reserve(ctx context.Context, j *job, reused bool) error {
	perSample := r.perSample.Load()
	if !reused { // The garbage collector lets dropped batches pile up to the size of those in use.
		perSample *= 2
	}
	bytes := int64(len(j.items)) * perSample
	for i := range j.items {
		bytes += int64(len(j.items[i].Payload))
	}
	j.reserved = min(bytes, r.size/2)
	if perSample == 0 && len(j.items) > 0 { // No batch is finished yet, so its size is unknown.
		j.reserved = r.size / 2
	}
	return r.Take(ctx, j.reserved)
}

// learn takes note of the size of a finished batch.
func (r *room) learn(batch *Batch) {
	bytes := batch.scratch.memory.size
	if batch.scratch.pixels == nil {
		bytes *= 2 // Its parts hold a second copy.
	}
	if batch.Len() > 0 {
		r.perSample.Store(max(r.perSample.Load(), int64(bytes/batch.Len())+1))
	}
}

// checkBatch refuses a batch that has so many bytes of pixels that the two which are always allowed would exhaust the memory.
func checkBatch(bytes int64) error {
	if limit := budget.Limit(); bytes > limit/3 {
		return problem.Optionf("a batch needs %s or more, over a third of the %s that this process can have: lower {Options.BatchSize}, or add a step such as resize=224",
			human.Size(bytes), human.Size(limit))
	}
	return nil
}

// checkGrowth is checkBatch for images whose shape is not fixed, as each is made. They are held twice.
func (s *steps) checkGrowth(j *job, made *transform.Tensor) error {
	if s.imageBytes > 0 {
		return nil
	}
	return checkBatch(2 * j.loose.Add(int64(len(made.Uint8)+2*len(made.Uint16)+4*len(made.Float32))))
}
