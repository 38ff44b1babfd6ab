package decode

import (
	"fmt"
	"slices"

	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/transform"
)

func elementSize(float bool) int {
	if float {
		return 4
	}
	return 1
}

// joinImages makes the arrays of the good samples' images, their widths, masks and depths.
func joinImages(b *Batch, plan *transform.Plan, options *Options) error {
	all := b.scratch.images[:0]
	for i := range b.scratch.parts {
		all = append(all, b.scratch.parts[i].good...)
	}
	b.scratch.images = all
	if err := checkShapes(all, b.Keys, options.Pad); err != nil {
		return err
	}
	b.Images.Float, b.Masks.Float = plan.Float(), options.Decoding.Masks
	if b.Images.Shape = append(b.Images.Shape[:0], len(all)); len(all) == 0 {
		shape, _ := plan.Shape()
		b.Images.Shape = append(b.Images.Shape, shape...)
	}
	b.Images.stack(b, "images", b.scratch.pixels, func(f *finished) *transform.Tensor { return &f.image }, options.PadValue)
	b.SeqLens = addNumbers[int32](b, "seq_lens", len(all))
	for i, f := range all {
		b.SeqLens[i] = int32(f.image.Shape[f.image.WidthAxis])
	}
	if options.Decoding.Masks {
		b.Masks.Shape = append(b.Masks.Shape[:0], len(all))
		b.Masks.stack(b, "masks", nil, func(f *finished) *transform.Tensor { return &f.mask }, 0)
	}
	if options.Decoding.Depth > 0 {
		b.Depths = addNumbers[int32](b, "depths", len(all))
		for i, f := range all {
			b.Depths[i] = int32(f.depth)
		}
	}
	return nil
}

func checkShapes(all []*finished, keys []string, pad bool) error {
	for i, f := range all {
		first, shape, axis := all[0].image.Shape, f.image.Shape, f.image.WidthAxis
		onlyWidth := len(shape) == len(first) && slices.Equal(shape[:axis], first[:axis]) && slices.Equal(shape[axis+1:], first[axis+1:])
		if onlyWidth && (pad || shape[axis] == first[axis]) {
			continue
		}
		remedy := problem.Errorf("add a step such as resize=224 or resize-height=32")
		if onlyWidth {
			remedy = problem.Errorf("add a step such as resize=224, or pad the widths with {Options.Pad}")
		}
		return fmt.Errorf("%s has the shape %v and %s has %v, so they cannot share a batch: %w", keys[0], first, keys[i], shape, remedy)
	}
	return nil
}

// stack fills t with one tensor of each good sample, padded to the widest. The caller has set the first axis of t.Shape.
// If data is given, the workers wrote the tensors into it, and only the gaps of bad samples have to be closed.
func (t *Tensor) stack(b *Batch, name string, data []byte, tensorOf func(*finished) *transform.Tensor, pad float32) {
	all, axis := b.scratch.images, 1
	if len(all) > 0 {
		t.Shape, axis = append(t.Shape, tensorOf(all[0]).Shape...), 1+tensorOf(all[0]).WidthAxis
	}
	for _, f := range all {
		t.Shape[axis] = max(t.Shape[axis], tensorOf(f).Shape[axis-1])
	}
	bytes := product(t.Shape) * elementSize(t.Float)
	if data == nil {
		data = b.scratch.memory.allocate(bytes)
	}
	if t.Float {
		t.Float32 = sample.Elements[float32](b.addArray(name, "float32", data[:bytes], t.Shape...))
	} else {
		t.Uint8 = sample.Elements[uint8](b.addArray(name, "uint8", data[:bytes], t.Shape...))
	}
	size, rows := product(t.Shape[1:]), product(t.Shape[1:axis])
	for i, f := range all {
		if t.Float {
			copyPadded(t.Float32[i*size:(i+1)*size], tensorOf(f).Float32, rows, pad)
		} else {
			copyPadded(t.Uint8[i*size:(i+1)*size], tensorOf(f).Uint8, rows, uint8(pad))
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
