package jpeg

import (
	"bytes"
	"encoding/binary"
	"iter"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

const quickBits = 9

// A codeSet holds the Huffman codes in force, by class and number.
type codeSet [2][4]code

// A code is a canonical Huffman code. A symbol's low four bits count the bits
// of the value that follows it. The high four count zero coefficients before that.
type code struct {
	spec    []byte // A copy of the table as the file gives it.
	class   int    // classDC or classAC.
	version int    // Changes with spec, so that tables made from the code can be kept.

	// Padded to 16 bits, the words of i+1 bits or fewer are those below limits[i].
	limits  [16]uint16
	offsets [16]uint8 // Added to a word of i+1 bits, modulo 256, to index symbols.
	symbols [256]byte
	quick   [1 << quickBits]word // By the next bits. Zero where the word is longer.

	moves        [1 << quickBits]move // See quickMoves.
	movesVersion int
}

// A word is a code word: its symbol, and its length in bits, or 0 if it is invalid.
type word struct{ length, symbol uint8 }

func (w word) zeros() uint32     { return uint32(w.symbol >> 4) }
func (w word) valueBits() uint32 { return uint32(w.symbol & 15) }
func (w word) bits() uint32      { return uint32(w.length) + w.valueBits() }

// endsBlock reports whether the word is an end-of-block symbol, and not a value or a run of 16 zeros.
func (w word) endsBlock() bool { return w.valueBits() == 0 && w.zeros() != 15 }

// advance returns how many coefficients an AC word of a sequential scan covers.
func (w word) advance() uint32 {
	if w.endsBlock() {
		return 64
	}
	return w.zeros() + 1
}

// value returns the number that follows the word, which starts the given bits.
func (w word) value(bits uint64) int16 {
	bits <<= w.length & 63
	negative := ^uint64(int64(bits) >> 63) // A leading zero marks a negative number.
	return int16(top(bits, w.valueBits()) - negative&(1<<w.valueBits()-1))
}

// define sets the code from a table in a file. It returns early if the table is unchanged.
func (c *code) define(spec []byte, class int) error {
	if spec == nil {
		return malformed("a Huffman table is missing")
	}
	if bytes.Equal(spec, c.spec) {
		return nil
	}
	c.spec, c.class = c.spec[:0], class
	c.version++
	next, seen := 0, 0
	for i, count := range spec[:16] {
		c.offsets[i] = uint8(seen - next)
		next, seen = next+int(count), seen+int(count)
		if next >= 2<<i { // No word may be all ones.
			return errBadTable
		}
		c.limits[i] = uint16(next << (15 - i))
		next *= 2
	}
	for _, symbol := range spec[16:] {
		if class == classDC && symbol > 15 {
			return errBadTable
		}
	}
	c.spec = append(c.spec, spec...)
	copy(c.symbols[:], spec[16:])
	clear(c.quick[:])
	for w, bits := range c.words(quickBits) {
		pixel.Fill(startingWith(c.quick[:], quickBits, w, bits), w)
	}
	return nil
}

// decode returns the word that starts the given bits.
func (c *code) decode(bits uint64) word {
	if w := c.quick[bits>>(64-quickBits)]; w.length != 0 {
		return w
	}
	return c.decodeLong(uint16(bits >> 48))
}

func (c *code) decodeLong(bits uint16) word {
	for i := quickBits; i < 16; i++ {
		if bits < c.limits[i] {
			return word{uint8(i + 1), c.symbols[uint8(bits>>(15-i))+c.offsets[i]]}
		}
	}
	return word{}
}

// words yields each word of at most limit bits, with those bits.
func (c *code) words(limit uint32) iter.Seq2[word, uint32] {
	return func(yield func(word, uint32) bool) {
		symbols, bits := c.spec[16:], uint32(0)
		for i, count := range c.spec[:limit] {
			for _, symbol := range symbols[:count] {
				if !yield(word{uint8(i + 1), symbol}, bits) {
					return
				}
				bits++
			}
			symbols, bits = symbols[count:], 2*bits
		}
	}
}

// prefixesOfWordsUnder returns how many strings of width bits start with a shorter word. They come first.
func (c *code) prefixesOfWordsUnder(width uint32) int { return int(c.limits[width-2] >> (16 - width)) }

// startingWith returns the entries that start with a word, in a table indexed by width bits.
func startingWith[T any](table []T, width uint32, w word, bits uint32) []T {
	free := width - uint32(w.length)
	return table[bits<<free:][:1<<free]
}

// peek returns the data from a bit position on, at the top of the result. At least 57 bits are real.
func peek(data []byte, at uint32) uint64 {
	i := int(at / 8)
	return binary.BigEndian.Uint64(data[i:i+8]) << (at % 8)
}

// top returns the first n bits, for n from 0 to 63.
func top(bits uint64, n uint32) uint64 { return bits >> 1 >> (^n & 63) }
