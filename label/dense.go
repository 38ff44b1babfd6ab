package label

import (
	"fmt"
	"slices"
)

// Dense is a batch of labels as a matrix. Each row has the start token, a label,
// the end token and then pad tokens. Start and end are there if [Options] names them.
type Dense struct {
	Values  []int32  // In row-major order.
	Lengths []int32  // Of each row before its padding: PyTorch's target_lengths.
	Shape   [2]int64 // The number of rows, and their length.
}

// Padder makes dense targets. It is safe for concurrent use.
type Padder struct {
	start, end []int32 // Each has one token or none.
	pad        int32
	length     int
}

// maxLength is the longest row that a [Padder] makes.
const maxLength = 1 << 20

// NewPadder returns a Padder that uses an encoder's tokens. Rows have the given
// length of up to 2^20, start and end included. With a length of 0 they fit each batch's longest.
func NewPadder(encoder Encoder, length int) (*Padder, error) {
	tokens := encoder.Tokens()
	p := &Padder{pad: tokens.Pad, length: length}
	if tokens.Start != none {
		p.start = []int32{tokens.Start}
	}
	if tokens.End != none {
		p.end = []int32{tokens.End}
	}
	if length != 0 && (length < p.framed(1) || length > maxLength) {
		return nil, fmt.Errorf("the length of dense targets must be from %d to %d, not %d", p.framed(1), maxLength, length)
	}
	return p, nil
}

// framed gives the length of a label with its start and end.
func (p *Padder) framed(length int) int { return len(p.start) + length + len(p.end) }

// Check returns an error if a label does not fit a row.
func (p *Padder) Check(ids []int32) error {
	if needed := p.framed(len(ids)); p.length != 0 && needed > p.length {
		return fmt.Errorf("the label needs a dense target of length %d, but the length is %d", needed, p.length)
	}
	return nil
}

// Fill sets dense to the labels of sparse, reusing its memory. If one does not
// fit, it returns a [*RowError] and leaves dense as it was.
func (p *Padder) Fill(dense *Dense, sparse *Sparse) error {
	for row, ids := range sparse.Rows() {
		if err := p.Check(ids); err != nil {
			return &RowError{Row: row, Err: err}
		}
	}
	rows, length := int(sparse.Shape[0]), max(p.length, p.framed(int(sparse.Shape[1])))
	values, lengths := slices.Grow(dense.Values[:0], rows*length), dense.Lengths[:0]
	for _, ids := range sparse.Rows() {
		values = append(append(append(values, p.start...), ids...), p.end...)
		for range length - p.framed(len(ids)) {
			values = append(values, p.pad)
		}
		lengths = append(lengths, int32(p.framed(len(ids))))
	}
	*dense = Dense{Values: values, Lengths: lengths, Shape: [2]int64{int64(rows), int64(length)}}
	return nil
}

// RowError tells which label of a batch an error is about.
type RowError struct {
	Row int // From 0.
	Err error
}

func (e *RowError) Error() string { return fmt.Sprintf("row %d: %v", e.Row, e.Err) }

func (e *RowError) Unwrap() error { return e.Err }
