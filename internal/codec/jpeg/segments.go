package jpeg

import (
	"bytes"
	"encoding/binary"

	"github.com/tfshard/tfshard/internal/codec/jpegspec"
)

// Markers, from table B.1 of ITU-T T.81. Each follows a 0xFF byte.
const (
	markerTEM   = 0x01
	markerSOF0  = 0xC0 // Baseline.
	markerSOF2  = 0xC2 // Progressive.
	markerDHT   = 0xC4
	markerDAC   = 0xCC
	markerSOF15 = 0xCF
	markerRST0  = 0xD0
	markerRST7  = 0xD7
	markerSOI   = 0xD8
	markerEOI   = 0xD9
	markerSOS   = 0xDA
	markerDQT   = 0xDB
	markerDRI   = 0xDD
	markerAPP0  = 0xE0
	markerAPP1  = 0xE1
	markerAPP14 = 0xEE
	markerSOF55 = 0xF7 // JPEG-LS.
)

// The classes of Huffman table.
const (
	classDC = iota
	classAC
)

// A file is a cursor over the marker segments, with what they have defined so
// far. Its slices alias the data.
type file struct {
	data []byte
	at   int

	frame
	scan            scan
	exif, xmp       []byte
	quantizers      [4]quantizer
	huffman         [2][4][]byte // By class and number: 16 counts, then the symbols.
	restartInterval int          // In MCUs, or 0.
}

// standardHuffman holds the tables that motion JPEG frames leave out.
var standardHuffman = func() (tables [2][4][]byte) {
	for class, standard := range [...][2]jpegspec.Huffman{classDC: jpegspec.StandardDC, classAC: jpegspec.StandardAC} {
		for number, table := range standard {
			tables[class][number] = append(table.Counts[:], table.Symbols...)
		}
	}
	return tables
}()

// A quantizer holds 64 steps in zigzag order, of one byte each or of two.
type quantizer []byte

func (q quantizer) step(k int) int16 {
	if len(q) == 64 {
		return int16(q[k])
	}
	return int16(binary.BigEndian.Uint16(q[2*k:]))
}

// open reads up to the data of the first scan.
func (f *file) open(data []byte) error {
	if len(data) < 2 || data[0] != 0xFF || data[1] != markerSOI {
		return malformed("the start-of-image marker is missing")
	}
	*f = file{data: data, at: 2, huffman: standardHuffman}
	found, err := f.nextScan()
	if err == nil && !found {
		return errCutShort
	}
	return err
}

// nextScan reads up to the data of the next scan, or returns false at the end of the image.
func (f *file) nextScan() (bool, error) {
	for {
		marker, body, err := f.nextSegment()
		switch {
		case err != nil || marker == markerEOI:
			return false, err
		case marker == markerSOS:
			err = f.scan.parse(body, &f.frame)
			return err == nil, err
		}
		if err := f.define(marker, body); err != nil {
			return false, err
		}
	}
}

// nextSegment passes over stray bytes, fill bytes and markers that carry nothing.
func (f *file) nextSegment() (marker byte, body []byte, err error) {
	for {
		skip := bytes.IndexByte(f.data[f.at:], 0xFF)
		if f.at += skip + 1; skip < 0 || f.at == len(f.data) {
			return 0, nil, errCutShort
		}
		switch marker = f.data[f.at]; {
		case marker <= markerTEM, marker == 0xFF, isRestart(marker):
			continue
		case marker == markerEOI:
			return marker, nil, nil
		case marker == markerSOI:
			return 0, nil, malformed("another image starts before this one ends")
		case marker < markerSOF0:
			return 0, nil, malformed("a marker is invalid")
		}
		rest := f.data[f.at+1:]
		if len(rest) < 2 || len(rest) < uint16At(rest) {
			return 0, nil, errCutShort
		}
		length := max(uint16At(rest), 2) // It counts its own two bytes.
		f.at += 1 + length
		return marker, rest[2:length], nil
	}
}

func (f *file) define(marker byte, body []byte) error {
	switch {
	case marker == markerDQT:
		return f.defineQuantizers(body)
	case marker == markerDHT:
		return f.defineHuffman(body)
	case marker == markerDRI:
		if len(body) != 2 {
			return malformed("the restart interval segment has the wrong length")
		}
		f.restartInterval = uint16At(body)
	case marker <= markerSOF15 && marker != markerDAC, marker == markerSOF55:
		return f.parseFrame(marker, body)
	case f.scan.count == 0:
		f.noteApplication(marker, body)
	}
	return nil
}

// noteApplication keeps what the application segments say about colour and orientation.
func (f *file) noteApplication(marker byte, body []byte) {
	switch {
	case marker == markerAPP0 && bytes.HasPrefix(body, []byte("JFIF\x00")):
		f.jfif = true
	case marker == markerAPP1 && bytes.HasPrefix(body, []byte("Exif\x00\x00")) && f.exif == nil:
		f.exif = body[6:]
	case marker == markerAPP1 && bytes.HasPrefix(body, []byte("http://ns.adobe.com/xap/1.0/\x00")):
		f.xmp = body
	case marker == markerAPP14 && bytes.HasPrefix(body, []byte("Adobe")) && len(body) >= 12:
		f.adobe, f.adobeYCC = true, body[11] != 0
	}
}

func (f *file) defineQuantizers(body []byte) error {
	for len(body) > 0 {
		precision, number := nibbles(body[0])
		end := 1 + 64<<precision
		if precision > 1 || number > 3 || len(body) < end {
			return malformed("a quantization table is invalid")
		}
		f.quantizers[number], body = body[1:end], body[end:]
	}
	return nil
}

func (f *file) defineHuffman(body []byte) error {
	for len(body) > 0 {
		class, number := nibbles(body[0])
		end := 17
		for _, count := range body[1:min(17, len(body))] {
			end += int(count)
		}
		if class > classAC || number > 3 || end > 17+256 || len(body) < end {
			return errBadTable
		}
		f.huffman[class][number], body = body[1:end], body[end:]
	}
	return nil
}

func isRestart(marker byte) bool { return markerRST0 <= marker && marker <= markerRST7 }

func uint16At(b []byte) int { return int(binary.BigEndian.Uint16(b)) }

func nibbles(b byte) (high, low int) { return int(b >> 4), int(b & 15) }
