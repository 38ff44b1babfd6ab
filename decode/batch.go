package decode

import (
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
)

// Batch is one step's samples. It belongs to the caller until Release.
type Batch struct {
	Epoch int
	// Arrays is the whole batch as flat, named arrays. The numbers in the fields below share their memory.
	Arrays []sample.Array

	// Keys name the samples. A record with no key is known as SHARD-NAME:RECORD-NUMBER.
	Keys   []string
	Images Tensor
	// Views holds a tensor for each [transform.View] after the first, which is Images. Their arrays are images_1, images_2 and so on.
	Views []Tensor
	// SeqLens holds each image's width before padding.
	SeqLens []int32

	// Classes is set where labels are classes.
	Classes []int64
	// SoftLabels is set after mixup or cutmix. It has a row for each sample, with a share for each class.
	SoftLabels []float32
	// Texts and Sparse are set where labels are text, and Dense too if it was asked for.
	Texts  []string
	Sparse label.Sparse
	Dense  label.Dense

	// Masks and Depths are set if Options.Decoding asks for masks or volumes. A
	// depth is a volume's number of slices before padding.
	Masks  Tensor
	Depths []int32
	// Columns follow Options.Features.
	Columns []Column
	// Skipped lists the bad samples that Options.SkipBad left out. A batch of
	// nothing else is still delivered, so that all ranks take the same steps.
	Skipped problem.List

	state   State // Its Settings are shared with the loader.
	scratch scratch
}

// scratch is what a batch is made in. It is reused with the batch.
type scratch struct {
	memory    memory
	pixels    []byte   // The images of all items, good or bad, where the pipeline fixes their size.
	views     [][]byte // The same for each later view.
	seed      uint64   // For the batch steps.
	parts     []rows
	collators []*sample.Collator
	images    []*finished
	dense     label.Dense
	madeBy    *line // The last to use it.
	home      *line // Where Release puts the batch. Nil once the batch is released.
}

// Tensor is a batch of pixels in row-major order, in one of its three slices.
type Tensor struct {
	Shape   []int  // The number of samples comes first.
	Type    string // uint8, float32, float16 or bfloat16.
	Float   bool   // Float32 is the slice in use.
	Uint8   []uint8
	Float32 []float32
	Uint16  []uint16 // The bits of float16 or bfloat16 values.
}

// Len returns the number of samples.
func (b *Batch) Len() int { return len(b.Keys) }

// Array returns the array of that name, or nil.
func (b *Batch) Array(name string) *sample.Array {
	for i := range b.Arrays {
		if b.Arrays[i].Name == name {
			return &b.Arrays[i]
		}
	}
	return nil
}

// Column returns the column of a feature that was asked for, or nil.
func (b *Batch) Column(name string) *Column {
	for i := range b.Columns {
		if b.Columns[i].Name == name {
			return &b.Columns[i]
		}
	}
	return nil
}

// State returns the point just after this batch, for Options.Resume. Call it before Release.
func (b *Batch) State() State { return b.state.clone() }

// Release lets the loader reuse the batch's memory, which is optional. After it,
// only strings and problems taken from the batch stay valid.
func (b *Batch) Release() {
	if home := b.scratch.home; home != nil {
		home.released.Store(true)
	}
	b.recycle()
}

func (b *Batch) recycle() {
	if home := b.scratch.home; home != nil {
		b.scratch.home = nil
		b.scratch.memory.free()
		home.batches.Put(b)
	}
}
