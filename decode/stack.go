package decode

import (
	"encoding/binary"
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/tfshard/tfshard/internal/kernel"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/transform"
)

// elementSize has the bytes in a value of each type of tensor.
var elementSize = map[string]int{"uint8": 1, "float16": 2, "bfloat16": 2, "float32": 4}

// lay makes data the memory of a tensor's values, which have the given type.
func lay(t *transform.Tensor, element string, data []byte) {
	switch a := (sample.Array{Data: data}); element {
	case "uint8":
		t.Uint8 = data
	case "float32":
		t.Float32 = sample.Elements[float32](&a)
	default:
		t.Uint16 = sample.Elements[uint16](&a)
	}
}

// joinImages makes the arrays of the good samples' images, their widths, masks and depths.
func joinImages(b *Batch, plan *transform.Plan, options *Options) error {
	all := b.scratch.images[:0]
	for i := range b.scratch.parts {
		all = append(all, b.scratch.parts[i].good...)
	}
	b.scratch.images = all
	if err := checkShapes(all, b.Keys, options); err != nil {
		return err
	}
	b.Images.Type = plan.Type()
	if b.Images.Shape = append(b.Images.Shape[:0], len(all)); len(all) == 0 {
		shape, _ := plan.Shape()
		b.Images.Shape = append(b.Images.Shape, shape...)
	}
	b.Images.stack(b, "images", b.scratch.pixels, func(f *finished) *transform.Tensor { return &f.image }, options.PadValue, options.PadStride)
	b.SeqLens = addNumbers[int32](b, "seq_lens", len(all))
	for i, f := range all {
		b.SeqLens[i] = int32(f.image.Shape[f.image.WidthAxis])
	}
	if options.PadStride > 0 {
		sizes := sample.Elements[int32](b.addArray("image_sizes", "int32", b.scratch.memory.allocate(8*len(all)), len(all), 2))
		for i, f := range all {
			sizes[2*i], sizes[2*i+1] = int32(f.image.Shape[f.image.HeightAxis]), b.SeqLens[i]
		}
	}
	if options.Decoding.Masks {
		b.Masks.Type, b.Masks.Shape = "float32", append(b.Masks.Shape[:0], len(all))
		b.Masks.stack(b, "masks", nil, func(f *finished) *transform.Tensor { return &f.mask }, 0, options.PadStride)
	}
	if options.Decoding.Depth > 0 {
		b.Depths = addNumbers[int32](b, "depths", len(all))
		for i, f := range all {
			b.Depths[i] = int32(f.depth)
		}
	}
	return nil
}

func checkShapes(all []*finished, keys []string, options *Options) error {
	if options.PadStride > 0 { // The plan fixes all axes but the two that are padded.
		return nil
	}
	for i, f := range all {
		first, shape, axis := all[0].image.Shape, f.image.Shape, f.image.WidthAxis
		onlyWidth := len(shape) == len(first) && slices.Equal(shape[:axis], first[:axis]) && slices.Equal(shape[axis+1:], first[axis+1:])
		if onlyWidth && (options.Pad || shape[axis] == first[axis]) {
			continue
		}
		remedy := problem.Errorf("add a step such as resize=224 or resize-height=32, or pad both ways with {Options.PadStride}")
		if onlyWidth {
			remedy = problem.Errorf("add a step such as resize=224, or pad the widths with {Options.Pad}")
		}
		return fmt.Errorf("%s has the shape %v and %s has %v, so they cannot share a batch: %w", keys[0], first, keys[i], shape, remedy)
	}
	return nil
}

// stack fills t with one tensor of each good sample, padded to the largest and then to a stride. The caller has set the first axis of t.Shape.
// If data is given, the workers wrote the tensors into it, and only the gaps of bad samples have to be closed.
func (t *Tensor) stack(b *Batch, name string, data []byte, tensorOf func(*finished) *transform.Tensor, pad float32, stride int) {
	all, outer, inner := b.scratch.images, 0, 0 // The two axes of the image, in a sample's tensor.
	if len(all) > 0 {
		first := tensorOf(all[0])
		t.Shape, outer, inner = append(t.Shape, first.Shape...), min(first.WidthAxis, first.HeightAxis), max(first.WidthAxis, first.HeightAxis)
	}
	for _, f := range all {
		for _, axis := range [2]int{outer, inner} {
			t.Shape[1+axis] = max(t.Shape[1+axis], roundUp(tensorOf(f).Shape[axis], stride))
		}
	}
	bytes := pixel.Count(t.Shape) * elementSize[t.Type]
	if data == nil {
		data = b.scratch.memory.allocate(bytes)
	}
	var whole transform.Tensor
	lay(&whole, t.Type, b.addArray(name, t.Type, data[:bytes], t.Shape...).Data)
	t.Float, t.Uint8, t.Float32, t.Uint16 = t.Type == "float32", whole.Uint8, whole.Float32, whole.Uint16
	var element [4]byte
	fill, size := bytesOfValue(&element, t.Type, pad), pixel.Count(t.Shape[1:])*elementSize[t.Type]
	for i, f := range all {
		if dst, src := data[i*size:][:size], bytesOf(tensorOf(f)); &dst[0] != &src[0] {
			pixel.Pad(dst, src, t.Shape[2:], tensorOf(f).Shape, fill)
		}
	}
}

// bytesOf returns the memory of a tensor's values.
func bytesOf(t *transform.Tensor) []byte {
	switch {
	case len(t.Float32) > 0:
		return pixel.Cast[byte](t.Float32)
	case len(t.Uint16) > 0:
		return pixel.Cast[byte](t.Uint16)
	}
	return t.Uint8
}

// bytesOfValue returns a number as one value of a tensor of the given type.
func bytesOfValue(memory *[4]byte, element string, value float32) []byte {
	switch element {
	case "uint8":
		return append(memory[:0], uint8(value))
	case "float32":
		return binary.NativeEndian.AppendUint32(memory[:0], math.Float32bits(value))
	}
	var half [1]uint16
	kernel.Half(element).Narrow(half[:], []float32{value})
	return binary.NativeEndian.AppendUint16(memory[:0], half[0])
}

// roundUp returns the least multiple of a stride that holds a length. A stride of 0 changes nothing.
func roundUp(length, stride int) int {
	stride = max(stride, 1)
	return (length + stride - 1) / stride * stride
}

// padFields pads what lies on an image of some size to a stride, and returns the new size. Joining the batch pads it further.
func padFields(s *sample.Sample, size image.Point, stride int) image.Point {
	padded := image.Pt(roundUp(size.X, stride), roundUp(size.Y, stride))
	for _, value := range s.Values {
		if mover, ok := value.(sample.Mover); ok && padded != size {
			mover.Move(sample.Map{X: [3]float64{1, 0}, Y: [3]float64{0, 1}, From: size, To: padded})
		}
	}
	return padded
}
