package decode

import (
	"fmt"
	"slices"

	"github.com/tfshard/tfshard/transform"
)

// joinPixels makes one tensor of the good samples' images, and one of their masks.
func (l *Loader) joinPixels(b *Batch) error {
	b.tensors, b.SeqLens = b.tensors[:0], b.SeqLens[:0]
	for i := range b.parts {
		for _, row := range b.parts[i].rows {
			image := &b.parts[i].images[row.tensor]
			b.tensors, b.SeqLens = append(b.tensors, image), append(b.SeqLens, int32(image.Shape[image.WidthAxis]))
		}
	}
	if err := l.checkShapes(b); err != nil {
		return err
	}
	shape, _ := l.plan.Shape()
	b.Images.stack(b.tensors, shape, l.plan.Float(), l.options.PadValue)
	if !l.options.Decoding.Masks {
		return nil
	}
	b.tensors = b.tensors[:0]
	for i := range b.parts {
		for _, row := range b.parts[i].rows {
			b.tensors = append(b.tensors, &b.parts[i].masks[row.tensor])
		}
	}
	b.Masks.stack(b.tensors, nil, true, 0)
	return nil
}

func (l *Loader) checkShapes(b *Batch) error {
	for i, image := range b.tensors {
		first := b.tensors[0]
		if slices.Equal(image.Shape, first.Shape) {
			continue
		}
		axis, remedy := first.WidthAxis, "add a step such as resize=224 or resize-height=32"
		if len(image.Shape) == len(first.Shape) && slices.Equal(image.Shape[:axis], first.Shape[:axis]) && slices.Equal(image.Shape[axis+1:], first.Shape[axis+1:]) {
			if l.options.Pad {
				continue
			}
			remedy = "add a step such as resize=224, or pad the widths with --pad"
		}
		return fmt.Errorf("%s has the shape %v and %s has %v, so they cannot share a batch: %s", b.Keys[0], first.Shape, b.Keys[i], image.Shape, remedy)
	}
	return nil
}

// stack sets t to the samples, each padded to the widest. They may already lie in t, at or after their places.
func (t *Tensor) stack(samples []*transform.Tensor, emptyShape []int, float bool, pad float32) {
	if len(samples) == 0 {
		t.Shape = append(append(t.Shape[:0], 0), emptyShape...)
		t.resize(0, float)
		return
	}
	t.Shape = append(append(t.Shape[:0], len(samples)), samples[0].Shape...)
	axis := 1 + samples[0].WidthAxis
	for _, sample := range samples {
		t.Shape[axis] = max(t.Shape[axis], sample.Shape[axis-1])
	}
	t.resize(product(t.Shape), float)
	size, rows := product(t.Shape[1:]), product(t.Shape[1:axis])
	for i, sample := range samples {
		if float {
			copyPadded(t.Float32[i*size:(i+1)*size], sample.Float32, rows, pad)
		} else {
			copyPadded(t.Uint8[i*size:(i+1)*size], sample.Uint8, rows, uint8(pad))
		}
	}
}

// copyPadded copies rows to as many that may be longer.
func copyPadded[T any](dst, src []T, rows int, pad T) {
	if &dst[0] == &src[0] {
		return
	}
	dstSize, srcSize := len(dst)/rows, len(src)/rows
	padding := dst[srcSize:dstSize]
	for i := range padding {
		padding[i] = pad
	}
	for row := range rows {
		copy(dst[row*dstSize:], src[row*srcSize:(row+1)*srcSize])
		copy(dst[row*dstSize+srcSize:], padding)
	}
}

func product(sizes []int) int {
	n := 1
	for _, size := range sizes {
		n *= size
	}
	return n
}
