package pixel

import (
	"slices"
	"unsafe"
)

// Cast returns the memory of a slice as elements of another type. It must be aligned for them.
func Cast[To, From any](values []From) []To {
	if len(values) == 0 {
		return []To{}
	}
	return unsafe.Slice((*To)(unsafe.Pointer(&values[0])), len(values)*int(unsafe.Sizeof(values[0]))/int(unsafe.Sizeof(*new(To))))
}

// Count returns the number of elements in a block of some shape.
func Count(shape []int) int {
	n := 1
	for _, length := range shape {
		n *= length
	}
	return n
}

// Pad copies a block of the given shape to the start of each axis of dst, whose rows have
// the shape row. It sets the rest of dst to fill, which is the bytes of one element.
func Pad(dst, src []byte, row, shape []int, fill []byte) {
	if len(src) > 0 && !slices.Equal(row, shape[1:]) {
		dstSize, srcSize := Count(row)*len(fill), len(src)/shape[0]
		for i := range shape[0] {
			Pad(dst[i*dstSize:][:dstSize], src[i*srcSize:][:srcSize], row[1:], shape[1:], fill)
		}
		dst, src = dst[shape[0]*dstSize:], nil
	}
	dst = dst[copy(dst, src):]
	Repeat(dst, copy(dst, fill))
}
