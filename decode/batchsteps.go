package decode

import (
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/sample"
)

// batchStep works on a whole collated batch, on the worker that finished it. It may change arrays and add more.
type batchStep func(*Batch) error

// sparseTargets completes the ids of text labels to a sparse tensor.
func sparseTargets(b *Batch) error {
	ids := b.Array("values")
	values, starts := sample.Elements[int32](ids), ids.Starts
	b.Sparse = label.Sparse{Values: values, Indices: addNumbers[int64](b, "indices", len(values), 2), Shape: [2]int64{int64(b.Len())}}
	for row := range int64(b.Len()) {
		for i := starts[row]; i < starts[row+1]; i++ {
			b.Sparse.Indices[2*i], b.Sparse.Indices[2*i+1] = row, i-starts[row]
		}
		b.Sparse.Shape[1] = max(b.Sparse.Shape[1], starts[row+1]-starts[row])
	}
	copy(addNumbers[int64](b, "dense_shape", 2), b.Sparse.Shape[:])
	return nil
}

// denseTargets pads the sparse targets to a matrix.
func denseTargets(padder *label.Padder) batchStep {
	return func(b *Batch) error {
		dense := &b.scratch.dense
		if err := padder.Fill(dense, &b.Sparse); err != nil {
			return err
		}
		values, lengths := addNumbers[int32](b, "targets", b.Len(), int(dense.Shape[1])), addNumbers[int32](b, "target_lengths", b.Len())
		copy(values, dense.Values)
		copy(lengths, dense.Lengths)
		b.Dense = label.Dense{Values: values, Lengths: lengths, Shape: dense.Shape}
		return nil
	}
}
