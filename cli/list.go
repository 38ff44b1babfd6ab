package cli

import (
	"slices"

	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/internal/jsonvalue"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/schema"
)

// listedBatch is a line of --list. A part that the batch has is shown even when it is empty.
type listedBatch struct {
	Epoch      int            `json:"epoch"`
	Keys       []string       `json:"keys"`
	Shape      []int          `json:"shape,omitzero"`
	Classes    []int64        `json:"classes,omitzero"`
	Texts      []string       `json:"texts,omitzero"`
	SeqLens    []int32        `json:"seq_lens,omitzero"`
	Sparse     *listedSparse  `json:"sparse,omitzero"`
	Dense      [][]int32      `json:"dense,omitzero"`
	Depths     []int32        `json:"depths,omitzero"`
	Boxes      [][][]float32  `json:"boxes,omitzero"`
	BoxClasses [][]int64      `json:"box_classes,omitzero"`
	Features   map[string]any `json:"features,omitempty"`
}

type listedSparse struct {
	Indices [][]int64 `json:"indices"`
	Values  []int32   `json:"values"`
	Shape   [2]int64  `json:"shape"`
}

func listing(batch *decode.Batch, loader *decode.Loader, options *decode.Options) listedBatch {
	line := listedBatch{Epoch: batch.Epoch, Keys: present(batch.Keys), Shape: batch.Images.Shape, Features: map[string]any{}}
	labels := loader.LabelKind()
	switch labels {
	case schema.Class:
		line.Classes = present(batch.Classes)
	case schema.Text:
		line.Texts = present(batch.Texts)
		line.Sparse = &listedSparse{rowsOf(batch.Sparse.Indices, 2), present(batch.Sparse.Values), batch.Sparse.Shape}
	}
	if labels == schema.Text || options.Pad {
		line.SeqLens = present(batch.SeqLens)
	}
	if options.Dense {
		line.Dense = rowsOf(batch.Dense.Values, int(batch.Dense.Shape[1]))
	}
	if options.Decoding.Depth > 0 {
		line.Depths = present(batch.Depths)
	}
	if loader.HasBoxes() {
		line.Boxes, line.BoxClasses = make([][][]float32, batch.Len()), make([][]int64, batch.Len())
		for i := range batch.Len() {
			values, classes := batch.Boxes.Of(i)
			line.Boxes[i], line.BoxClasses[i] = rowsOf(values, 4), present(classes)
		}
	}
	for _, column := range batch.Columns {
		switch column.Kind {
		case proto.Bytes:
			line.Features[column.Name] = columnRows(&column, column.Bytes, func(b []byte) any { return jsonvalue.Bytes(b) })
		case proto.Float:
			line.Features[column.Name] = columnRows(&column, column.Floats, func(x float32) any { return jsonvalue.Float(x) })
		default:
			line.Features[column.Name] = columnRows(&column, column.Ints, func(n int64) any { return n })
		}
	}
	return line
}

// present makes a nil slice an empty one, which JSON shows as [].
func present[T any](values []T) []T { return append([]T{}, values...) }

func rowsOf[T any](values []T, length int) [][]T {
	return slices.AppendSeq([][]T{}, slices.Chunk(values, max(length, 1)))
}

// columnRows gives each sample its value, or its list of them.
func columnRows[T any](column *decode.Column, values []T, show func(T) any) []any {
	shown := make([]any, len(values))
	for i, value := range values {
		shown[i] = show(value)
	}
	if column.Count == 1 {
		return shown
	}
	rows := make([]any, len(column.Offsets)-1)
	for i := range rows {
		rows[i] = shown[column.Offsets[i]:column.Offsets[i+1]]
	}
	return rows
}
