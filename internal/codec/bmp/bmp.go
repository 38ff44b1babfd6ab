// Package bmp reads Windows and OS/2 bitmaps.
package bmp

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"math/bits"
	"slices"

	"github.com/tfshard/tfshard/internal/codec/unread"
)

// The values of the header's compression field.
const plain, runs8, runs4, masked, jpegInside, pngInside, maskedWithAlpha = 0, 1, 2, 3, 4, 5, 6

const fileHeaderSize = 14

// A File describes an image, and refers to its bytes.
type File struct {
	Width, Height int

	bits, compression int
	topDown           bool
	masks             [4]uint32 // Of red, green, blue and alpha, in pixels of 16 or 32 bits.
	palette           []byte    // Each colour has blue first.
	colorSize         int       // Bytes a colour.
	rows              []byte
	stride            int
}

var errHeader = errors.New("invalid header")

// Parse reads all but the pixels of a file that has at least 18 bytes.
func Parse(data []byte) (f File, err error) {
	const oldestSize, os2Size = 12, 64
	start, infoSize := int(binary.LittleEndian.Uint32(data[10:])), int(binary.LittleEndian.Uint32(data[14:]))
	end := fileHeaderSize + infoSize
	if len(data) < max(end, start) {
		return f, io.ErrUnexpectedEOF
	}
	var info [40]byte // A short header leaves out fields that are zero.
	copy(info[:], data[fileHeaderSize:end])
	short := func(at int) int { return int(binary.LittleEndian.Uint16(info[at:])) }
	long := func(at int) int { return int(int32(binary.LittleEndian.Uint32(info[at:]))) }
	f = File{Width: long(4), Height: max(long(8), -long(8)), topDown: long(8) < 0, bits: short(14), compression: long(16), colorSize: 4}
	if infoSize == oldestSize {
		f = File{Width: short(4), Height: short(6), bits: short(10), colorSize: 3}
	}
	switch {
	case f.compression >= masked && (infoSize == os2Size || f.bits == 1):
		return f, unread.Feature("OS/2's Huffman or 24-bit run-length coding")
	case f.compression == jpegInside || f.compression == pngInside:
		return f, unread.Feature("a JPEG or PNG image for a printer, inside the bitmap")
	case f.bits == 64:
		return f, unread.Feature("64 bits a pixel")
	case f.Width < 0 || start < end || !f.hasValidDepth():
		return f, errHeader
	case f.bits <= 8:
		colors := cmp.Or(long(32), 1<<f.bits)
		if start == end { // Some writers give the place of the palette as that of the rows.
			start = min(end+max(colors, 0)*f.colorSize, len(data))
		}
		if colors = min(colors, (start-end)/f.colorSize, 256); colors < 1 {
			return f, errHeader
		}
		f.palette = data[end:][:colors*f.colorSize]
	case f.bits != 24:
		err = f.readMasks(data[:start], infoSize >= 56 && infoSize != os2Size)
	}
	f.rows, f.stride = data[start:], (f.Width*f.bits+31)/32*4
	return f, err
}

func (f *File) hasValidDepth() bool {
	switch f.compression {
	case plain:
		return slices.Contains([]int{1, 2, 4, 8, 16, 24, 32}, f.bits)
	case runs8, runs4:
		return f.bits == 8/f.compression
	case masked, maskedWithAlpha:
		return f.bits == 16 || f.bits == 24 || f.bits == 32
	}
	return false
}

// usualMasks are those of blue, green, red and alpha in a byte each.
var usualMasks = [4]uint32{0xff0000, 0xff00, 0xff, 0xff000000}

// readMasks takes the bytes before the rows. The masks lie in or just after the header.
func (f *File) readMasks(head []byte, hasAlpha bool) error {
	const masksAt = fileHeaderSize + 40
	count := 3
	if hasAlpha || f.compression == maskedWithAlpha {
		count = 4
	}
	if f.compression != plain || hasAlpha {
		if _, err := binary.Decode(head[min(masksAt, len(head)):], binary.LittleEndian, f.masks[:count]); err != nil {
			return errHeader
		}
	}
	switch stated := f.compression != plain && f.masks != [4]uint32{}; {
	case stated:
	case f.bits == 16:
		f.masks = [4]uint32{0x7c00, 0x3e0, 0x1f}
	default:
		f.masks = [4]uint32{usualMasks[0], usualMasks[1], usualMasks[2], f.masks[3] & usualMasks[3]}
	}
	for _, mask := range f.masks {
		if ones := mask >> (bits.TrailingZeros32(mask) % 32); ones&(ones+1) != 0 {
			return errors.New("a colour's bit mask has a gap")
		}
	}
	return nil
}

// Gray reports whether each index is its own shade.
func (f *File) Gray() bool {
	for i, v := range f.palette {
		if i%f.colorSize != 3 && int(v) != i/f.colorSize {
			return false
		}
	}
	return len(f.palette) == f.colorSize*256
}

// IsPlain reports whether the rows hold gray, or blue, green and red, in a byte each, after a Windows header.
func (f *File) IsPlain() bool {
	return f.colorSize == 4 && (f.bits == 24 || f.bits == 8 && f.compression == plain && f.Gray() || f.bits == 32 && f.hasUsualColors())
}

func (f *File) hasUsualColors() bool { return [3]uint32(f.masks[:]) == [3]uint32(usualMasks[:]) }

// Channels returns the number of channels that [Decoder.Decode] gives.
func (f *File) Channels() int {
	switch {
	case f.bits <= 8:
		return 1
	case f.bits == 24:
		return 3
	}
	return 4
}

// row returns the stored bytes of row y, counted from the top.
func (f *File) row(y int) []byte {
	if !f.topDown {
		y = f.Height - 1 - y
	}
	return f.rows[y*f.stride:][:f.stride]
}
