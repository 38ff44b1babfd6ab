package sample

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// Array is one part of a batch, flat and in row-major order.
type Array struct {
	Name string
	// Type is bool, uint8, uint16, int32, int64, float16, bfloat16 or float32, or bytes for byte strings.
	Type  string
	Shape []int
	// Data holds the elements in the machine's byte order. Byte strings lie end to end.
	Data []byte
	// Strings are the parts of Data, where Type is bytes.
	Strings [][]byte
	// Starts has the first row of each sample, and then the number of rows. It is empty where each sample has just one row.
	Starts []int64
}

// Elements returns an array's Data as numbers of its Type. It returns nil for a nil array.
func Elements[T Number](a *Array) []T {
	if a == nil {
		return nil
	}
	return pixel.Cast[T](a.Data)
}

// Join appends the arrays of a batch to arrays, whose spare elements it reuses.
// The parts hold its samples in order, and share a spec. Each array's Data comes
// from allocate, which must align it to 8 bytes.
func Join(arrays []Array, parts []*Collator, allocate func(size int) []byte) []Array {
	next := func(name, element string) *Array {
		arrays = slices.Grow(arrays, 1)[:len(arrays)+1]
		a := &arrays[len(arrays)-1]
		*a = Array{Name: name, Type: element, Shape: a.Shape[:0], Strings: a.Strings[:0], Starts: a.Starts[:0]}
		return a
	}
	for i := 0; len(parts) > 0 && i < len(parts[0].columns); i++ {
		first := &parts[0].columns[i]
		a := next(first.Name, first.element)
		a.Data = allocate(a.measure(parts, i))
		a.fill(parts, i)
		if starts := a.Starts; !first.Ragged {
			a.Starts = starts[:0]
		} else if first.Offsets != "" {
			offsets := next(first.Offsets, "int64")
			offsets.Shape, offsets.Data = append(offsets.Shape, len(starts)), allocate(8*len(starts))
			copy(Elements[int64](offsets), starts)
		}
	}
	return arrays
}

// measure sets the array's Shape and Starts from one column of each part, and returns its size in bytes.
func (a *Array) measure(parts []*Collator, column int) (size int) {
	first := &parts[0].columns[column]
	a.Shape, a.Starts = append(append(a.Shape, 0), first.row...), append(a.Starts, 0)
	for _, part := range parts {
		size += len(part.columns[column].data)
		for shape := range slices.Chunk(part.columns[column].shapes, len(a.Shape)) {
			a.Shape[0] += shape[0]
			a.Starts = append(a.Starts, int64(a.Shape[0]))
			for axis := 1; axis < len(shape); axis++ {
				a.Shape[axis] = max(a.Shape[axis], shape[axis])
			}
		}
	}
	return max(size, pixel.Count(a.Shape)*len(first.fill))
}

// fill copies one column of each part into Data, and pads the rows that are smaller than the largest.
func (a *Array) fill(parts []*Collator, column int) {
	rest := a.Data
	for _, part := range parts {
		col := &part.columns[column]
		if len(a.Shape) == 1 || col.element == bytesElement {
			copy(rest, col.data)
			start := 0
			for _, length := range col.lengths {
				a.Strings, start = append(a.Strings, rest[start:start+length:start+length]), start+length
			}
			rest = rest[len(col.data):]
			continue
		}
		src, rowSize := col.data, pixel.Count(a.Shape[1:])*len(col.fill)
		for shape := range slices.Chunk(col.shapes, len(a.Shape)) {
			size := pixel.Count(shape) * len(col.fill)
			pixel.Pad(rest[:shape[0]*rowSize], src[:size], a.Shape[1:], shape, col.fill)
			rest, src = rest[shape[0]*rowSize:], src[size:]
		}
	}
}

// describe returns the name of T, and the bytes of a number as a T.
func describe[T Number](number float32) (name string, bytes []byte) {
	var element T
	value := reflect.ValueOf(&element).Elem()
	if from := reflect.ValueOf(number); from.CanConvert(value.Type()) {
		value.Set(from.Convert(value.Type()))
	}
	return value.Type().Name(), unsafe.Slice((*byte)(unsafe.Pointer(&element)), unsafe.Sizeof(element))
}
