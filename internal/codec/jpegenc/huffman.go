package jpegenc

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/tfshard/tfshard/internal/codec/jpegspec"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// A symbol is a run of zeros (4 bits) and the size in bits of the value that
// follows its code (4 bits). Two have no value.
const endOfBlock, sixteenZeros = 0x00, 0xf0

// A code holds a symbol's bits with room for its value after them, and in its
// low byte the length of both.
type code uint64

type codeTable [256]code

var dcCodes, acCodes = codesOf(&jpegspec.StandardDC), codesOf(&jpegspec.StandardAC)

func codesOf(specs *[2]jpegspec.Huffman) (tables [2]codeTable) {
	for kind, spec := range specs {
		next, symbols := code(0), spec.Symbols
		for i, count := range spec.Counts {
			for _, symbol := range symbols[:count] {
				size := code(symbol & 15)
				tables[kind][symbol] = next<<size<<8 | (code(i) + 1 + size)
				next++
			}
			next, symbols = next<<1, symbols[count:]
		}
	}
	return tables
}

// values holds, for the low 12 bits of a number, the bits that stand for it in
// the stream, and in the low 4 bits their count.
var values = func() (table [1 << 12]uint16) {
	for v := 1; v < len(table)/2; v++ {
		size := bits.Len(uint(v))
		table[v] = uint16(v<<4 | size)
		table[len(table)-v] = uint16((1<<size-1-v)<<4 | size)
	}
	return table
}()

// maxBlockBytes is more than 64 of the longest code and value, and one word of overshoot.
const maxBlockBytes = 256

// A blockWriter writes the Huffman codes of blocks.
type blockWriter struct {
	buffer []byte   // Without the stuffing that follows each 0xff in a file.
	bits   uint64   // The latest ones written, the last lowest.
	count  uint     // Of all bits in buffer.
	lastDC [3]int16 // By component.
}

// put appends a code and its value. It always stores a word, to spare a branch.
func (w *blockWriter) put(symbol code, value uint16) {
	length := uint(symbol & 63)
	w.bits = w.bits<<length | uint64(symbol>>8) | uint64(value>>4)
	binary.BigEndian.PutUint64(w.buffer[w.count/8:], w.bits<<(-(w.count%8+length)&63))
	w.count += length
}

// reset starts an image that has the given number of blocks between drains.
func (w *blockWriter) reset(blocks int) {
	*w = blockWriter{buffer: pixel.Resize(w.buffer, blocks*maxBlockBytes)}
}

// write appends one side of a pair as the next block of a component.
func (w *blockWriter) write(p *pair, side int, nonzero uint64, component int) {
	b, kind := (*block)(p[8*side:]), min(component, chroma)
	value := values[(b[0]-w.lastDC[component])&0xfff]
	w.lastDC[component] = b[0]
	w.put(dcCodes[kind][value&15], value)
	w.writeAC(b, nonzero&^1, &acCodes[kind])
	if nonzero>>63 == 0 {
		w.put(acCodes[kind][endOfBlock], 0)
	}
}

// writeFiller appends the shortest block of luma, for a place outside the image.
func (w *blockWriter) writeFiller() {
	w.put(dcCodes[luma][0], 0)
	w.put(acCodes[luma][endOfBlock], 0)
}

// A block points to the first coefficient of one of a pair's two blocks.
type block [len(pair{}) - 8]int16

// writeAC appends the coefficients whose bits are set in nonzero.
func (w *blockWriter) writeAC(b *block, nonzero uint64, codes *codeTable) {
	if nonzero == 0 || w.writeACVector(b, nonzero, codes) {
		return
	}
	for next := 1; nonzero != 0; nonzero &= nonzero - 1 {
		k := bits.TrailingZeros64(nonzero)
		run := k - next
		for next = k + 1; run >= 16; run -= 16 {
			w.put(codes[sixteenZeros], 0)
		}
		value := values[b[zigzagPlaces[k]]&0xfff]
		w.put(codes[run<<4|int(value&15)], value)
	}
}

// drain moves the whole bytes written so far to dst. The last drain of an image
// completes its last byte with ones.
func (w *blockWriter) drain(dst []byte, last bool) []byte {
	if padding := code(-w.count % 8); last && padding > 0 {
		w.put((1<<padding-1)<<8|padding, 0)
	}
	rest := w.buffer[:w.count/8]
	w.count %= 8
	for {
		i := bytes.IndexByte(rest, 0xff)
		if i < 0 {
			return append(dst, rest...)
		}
		dst, rest = append(append(dst, rest[:i+1]...), 0), rest[i+1:]
	}
}
