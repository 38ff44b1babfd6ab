// Package npz writes NumPy's archive of arrays: a zip file of .npy files, version 1.0.
package npz

import (
	"archive/zip"
	"encoding/binary"
	"fmt"
	"io"
	"strings"
)

// Array is one member of an archive.
type Array struct {
	name, dtype string
	shape       []int
	values      any
}

// Numbers returns an array in row-major order. With no shape it has one axis.
func Numbers[T uint8 | int32 | int64 | float32](name string, values []T, shape ...int) Array {
	if shape == nil {
		shape = []int{len(values)}
	}
	dtypes := map[any]string{uint8(0): "|u1", int32(0): "<i4", int64(0): "<i8", float32(0): "<f4"}
	return Array{name, dtypes[T(0)], shape, values}
}

// Strings returns an array of NumPy's fixed-width byte strings, which cannot end in a zero byte.
func Strings[T string | []byte](name string, values []T, shape ...int) Array {
	if shape == nil {
		shape = []int{len(values)}
	}
	width := 1
	for _, value := range values {
		width = max(width, len(value))
	}
	padded := make([]byte, len(values)*width)
	for i, value := range values {
		copy(padded[i*width:], value)
	}
	return Array{name, fmt.Sprint("|S", width), shape, padded}
}

// Write writes an archive without compression.
func Write(w io.Writer, arrays []Array) error {
	archive := zip.NewWriter(w)
	for _, array := range arrays {
		member, err := archive.CreateHeader(&zip.FileHeader{Name: array.name + ".npy"})
		if err == nil {
			_, err = member.Write(array.header())
		}
		if err == nil {
			err = binary.Write(member, binary.LittleEndian, array.values)
		}
		if err != nil {
			return err
		}
	}
	return archive.Close()
}

// header is a Python dictionary, padded so that the values start at a multiple of 64 bytes.
func (a Array) header() []byte {
	const magic = "\x93NUMPY\x01\x00"
	var shape strings.Builder
	for _, size := range a.shape {
		fmt.Fprint(&shape, size, ",")
	}
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s)}", a.dtype, &shape)
	text += strings.Repeat(" ", 63-(len(magic)+2+len(text))%64) + "\n"
	return append(binary.LittleEndian.AppendUint16([]byte(magic), uint16(len(text))), text...)
}
