package dicom

import (
	"encoding/binary"
	"errors"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

var errRunLength = errors.New("the run-length data is invalid, or ends before the last pixel")

const (
	// A frame starts with a count of segments and 15 offsets (PS3.5, annex G).
	frameHeaderSize = 64
	maxRunRatio     = 64
)

// expand decodes a run-length frame to interleaved, little-endian samples. Each
// segment holds one byte of one channel, the high bytes first.
func (d *Decoder) expand(f *File) ([]byte, error) {
	// The first item is a table of frames, and the second is the frame.
	items := scanner{rest: f.pixels.value, order: binary.LittleEndian}
	_, _ = items.next() // Parse has stepped through them.
	item, _ := items.next()
	frame, sampleBytes := item.value, f.Bits/8
	segments := f.Channels * sampleBytes
	if len(frame) < frameHeaderSize || binary.LittleEndian.Uint32(frame) != uint32(segments) || f.size() > maxRunRatio*int64(len(frame)) {
		return nil, errRunLength
	}
	d.bytes = pixel.Resize(d.bytes, int(f.size()))
	for i, end := segments-1, uint32(len(frame)); i >= 0; i-- {
		start := binary.LittleEndian.Uint32(frame[4+4*i:])
		first := i/sampleBytes*sampleBytes + sampleBytes - 1 - i%sampleBytes
		if start < frameHeaderSize || start > end || !unpackRuns(d.bytes[first:], segments, frame[start:end]) {
			return nil, errRunLength
		}
		end = start
	}
	return d.bytes, nil
}

// unpackRuns sets every step-th byte of dst, and reports whether src had enough.
func unpackRuns(dst []byte, step int, src []byte) bool {
	at := 0
	for at < len(dst) && len(src) >= 2 {
		switch n := int(int8(src[0])); {
		case n >= 0:
			literals := src[1:min(n+2, len(src))]
			for i := 0; i < len(literals) && at < len(dst); i, at = i+1, at+step {
				dst[at] = literals[i]
			}
			src = src[1+len(literals):]
		case n > -128:
			for ; n <= 0 && at < len(dst); n, at = n+1, at+step {
				dst[at] = src[1]
			}
			src = src[2:]
		default:
			src = src[1:]
		}
	}
	return at >= len(dst)
}
