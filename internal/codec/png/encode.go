package png

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math"

	"github.com/klauspost/compress/flate"

	"github.com/tfshard/tfshard/internal/codec/inflate"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

const (
	// compressionLevel is within a few percent of the smallest output, at several times its speed.
	compressionLevel = 5
	maxChunkBody     = 1 << 30
)

// An Encoder encodes images on one goroutine, and reuses its memory. The zero
// value is ready.
type Encoder struct {
	deflater   *flate.Writer
	compressed bytes.Buffer
	row, above []byte // Each starts with a pixel of zeros.
	zeros      []byte
	trial      []byte
	rows       []byte
}

// Append appends a gray or RGB image of 8 or 16 bits, with or without alpha, to dst as a PNG file.
func (e *Encoder) Append(dst []byte, img *pixel.Image) []byte {
	h := Header{Width: img.Width, Height: img.Height, Depth: 8}
	if len(img.Uint16) > 0 {
		h.Depth = 16
	}
	h.colorType = [...]uint8{1: 0, 2: hasAlpha, 3: hasColor, 4: hasColor | hasAlpha}[img.Channels]
	header := [13]byte{8: byte(h.Depth), 9: h.colorType}
	binary.BigEndian.PutUint32(header[0:], uint32(h.Width))
	binary.BigEndian.PutUint32(header[4:], uint32(h.Height))
	dst = appendChunk(append(dst, signature...), "IHDR", header[:])
	for e.compress(e.filter(&h, img)); e.compressed.Len() > 0; {
		dst = appendChunk(dst, "IDAT", e.compressed.Next(maxChunkBody))
	}
	return appendChunk(dst, "IEND", nil)
}

func appendChunk(dst []byte, name string, body []byte) []byte {
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(body)))
	start := len(dst)
	dst = append(append(dst, name...), body...)
	return binary.BigEndian.AppendUint32(dst, crc32.ChecksumIEEE(dst[start:]))
}

// compress makes a zlib stream. It adds the frame itself, since the library's
// checksum is as slow as its compression. Writes to memory cannot fail.
func (e *Encoder) compress(rows []byte) {
	if e.deflater == nil {
		e.deflater, _ = flate.NewWriter(nil, compressionLevel)
	}
	e.compressed.Reset()
	e.compressed.WriteString("\x78\x5e")
	e.deflater.Reset(&e.compressed)
	_, _ = e.deflater.Write(rows)
	_ = e.deflater.Close()
	e.compressed.Write(binary.BigEndian.AppendUint32(e.compressed.AvailableBuffer(), inflate.Adler32(rows)))
}

// filter gives each row the filter that leaves the smallest values, as the
// standard suggests. Like Pillow, it does not try average, which rarely helps.
func (e *Encoder) filter(h *Header, img *pixel.Image) []byte {
	n, size := h.pixelBytes(), h.rowBytes(h.Width)
	e.rows, e.trial = pixel.Resize(e.rows, h.Height*(1+size)), pixel.Resize(e.trial, size)
	e.row, e.above = pixel.Resize(e.row, n+size), pixel.Resize(e.above, n+size)
	e.zeros = pixel.Resize(e.zeros, size)
	clear(e.row)
	clear(e.above)
	for y := range h.Height {
		e.row, e.above = e.above, e.row
		row := e.row[n:]
		if h.Depth == 8 {
			copy(row, img.Row(y))
		} else {
			for i, v := range pixel.Row[uint16](img, y) {
				binary.BigEndian.PutUint16(row[2*i:], v)
			}
		}
		// With its three inputs equal, Paeth's predictor is just that input.
		left, above, corner := e.row[:size], e.above[n:], e.above[:size]
		out, least := e.rows[y*(1+size):][:1+size], math.MaxInt
		try := func(filter byte, left, above, corner []byte) {
			if cost := subtractPrediction(e.trial, row, left, above, corner); cost < least {
				out[0], least = filter, cost
				copy(out[1:], e.trial)
			}
		}
		try(none, e.zeros, e.zeros, e.zeros)
		try(up, above, above, above)
		try(sub, left, left, left)
		try(paeth, left, above, corner)
	}
	return e.rows
}

// subtractPrediction sets dst to row minus Paeth's prediction, and returns the
// sum of the magnitudes of the differences.
func subtractPrediction(dst, row, left, above, corner []byte) int {
	done, cost := subtractVectors(dst, row, left, above, corner)
	if len(dst)-done >= 8 { // The rest goes through one vector too, padded with zeros, which cost nothing.
		var padded [5][32]byte
		for i, part := range [...][]byte{row, left, above, corner} {
			copy(padded[i][:], part[done:len(dst)])
		}
		if n, more := subtractVectors(padded[4][:], padded[0][:], padded[1][:], padded[2][:], padded[3][:]); n == len(padded[4]) {
			copy(dst[done:], padded[4][:])
			return cost + more
		}
	}
	for i := done; i < len(dst); i++ {
		dst[i] = row[i] - predict(left[i], above[i], corner[i])
		cost += int(min(dst[i], -dst[i]))
	}
	return cost
}
