// Package npz writes NumPy's archive of arrays: a zip file of .npy files, version 1.0.
package npz

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/sample"
)

// dtypes has NumPy's code for each type of element.
var dtypes = map[string]string{"bool": "b1", "uint8": "u1", "uint16": "u2", "int32": "i4", "int64": "i8", "float32": "f4"}

// Write writes an archive without compression.
func Write(w io.Writer, arrays []sample.Array) (err error) {
	archive := zip.NewWriter(w)
	for _, array := range arrays {
		if array.Type == "bytes" {
			err = writeStrings(archive, array)
		} else {
			err = writeMember(archive, array.Name, dtypes[array.Type], array.Shape, array.Data)
		}
		if err != nil {
			return err
		}
	}
	return archive.Close()
}

// writeStrings pads byte strings with zeros to one width. NumPy drops all zeros at
// the end of a string, so if one really ends in a zero their lengths are added.
func writeStrings(archive *zip.Writer, array sample.Array) error {
	width, lengths := 1, []byte{}
	for _, value := range array.Strings {
		width, lengths = max(width, len(value)), binary.NativeEndian.AppendUint64(lengths, uint64(len(value)))
	}
	padded := make([]byte, len(array.Strings)*width)
	for i, value := range array.Strings {
		copy(padded[i*width:], value)
	}
	err := writeMember(archive, array.Name, fmt.Sprint("S", width), array.Shape, padded)
	if err == nil && slices.ContainsFunc(array.Strings, func(value []byte) bool { return bytes.HasSuffix(value, []byte{0}) }) {
		err = writeMember(archive, array.Name+";lengths", dtypes["int64"], array.Shape, lengths)
	}
	return err
}

func writeMember(archive *zip.Writer, name, dtype string, shape []int, data []byte) error {
	member, err := archive.CreateHeader(&zip.FileHeader{Name: name + ".npy"})
	if err == nil {
		_, err = member.Write(header(dtype, shape))
	}
	if err == nil {
		_, err = member.Write(data)
	}
	return err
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
