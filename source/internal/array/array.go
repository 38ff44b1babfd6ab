// Package array reads the headers of NumPy's .npy files and MNIST's idx files.
package array

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Array says where the rows of an array lie in a file, and what they hold.
type Array struct {
	Shape     []int
	Kind      byte // As in NumPy: b, u, i or f, or S or U for text.
	Width     int  // Of one value, in bytes.
	BigEndian bool
	Fortran   bool // The first index varies fastest, so a row is scattered over the file.
	// Unless it is in Fortran order, row i starts at Offset + i·Stride.
	Offset, Stride int64
}

// ErrPickle means that an array holds Python objects.
var ErrPickle = errors.New("it holds pickled Python objects, and a pickle is never run: " +
	"load it in Python, and save arrays of numbers with numpy.savez(\"set.npz\", images=images, labels=labels)")

const npyMagic, maxHeader = "\x93NUMPY", 4096

// Read returns the array in a file, whose rows are all there.
func Read(file *io.SectionReader) (a Array, err error) {
	head := make([]byte, min(maxHeader, file.Size()))
	if n, err := file.ReadAt(head, 0); n < len(head) {
		return a, err
	}
	if strings.HasPrefix(string(head), npyMagic) {
		a, err = parseNPY(head)
	} else {
		a, err = parseIDX(head, file.Size())
	}
	if err != nil {
		return a, err
	}
	size := float64(a.Width)
	for _, side := range a.Shape {
		size = min(size*float64(side), 1<<63) // Infinity times a later side of 0 would be NaN.
	}
	if has := file.Size() - a.Offset; size > float64(has) {
		return a, fmt.Errorf("it is cut short: its shape %v needs %.0f bytes, and it has %d", a.Shape, size, has)
	} else if size < float64(has) {
		return a, fmt.Errorf("its shape %v needs %.0f bytes, and it has %d: it is damaged, or holds several arrays", a.Shape, size, has)
	}
	if size == 0 { // No row holds anything.
		a.Shape = []int{0}
	} else if len(a.Shape) > 0 {
		a.Stride = int64(size) / int64(a.Shape[0])
	}
	return a, nil
}

var errHeader = errors.New("its header is cut short or damaged, or it is no .npy or idx file")

var idxTypes = map[byte]Array{8: {Kind: 'u', Width: 1}, 9: {Kind: 'i', Width: 1}, 11: {Kind: 'i', Width: 2}, 12: {Kind: 'i', Width: 4}, 13: {Kind: 'f', Width: 4}, 14: {Kind: 'f', Width: 8}}

// parseIDX reads two zeros, a type, the number of sides, and each side in four bytes.
func parseIDX(head []byte, fileSize int64) (a Array, _ error) {
	if len(head) < 4 || head[0]|head[1] != 0 || idxTypes[head[2]].Width == 0 || len(head) < 4+4*int(head[3]) {
		return a, errHeader
	}
	a = idxTypes[head[2]]
	a.BigEndian, a.Offset = true, 4+4*int64(head[3])
	for side := range slices.Chunk(head[4:a.Offset], 4) {
		a.Shape = append(a.Shape, int(binary.BigEndian.Uint32(side)))
	}
	if len(a.Shape) == 3 && a.Width == 1 && int64(a.Shape[0]) == fileSize-a.Offset { // Datumaro counts the bytes in place of the images.
		a.Shape[0] /= max(a.Shape[1]*a.Shape[2], 1)
	}
	return a, nil
}

var (
	npyType    = regexp.MustCompile(`'descr': *'([<>|=])(\w)(\d{0,6})'`)
	npyShape   = regexp.MustCompile(`'shape': *\(([\d, L]*)\)`)
	npyFortran = regexp.MustCompile(`'fortran_order': *True`)
	typesRead  = strings.Fields("b1 u1 u2 u4 u8 i1 i2 i4 i8 f4 f8")
)

