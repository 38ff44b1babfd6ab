package proto

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"golang.org/x/sys/cpu"
)

// Kind is the type of a feature's values.
type Kind uint8

// The kinds, numbered as their fields in [Feature].
const (
	Missing Kind = iota // The feature is absent, or has no list.
	Bytes
	Float
	Int64
)

// String returns "bytes", "float", "int64" or "missing".
func (k Kind) String() string {
	switch k {
	case Bytes:
		return "bytes"
	case Float:
		return "float"
	case Int64:
		return "int64"
	}
	return "missing"
}

const floatSize = 4

// Value is the list of values of one feature. It is valid until the next Parse
// of its [View]. Asking for values of another kind than its own gives none.
type Value struct {
	runs  [][]byte // Each is one byte string, or any count of packed numbers.
	count int32
	kind  Kind

	scattered bool
}

// Scattered reports whether the values are written in several lists, or in a packed run and further runs.
// Protocol buffers join them, and TensorFlow's parser keeps only the first part or fails.
func (v Value) Scattered() bool { return v.scattered }

// Kind returns the type of the values. An empty list has a kind too.
func (v Value) Kind() Kind { return v.kind }

// Len returns the number of values.
func (v Value) Len() int { return int(v.count) }

// Bytes returns the value of a feature that holds exactly one byte string.
// It is a part of the payload.
func (v Value) Bytes() ([]byte, bool) {
	if v.kind != Bytes || v.count != 1 {
		return nil, false
	}
	return v.runs[0], true
}

// Int returns the value of a feature that holds exactly one integer.
func (v Value) Int() (int64, bool) {
	if v.kind != Int64 || v.count != 1 {
		return 0, false
	}
	var one [1]int64
	return v.AppendInts(one[:0])[0], true
}

// AppendBytes appends the byte strings to dst. They are parts of the payload.
func (v Value) AppendBytes(dst [][]byte) [][]byte {
	if v.kind != Bytes {
		return dst
	}
	for _, run := range v.runs { //nolint:staticcheck // There is usually one, for which a bulk copy is slow.
		dst = append(dst, run)
	}
	return dst
}

// AppendFloats appends the floating-point numbers to dst.
func (v Value) AppendFloats(dst []float32) []float32 {
	if v.kind != Float {
		return dst
	}
	start := len(dst)
	dst = slices.Grow(dst, v.Len())[:start+v.Len()]
	memory := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(dst))), len(dst)*floatSize)[start*floatSize:]
	filled := 0
	for _, run := range v.runs {
		filled += copy(memory[filled:], run)
	}
	if cpu.IsBigEndian {
		for number := range slices.Chunk(memory, floatSize) {
			slices.Reverse(number)
		}
	}
	return dst
}

// AppendInts appends the integers to dst.
func (v Value) AppendInts(dst []int64) []int64 {
	if v.kind != Int64 {
		return dst
	}
	for _, run := range v.runs {
		for len(run) > 0 {
			number, size := binary.Uvarint(run)
			dst, run = append(dst, int64(number)), run[size:]
		}
	}
	return dst
}
