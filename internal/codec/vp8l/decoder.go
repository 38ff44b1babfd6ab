// Package vp8l decodes the lossless images of WebP (RFC 9649, section 3).
//
// A stream lists the transforms that the encoder applied, and then holds the
// transformed pixels, prefix-coded. The data of a transform is itself a small
// image, coded in the same way. A pixel is a number: alpha, red, green and blue
// from its top byte down.
package vp8l

import (
	"encoding/binary"
	"errors"
	"image"
	"io"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// HeaderSize is the number of bytes before an image's stream.
const HeaderSize = 5

const sideBits = 14

// Size returns the width and height in a header.
func Size(header []byte) (image.Point, error) {
	if len(header) < HeaderSize {
		return image.Point{}, io.ErrUnexpectedEOF
	}
	fields := binary.LittleEndian.Uint32(header[1:])
	if version := fields >> 29; header[0] != 0x2f || version != 0 {
		return image.Point{}, errors.New("invalid header of the lossless image")
	}
	return image.Pt(int(fields%(1<<sideBits))+1, int(fields>>sideBits%(1<<sideBits))+1), nil
}

// A Decoder decodes streams on one goroutine, and reuses its memory. The zero
// value is ready.
type Decoder struct {
	input      reader
	transforms [4]transform
	choices    grid // Names the group of each block.
	groups     []group
	codes      codeReader
	lengths    []lengthTables
	cache      cache
	pixels     []uint32
}

// Check returns the error that decoding all rows would.
func (d *Decoder) Check(stream []byte, size image.Point) error {
	_, err := d.read(stream, size, size.Y)
	return err
}

// Decode returns the first rows of an image, which stay valid until the next call.
func (d *Decoder) Decode(stream []byte, size image.Point, rows int) ([]uint32, error) {
	transforms, err := d.read(stream, size, rows)
	for i := len(transforms) - 1; i >= 0 && err == nil; i-- {
		transforms[i].undo(d.pixels, rows)
	}
	return d.pixels, err
}

// read leaves the first rows in d.pixels, and returns the transforms that are yet to be undone.
func (d *Decoder) read(stream []byte, size image.Point, rows int) (transforms []transform, err error) {
	d.input = reader{data: append(append(d.input.data[:0], stream...), make([]byte, padding)...)}
	transforms, width := d.transforms[:0], size.X
	for seen := 0; d.input.flag(); {
		kind := d.input.number(2)
		if seen ^= 1 << kind; seen&(1<<kind) == 0 {
			return nil, errors.New("a transform is repeated")
		}
		transforms = transforms[:len(transforms)+1]
		t := &transforms[len(transforms)-1]
		t.kind, t.width = kind, width
		if width, err = t.read(d, size.Y); err != nil {
			return nil, err
		}
	}
	d.pixels = pixel.Resize(d.pixels, size.X*size.Y)
	return transforms, d.readImage(d.pixels[:width*size.Y], width, width*rows, true)
}
