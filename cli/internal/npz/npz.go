// Package npz writes NumPy's archive of arrays: a zip file of .npy files, version 1.0.
package npz

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/tfshard/tfshard/sample"
)

// dtypes has NumPy's code for each type of element.
var dtypes = map[string]string{
	"bool": "b1", "uint8": "u1", "uint16": "u2", "int32": "i4", "int64": "i8", "float32": "f4",
	"float16": "f2", "bfloat16": "u2", // NumPy has no bfloat16, so it gets the bits.
}

// Member is an array as NumPy holds it.
type Member struct {
	Name, Type string
	Code       string // NumPy's for the type, with no byte order.
	Shape      []int
	Data       []byte // It is valid until the next member.
}

// Members pads byte strings with zeros to one width. NumPy drops all zeros at
// the end of a string, so if one really ends in a zero their lengths are added.
func Members(arrays []sample.Array) iter.Seq[Member] {
	return func(yield func(Member) bool) {
		buffer := buffers.Get().(*[]byte)
		defer buffers.Put(buffer)
		for _, array := range arrays {
			member := Member{array.Name, array.Type, dtypes[array.Type], array.Shape, array.Data}
			if array.Type == "bytes" {
				member.Code, member.Data = padStrings(array, buffer)
			}
			if !yield(member) {
				return
			}
			if slices.ContainsFunc(array.Strings, func(value []byte) bool { return bytes.HasSuffix(value, []byte{0}) }) &&
				!yield(Member{array.Name + ";lengths", "int64", dtypes["int64"], array.Shape, lengths(array.Strings)}) {
				return
			}
		}
	}
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

func padStrings(array sample.Array, buffer *[]byte) (code string, padded []byte) {
	width, size := 1, 0
	for _, value := range array.Strings {
		width, size = max(width, len(value)), size+len(value)
	}
	if padded = array.Data; size != len(array.Strings)*width || size != len(padded) {
		*buffer = append((*buffer)[:0], make([]byte, len(array.Strings)*width)...)
		padded = *buffer
		for i, value := range array.Strings {
			copy(padded[i*width:], value)
		}
	}
	return fmt.Sprint("S", width), padded
}

func lengths(values [][]byte) (data []byte) {
	for _, value := range values {
		data = binary.NativeEndian.AppendUint64(data, uint64(len(value)))
	}
	return data
}

// Write writes an archive without compression.
func Write(w io.Writer, arrays []sample.Array) error {
	archive := zip.NewWriter(w)
	for member := range Members(arrays) {
		file, err := archive.CreateHeader(&zip.FileHeader{Name: member.Name + ".npy"})
		if err == nil {
			_, err = file.Write(header(member.Code, member.Shape))
		}
		if err == nil {
			_, err = file.Write(member.Data)
		}
		if err != nil {
			return err
		}
	}
	return archive.Close()
}

// header is a Python dictionary, padded so that the values start at a multiple of 64 bytes.
func header(dtype string, shape []int) []byte {
	const magic = "\x93NUMPY\x01\x00"
	var sizes strings.Builder
	for _, size := range shape {
		fmt.Fprint(&sizes, size, ",")
	}
	text := fmt.Sprintf("{'descr': '%c%s', 'fortran_order': False, 'shape': (%s)}", byteOrder(dtype), dtype, &sizes)
	text += strings.Repeat(" ", 63-(len(magic)+2+len(text))%64) + "\n"
	return append(binary.LittleEndian.AppendUint16([]byte(magic), uint16(len(text))), text...)
}

func byteOrder(dtype string) byte {
	switch {
	case dtype[0] == 'S' || dtype[1] == '1':
		return '|'
	case binary.NativeEndian.Uint16([]byte{1, 0}) == 1:
		return '<'
	}
	return '>'
}
