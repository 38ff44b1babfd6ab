package label

import (
	"iter"
	"sort"
)

// Sparse is a batch of labels as the three parts of a TensorFlow SparseTensor.
// The zero Sparse has no rows.
type Sparse struct {
	Indices []int64  // The row and position of each value: N×2, flat, in row-major order.
	Values  []int32  // The ids of all labels, end to end.
	Shape   [2]int64 // The number of rows, and the length of the longest.
}

// Reset removes all rows, and keeps the memory.
func (s *Sparse) Reset() { *s = Sparse{Indices: s.Indices[:0], Values: s.Values[:0]} }

// AppendRow adds a label. An empty one adds no values, but counts as a row.
func (s *Sparse) AppendRow(ids []int32) {
	for position := range ids {
		s.Indices = append(s.Indices, s.Shape[0], int64(position))
	}
	s.Values = append(s.Values, ids...)
	s.Shape = [2]int64{s.Shape[0] + 1, max(s.Shape[1], int64(len(ids)))}
}

// Row returns one label, as a part of Values.
func (s *Sparse) Row(row int) []int32 {
	start, end := s.start(row), s.start(row+1)
	return s.Values[start:end:end]
}

// start returns the number of values before a row.
func (s *Sparse) start(row int) int {
	return sort.Search(len(s.Values), func(i int) bool { return s.Indices[2*i] >= int64(row) })
}

// Rows yields every row with its number, empty ones too.
func (s *Sparse) Rows() iter.Seq2[int, []int32] {
	return func(yield func(int, []int32) bool) {
		for row := range int(s.Shape[0]) {
			if !yield(row, s.Row(row)) {
				return
			}
		}
	}
}
