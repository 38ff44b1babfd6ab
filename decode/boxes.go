package decode

import (
	"slices"

	"github.com/tfshard/tfshard/transform"
)

// Boxes holds the boxes of every sample in a batch, end to end. They have moved with
// the image and are cut to it. One that the transform left nothing of is not among them.
type Boxes struct {
	// Values has x, y, width and height for each box, as fractions of its image before any padding.
	Values []float32
	// Classes has each box's class, or -1 where its record gives none.
	Classes []int64
	// Slices tells on which slice of a volume each box lies.
	Slices []int64
	// Offsets has a start for each sample and then the end: sample i has the boxes from Offsets[i] up to Offsets[i+1].
	Offsets []int
}

func (b *Boxes) reset() {
	*b = Boxes{b.Values[:0], b.Classes[:0], b.Slices[:0], append(b.Offsets[:0], 0)}
}

func (b *Boxes) appendRow(boxes []transform.Box, classes []int64) {
	for i, box := range boxes {
		if box.Gone {
			continue
		}
		class := int64(-1)
		if len(classes) > 0 {
			class = classes[i]
		}
		b.Values = append(b.Values, box.X, box.Y, box.Width, box.Height)
		b.Classes, b.Slices = append(b.Classes, class), append(b.Slices, int64(box.Slice))
	}
	b.Offsets = append(b.Offsets, len(b.Classes))
}

func (b *Boxes) appendRows(rows *Boxes) {
	for _, end := range rows.Offsets[1:] {
		b.Offsets = append(b.Offsets, len(b.Classes)+end)
	}
	b.Values, b.Classes, b.Slices = append(b.Values, rows.Values...), append(b.Classes, rows.Classes...), append(b.Slices, rows.Slices...)
}

// Of returns the values and the classes of sample i's boxes.
func (b *Boxes) Of(i int) (values []float32, classes []int64) {
	from, to := b.Offsets[i], b.Offsets[i+1]
	return slices.Clip(b.Values[4*from : 4*to]), slices.Clip(b.Classes[from:to])
}
