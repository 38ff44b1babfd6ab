package png

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/tfshard/tfshard/internal/codec/inflate"
)

// A Wrapper makes PNG files of bare pixels without compressing them, which costs
// little more than a copy. The zero value is ready, and reuses its memory.
type Wrapper struct{ rows, stream []byte }

// Append appends a file of 8-bit pixels with 1 to 4 interleaved channels: gray, gray and alpha, RGB or RGBA.
func (w *Wrapper) Append(dst, pixels []byte, width, channels int) []byte {
	w.rows = w.rows[:0]
	for row := range slices.Chunk(pixels, width*channels) {
		w.rows = append(append(w.rows, none), row...)
	}
	w.stream = binary.BigEndian.AppendUint32(w.stream[:0], uint32(width))
	w.stream = binary.BigEndian.AppendUint32(w.stream, uint32(len(pixels)/(width*channels)))
	w.stream = append(w.stream, 8, [...]byte{1: 0, 2: hasAlpha, 3: hasColor, 4: hasColor | hasAlpha}[channels], 0, 0, 0)
	dst = appendChunk(append(dst, signature...), "IHDR", w.stream)

	w.stream = append(w.stream[:0], "\x78\x01"...)
	for block := range slices.Chunk(w.rows, math.MaxUint16) {
		size := uint16(len(block))
		w.stream = append(binary.LittleEndian.AppendUint32(append(w.stream, 0), uint32(^size)<<16|uint32(size)), block...)
	}
	const emptyLastBlock = "\x01\x00\x00\xff\xff"
	w.stream = binary.BigEndian.AppendUint32(append(w.stream, emptyLastBlock...), inflate.Adler32(w.rows))
	for body := range slices.Chunk(w.stream, maxChunkBody) {
		dst = appendChunk(dst, "IDAT", body)
	}
	return appendChunk(dst, "IEND", nil)
}
