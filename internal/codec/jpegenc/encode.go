// Package jpegenc writes baseline JPEG files, in gray or in 4:2:0 colour, with
// the standard tables at libjpeg's scale of quality: what Pillow writes by default.
//
// The image is taken a strip of 16 rows (8 for gray) at a time, through colour
// conversion (color.go), the transform (dct.go), quantisation (quantize.go) and
// Huffman coding (huffman.go).
package jpegenc

import (
	"fmt"

	"github.com/tfshard/tfshard/internal/codec/jpegspec"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// maxSide is libjpeg's limit, a little under the format's.
const maxSide = 65500

// The two kinds of component, each with its own tables.
const luma, chroma = 0, 1

// An Encoder encodes images on one goroutine, and reuses its memory. The zero
// value is ready.
type Encoder struct {
	quality    int // That of quantizers.
	quantizers [2]quantizer
	steps      [2][64]uint8
	strip      strip
	pair       pair
	writer     blockWriter
}

// Append appends an 8-bit gray or RGB image to dst as a JPEG file.
func (e *Encoder) Append(dst []byte, img *pixel.Image, quality int) ([]byte, error) {
	if quality < 1 || quality > 100 {
		return dst, fmt.Errorf("JPEG quality runs from 1 to 100, not %d", quality)
	}
	if max(img.Width, img.Height) > maxSide {
		return dst, fmt.Errorf("a JPEG image has at most %d pixels a side, not %dx%d", maxSide, img.Width, img.Height)
	}
	if quality != e.quality {
		e.quality = quality
		for kind := range e.steps {
			e.steps[kind] = stepsAt(kind, quality)
			e.quantizers[kind].set(e.steps[kind])
		}
	}
	dst = e.appendHeaders(dst, img)
	e.strip.reset(img.Width)
	e.writer.reset(e.strip.width / 16 * 6)
	for y := 0; y < img.Height; {
		if img.Channels == 1 {
			e.strip.loadGray(img, y)
			e.writeGray(img.Width)
			y += 8
		} else {
			e.strip.loadColor(img, y)
			e.writeColor(img.Width, img.Height-y)
			y += 16
		}
		dst = e.writer.drain(dst, y >= img.Height)
	}
	return append(dst, 0xff, endOfImage), nil
}

func (e *Encoder) writeGray(width int) {
	for x := 0; x < width; x += 16 {
		nonzero := e.pair.transform(e.strip.luma[x:], e.strip.width, &e.quantizers[luma])
		e.writer.write(&e.pair, 0, nonzero[0], 0)
		if x+8 < width {
			e.writer.write(&e.pair, 1, nonzero[1], 0)
		}
	}
}

// writeColor writes, for each 16 columns, four blocks of luma, one of Cb and one
// of Cr. The image has the given size from the strip's corner.
func (e *Encoder) writeColor(width, height int) {
	s := &e.strip
	for x := 0; x < width; x += 16 {
		for y := 0; y < 16; y += 8 {
			nonzero := e.pair.transform(s.luma[y*s.width+x:], s.width, &e.quantizers[luma])
			for side := range 2 {
				if x+8*side < width && y < height {
					e.writer.write(&e.pair, side, nonzero[side], 0)
				} else {
					e.writer.writeFiller()
				}
			}
		}
		nonzero := e.pair.transform(s.chroma[x:], s.width, &e.quantizers[chroma])
		e.writer.write(&e.pair, 0, nonzero[0], 1)
		e.writer.write(&e.pair, 1, nonzero[1], 2)
	}
}

// The markers that are written.
const (
	baselineFrame = 0xc0
	huffmanTable  = 0xc4
	startOfImage  = 0xd8
	endOfImage    = 0xd9
	startOfScan   = 0xda
	stepTable     = 0xdb
	jfif          = 0xe0
)

func (e *Encoder) appendHeaders(dst []byte, img *pixel.Image) []byte {
	segment := func(marker byte, size int) { dst = append(dst, 0xff, marker, byte((size+2)>>8), byte(size+2)) }
	dst = append(dst, 0xff, startOfImage)
	segment(jfif, 14)
	dst = append(dst, "JFIF\x00\x01\x01\x00\x00\x01\x00\x01\x00\x00"...) // Version 1.1, square pixels.

	// A component is its id, then its sampling and steps or its Huffman codes.
	kinds, inFrame, inScan := 2, "\x01\x22\x00\x02\x11\x01\x03\x11\x01", "\x01\x00\x02\x11\x03\x11"
	if img.Channels == 1 {
		kinds, inFrame, inScan = 1, "\x01\x11\x00", "\x01\x00"
	}
	for kind := range kinds {
		segment(stepTable, 1+64)
		dst = append(dst, byte(kind))
		for _, i := range jpegspec.Zigzag {
			dst = append(dst, e.steps[kind][i])
		}
	}
	segment(baselineFrame, 6+len(inFrame))
	dst = append(dst, 8, byte(img.Height>>8), byte(img.Height), byte(img.Width>>8), byte(img.Width), byte(img.Channels))
	dst = append(dst, inFrame...)
	for kind := range kinds {
		for class, code := range [2]*jpegspec.Huffman{&jpegspec.StandardDC[kind], &jpegspec.StandardAC[kind]} {
			segment(huffmanTable, 1+len(code.Counts)+len(code.Symbols))
			dst = append(append(append(dst, byte(class<<4|kind)), code.Counts[:]...), code.Symbols...)
		}
	}
	segment(startOfScan, 4+len(inScan))
	return append(append(append(dst, byte(img.Channels)), inScan...), 0, 63, 0) // All coefficients, at full precision.
}
