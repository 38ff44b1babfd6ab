package png

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"

	"github.com/tfshard/tfshard/internal/codec/unread"
)

const signature = "\x89PNG\r\n\x1a\n"

// Header describes a PNG file.
type Header struct {
	Width, Height int
	Depth         int    // Bits a sample: 1, 2, 4, 8 or 16.
	Exif, XMP     []byte // Each a part of the file, or nil.

	colorType  uint8
	interlaced bool
}

// The bits of a colour type.
const (
	hasPalette = 1
	hasColor   = 2
	hasAlpha   = 4
)

// Gray reports whether the file holds no colour.
func (h *Header) Gray() bool { return h.colorType&hasColor == 0 }

func (h *Header) channels() int { return [7]int{0: 1, 2: 3, 3: 1, 4: 2, 6: 4}[h.colorType] }

// pixelBytes is how far back a filter looks.
func (h *Header) pixelBytes() int { return (h.channels()*h.Depth + 7) / 8 }

func (h *Header) rowBytes(width int) int { return (width*h.channels()*h.Depth + 7) / 8 }

// A file holds the chunks that matter, as parts of the data.
type file struct {
	Header
	palette, transparency []byte
	pixelChunks           []byte // From the start of the first IDAT chunk to the end of the last.
}

// ReadHeader reads the header and finds the EXIF block. It checks that the file
// has all its chunks, but not their checksums.
func ReadHeader(data []byte) (Header, error) {
	f, err := parse(data, false)
	return f.Header, err
}

// A chunk is a length (4 bytes), a name (4), a body, and a CRC of name and body (4).
type chunk []byte

const chunkOverhead = 12

func (c chunk) name() []byte { return c[4:8] }
func (c chunk) body() []byte { return c[8 : len(c)-4] }

func (c chunk) intact() bool {
	return crc32.ChecksumIEEE(c[4:len(c)-4]) == binary.BigEndian.Uint32(c[len(c)-4:])
}

// firstChunk returns the chunk that starts data, or nil if it is not all there.
func firstChunk(data []byte) chunk {
	if len(data) < chunkOverhead || uint64(binary.BigEndian.Uint32(data)) > uint64(len(data)-chunkOverhead) {
		return nil
	}
	return data[:chunkOverhead+int(binary.BigEndian.Uint32(data))]
}

func parse(data []byte, verify bool) (f file, err error) {
	if len(data) < len(signature) {
		return f, io.ErrUnexpectedEOF
	}
	if string(data[:len(signature)]) != signature {
		return f, errors.New("the signature is altered, as by a transfer in text mode")
	}
	pixelsAt := 0
	for at := len(signature); ; {
		c := firstChunk(data[at:])
		if c == nil {
			return f, io.ErrUnexpectedEOF
		}
		if verify && !c.intact() {
			return f, fmt.Errorf("checksum mismatch in the %q chunk at byte %d", c.name(), at)
		}
		switch {
		case at == len(signature):
			err = f.readFirst(c)
		case string(c.name()) == "IEND":
			return f, f.complete()
		case string(c.name()) == "IDAT":
			if pixelsAt == 0 {
				pixelsAt = at
			}
			f.pixelChunks = data[pixelsAt : at+len(c)]
		default:
			err = f.readOther(c)
		}
		if err != nil {
			return f, err
		}
		at += len(c)
	}
}

// validDepths has, for each colour type, a bit set for each depth that it allows.
var validDepths = [256]uint8{0: 1 | 2 | 4 | 8 | 16, 2: 8 | 16, 3: 1 | 2 | 4 | 8, 4: 8 | 16, 6: 8 | 16}

func (f *file) readFirst(c chunk) error {
	b := c.body()
	if string(c.name()) == "CgBI" {
		return unread.Feature("Apple's CgBI variant")
	}
	if string(c.name()) != "IHDR" || len(b) != 13 {
		return errors.New("the file does not start with a header chunk")
	}
	width, height, depth, colorType := binary.BigEndian.Uint32(b), binary.BigEndian.Uint32(b[4:]), b[8], b[9]
	switch {
	case width == 0 || height == 0 || max(width, height) > math.MaxInt32:
		return fmt.Errorf("invalid size %dx%d", width, height)
	case depth&(depth-1) != 0 || validDepths[colorType]&depth == 0:
		return fmt.Errorf("invalid colour type %d with %d bits a sample", colorType, depth)
	case b[10] != 0 || b[11] != 0 || b[12] > 1:
		return errors.New("invalid compression, filter or interlace method")
	}
	f.Header = Header{Width: int(width), Height: int(height), Depth: int(depth), colorType: colorType, interlaced: b[12] == 1}
	return nil
}

func (f *file) readOther(c chunk) error {
	switch string(c.name()) {
	case "PLTE":
		f.palette = c.body()
	case "tRNS":
		f.transparency = c.body()
	case "eXIf":
		f.Exif = c.body()
	case "iTXt":
		if xmp, ok := bytes.CutPrefix(c.body(), []byte("XML:com.adobe.xmp\x00")); ok {
			f.XMP = xmp
		}
	default:
		if optional := c.name()[0]&0x20 != 0; !optional {
			return fmt.Errorf("unexpected critical chunk %q", c.name())
		}
	}
	return nil
}

func (f *file) complete() error {
	if f.pixelChunks == nil {
		return errors.New("there is no pixel data")
	}
	if n := len(f.palette); f.colorType&hasPalette != 0 && (n == 0 || n%3 != 0 || n > 3*256) {
		return errors.New("the palette is missing or has an invalid length")
	}
	return nil
}
