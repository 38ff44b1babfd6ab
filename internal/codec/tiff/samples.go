package tiff

import (
	"encoding/binary"
	"math"

	"github.com/tfshard/tfshard/internal/kernel"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// A rowReader turns the bytes of a row into samples, and undoes their predictor.
// Each result is valid until the next call.
type rowReader struct {
	order                             binary.ByteOrder
	bits, channels, format, predictor int

	bytes  []uint8
	shorts []uint16
	words  []uint64
	floats []float32
}

func (r *rowReader) reset(p *Page) {
	r.order, r.bits, r.channels, r.format, r.predictor = p.order, p.Bits, p.chunkChannels(), p.format, p.predictor
	if p.isFax() {
		r.bits = 8
	}
}

// narrow reads unsigned samples of up to 8 bits.
func (r *rowReader) narrow(row []byte, n int) []uint8 {
	switch r.bytes = pixel.Resize(r.bytes, n); {
	case r.predictor == byDifference:
		accumulateBytes(r.bytes, row, r.channels)
	case r.bits == 8:
		return row[:n]
	case 8%r.bits == 0:
		pixel.Unpack(r.bytes, row, r.bits)
	default:
		unpack(r.bytes, row, r.bits)
	}
	return r.bytes
}

// wide reads unsigned samples of 9 to 16 bits.
func (r *rowReader) wide(row []byte, n int) []uint16 {
	r.shorts = pixel.Resize(r.shorts, n)
	switch shorts := r.shorts; {
	case r.bits < 16:
		unpack(shorts, row, r.bits)
	case r.order == binary.BigEndian:
		pixel.FromBigEndian(shorts, row)
	default:
		for ; len(shorts) >= 4 && len(row) >= 8; shorts, row = shorts[4:], row[8:] {
			four := binary.LittleEndian.Uint64(row)
			shorts[0], shorts[1], shorts[2], shorts[3] = uint16(four), uint16(four>>16), uint16(four>>32), uint16(four>>48)
		}
		for i := range shorts {
			shorts[i] = binary.LittleEndian.Uint16(row[2*i:])
		}
	}
	if r.predictor == byDifference {
		accumulate(r.shorts, r.shorts, r.channels)
	}
	return r.shorts
}

// measured reads samples of any type as their nearest float32 values.
func (r *rowReader) measured(row []byte, n int) []float32 {
	r.words, r.floats = pixel.Resize(r.words, n), pixel.Resize(r.floats, n)
	if r.format == floating && r.bits == 32 && r.predictor == noPredictor && r.order == binary.LittleEndian { // As Append writes them.
		for i := range r.floats {
			r.floats[i] = math.Float32frombits(binary.LittleEndian.Uint32(row[4*i:]))
		}
		return r.floats
	}
	r.readWords(row)
	for i, word := range r.words {
		switch spare := 64 - r.bits; {
		case r.format == unsigned:
			r.floats[i] = float32(word << spare >> spare)
		case r.format == signed:
			r.floats[i] = float32(int64(word<<spare) >> spare)
		case r.bits == 16:
			r.floats[i] = kernel.FromFloat16(uint16(word))
		case r.bits == 32:
			r.floats[i] = math.Float32frombits(uint32(word))
		default:
			r.floats[i] = float32(math.Float64frombits(word))
		}
	}
	return r.floats
}

// readWords fills the low bits of words. The others may hold a predictor's carry.
func (r *rowReader) readWords(row []byte) {
	size := r.bits / 8
	if r.bits%8 != 0 {
		unpack(r.words, row, r.bits)
		return
	}
	// Byte b of sample i, counted from its top, lies at first + i·sampleStep + b·byteStep.
	first, sampleStep, byteStep := 0, size, 1
	if r.predictor == byFloatBytes {
		r.bytes = pixel.Resize(r.bytes, len(row))
		accumulateBytes(r.bytes, row, r.channels)
		row, sampleStep, byteStep = r.bytes, 1, len(row)/size
	} else if r.order == binary.LittleEndian {
		first, byteStep = size-1, -1
	}
	for i := range r.words {
		var word uint64
		for b := range size {
			word = word<<8 | uint64(row[first+i*sampleStep+b*byteStep])
		}
		r.words[i] = word
	}
	if r.predictor == byDifference {
		accumulate(r.words, r.words, r.channels)
	}
}

// unpack fills dst with samples of up to 32 bits that follow each other with no gap, high bit first.
func unpack[T uint8 | uint16 | uint64](dst []T, src []byte, bits int) {
	var held uint64
	count := 0
	for i := range dst {
		for ; count < bits; count, src = count+8, src[1:] {
			held = held<<8 | uint64(src[0])
		}
		count -= bits
		dst[i] = T(held >> count & (1<<bits - 1))
	}
}
