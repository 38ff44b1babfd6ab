package decode

import (
	"slices"

	"github.com/tfshard/tfshard/internal/hugepage"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/transform"
)

// part is what one worker makes of a run of a batch's records. Pixels of a fixed
// shape go straight to the batch; all else waits here until it is assembled.
type part struct {
	rows    []row
	text    []byte // Each row's key and then its text.
	sparse  label.Sparse
	boxes   Boxes
	columns []Column
	arena   []byte // The columns' byte strings.
	// images and masks have a tensor for each record, good or bad.
	images, masks []transform.Tensor

	bad problem.List
	err error // A failure that no sample is to blame for.
}

// row is a good sample.
type row struct {
	tensor          int32 // In the part's images and masks.
	depth           int32
	keyEnd, textEnd int
	class           int64
}

// partSize gives each worker two parts of a batch, of 8 to 64 images.
// Records with no images are too quick to be worth parting.
func (l *Loader) partSize() int {
	if l.plan == nil {
		return max(l.options.BatchSize, 1024)
	}
	return min(max(l.options.BatchSize/(2*l.options.Workers), 8), 64)
}

func (l *Loader) partsOf(records int) int { return (records + l.partSize() - 1) / l.partSize() }

// newBatch returns a batch with room for a job's pixels, if their shape is fixed.
func (l *Loader) newBatch(j *job) *Batch {
	batch := l.batches.Get()
	batch.loader, batch.Epoch, batch.next = l, j.next.epoch, j.next
	batch.parts = resize(batch.parts, l.partsOf(len(j.items)))
	if l.sampleSize > 0 {
		batch.Images.resize(len(j.items)*l.sampleSize, l.plan.Float())
	}
	return batch
}

// reset empties the part that starts at a batch's record number first.
func (p *part) reset(l *Loader, batch *Batch, first, records int) {
	p.rows, p.text, p.arena, p.bad, p.err = p.rows[:0], p.text[:0], p.arena[:0], nil, nil
	p.sparse.Reset()
	p.boxes.reset()
	p.columns = resetColumns(p.columns, l.options.Features)
	if l.plan == nil {
		return
	}
	p.images, p.masks = resize(p.images, records), resize(p.masks, records)
	for i := 0; i < records && l.sampleSize > 0; i++ {
		start, end := (first+i)*l.sampleSize, (first+i+1)*l.sampleSize
		if l.plan.Float() {
			p.images[i].Float32 = batch.Images.Float32[start:end:end]
		} else {
			p.images[i].Uint8 = batch.Images.Uint8[start:end:end]
		}
	}
}

func (t *Tensor) resize(n int, float bool) {
	if t.Float = float; float {
		t.Float32 = hugepage.Resize(t.Float32, n)
	} else {
		t.Uint8 = hugepage.Resize(t.Uint8, n)
	}
}

// resize changes a slice's length, and keeps what lay beyond the old one.
func resize[T any](slice []T, n int) []T {
	return slices.Grow(slice[:cap(slice)], max(n-cap(slice), 0))[:n]
}