// parseNPY reads the magic, a version, a length, and a Python dictionary of that length.
func parseNPY(head []byte) (a Array, _ error) {
	if len(head) < 12 {
		return a, errHeader
	}
	if a.Offset = 10 + int64(binary.LittleEndian.Uint16(head[8:])); head[6] > 1 {
		a.Offset = 12 + int64(binary.LittleEndian.Uint32(head[8:]))
	}
	text := string(head[:min(a.Offset, int64(len(head)))])
	kind, shape := npyType.FindStringSubmatch(text), npyShape.FindStringSubmatch(text)
	switch {
	case shape == nil || a.Offset > int64(len(head)):
		return a, errHeader
	case kind == nil:
		return a, errors.New("it holds records or dates, and only plain numbers and text are read")
	case kind[2] == "O":
		return a, ErrPickle
	case kind[2] != "S" && kind[2] != "U" && !slices.Contains(typesRead, kind[2]+kind[3]):
		return a, fmt.Errorf("its type %s is not read: convert it with astype, to uint8 or float32", kind[2]+kind[3])
	}
	a.Kind, a.BigEndian = kind[2][0], kind[1] == ">"
	if a.Width, _ = strconv.Atoi(kind[3]); a.Kind == 'U' {
		a.Width *= 4
	}
	longSides := 0
	for _, digits := range strings.FieldsFunc(shape[1], func(char rune) bool { return char < '0' || char > '9' }) {
		side, err := strconv.ParseInt(digits, 10, 32)
		if a.Shape = append(a.Shape, int(side)); err != nil {
			return a, errHeader
		} else if side > 1 {
			longSides++
		}
	}
	a.Fortran = longSides > 1 && npyFortran.MatchString(text)
	return a, nil
}

// AppendRow appends the first count values of a row, with the last index varying fastest.
func (a *Array) AppendRow(dst []byte, file io.ReaderAt, row int64, count int) ([]byte, error) {
	start, run := len(dst), count
	if dst = slices.Grow(dst, count*a.Width)[:start+count*a.Width]; a.Fortran {
		run = 1
	}
	for i := 0; i < count; i += run {
		offset := a.offsetOf(row, i)
		if n, err := file.ReadAt(dst[start+i*a.Width:][:run*a.Width], offset); n < run*a.Width {
			return dst[:start], fmt.Errorf("reading at byte %d: %w", offset, err)
		}
	}
	return dst, nil
}

// offsetOf returns where value i of a row lies.
func (a *Array) offsetOf(row int64, i int) int64 {
	if !a.Fortran {
		return a.Offset + row*a.Stride + int64(i*a.Width)
	}
	var at int64
	for _, side := range slices.Backward(a.Shape[1:]) {
		at, i = at*int64(side)+int64(i%side), i/side
	}
	return a.Offset + (at*int64(a.Shape[0])+row)*int64(a.Width)
}

// bits returns some bytes as an unsigned number.
func (a *Array) bits(value []byte) (bits uint64) {
	for i, b := range value {
		if a.BigEndian {
			i = len(value) - 1 - i
		}
		bits |= uint64(b) << (8 * i)
	}
	return bits
}

// Int returns the first value in data, for an array of whole numbers.
func (a *Array) Int(data []byte) int64 {
	if unused := 64 - 8*a.Width; a.Kind == 'i' {
		return int64(a.bits(data[:a.Width])<<unused) >> unused
	}
	return int64(a.bits(data[:a.Width]))
}

// Float returns the first value in data, for an array of numbers.
func (a *Array) Float(data []byte) float32 {
	switch {
	case a.Kind == 'u':
		return float32(a.bits(data[:a.Width]))
	case a.Kind != 'f':
		return float32(a.Int(data))
	case a.Width == 4:
		return math.Float32frombits(uint32(a.bits(data[:a.Width])))
	}
	return float32(math.Float64frombits(a.bits(data[:a.Width])))
}

// Text spells the first value in data.
func (a *Array) Text(data []byte) string {
	switch a.Kind {
	case 'f':
		return strconv.FormatFloat(float64(a.Float(data)), 'g', -1, 32)
	case 'S':
		return strings.TrimRight(string(data[:a.Width]), "\x00")
	case 'U':
		var text []rune
		for char := range slices.Chunk(data[:a.Width], 4) {
			text = append(text, rune(a.bits(char)))
		}
		return strings.TrimRight(string(text), "\x00")
	}
	return strconv.FormatInt(a.Int(data), 10)
}
