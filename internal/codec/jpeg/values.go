//go:build (amd64 || arm64) && !noasm

package jpeg

import "github.com/tfshard/tfshard/internal/kernel/pixel"

const maxValueBits = 19 // Of a word and its value, so that the 57 bits of one peek serve three.

// A valueTable lets the kernel of [readFirst] decode a coefficient without a branch. A word
// and its value, read as one number, differ from the coefficient by a bias that
// depends only on the word and the value's first bit.
type valueTable struct {
	shift   uint64                   // 64 less the width.
	entries [1 << maxMoveWidth]entry // By the next bits of the data.
	words   [2 * 256]entry           // By the word's rank in the code, and that first bit.
	code    *code
	version int // Of the code.

	// The places of a layout, with its last coefficient at 64. There are enough
	// for a lane that waits 63 steps for the others, and ends a block at each.
	places [64 + 63*64]uint8
	layout *layout
}

// A kernel adds a whole entry to a 64-bit counter, to move on in bits and in coefficients at once.
type entry struct {
	bits    uint16
	bias    int16
	shift   uint16 // 64 less bits.
	advance uint16
}

// tooLong marks a word that the table does not hold, which the kernel then looks up in full. No other entry
// makes the counter carry.
var tooLong = entry{0xFFFF, -1, 0xFFFF, 0xFFFF}

func (t *valueTable) prepare(c *code, width uint32) {
	if t.code == c && t.version == c.version && t.shift <= uint64(64-width) {
		return
	}
	t.code, t.version, t.shift = c, c.version, uint64(64-width)
	words, filled := t.words[:], uint32(0)
	for w, bits := range c.words(16) {
		positive := entry{uint16(w.bits()), -int16(bits << w.valueBits()), uint16(64 - w.bits()), uint16(w.advance())}
		negative := positive
		negative.bias -= 1<<w.valueBits() - 1
		words[0], words[1], words = negative, positive, words[2:]

		if uint32(w.length) >= width {
			continue
		}
		if w.bits() > maxValueBits {
			negative, positive = tooLong, tooLong
		}
		span := startingWith(t.entries[:], width, w, bits)
		pixel.Fill(span[:len(span)/2], negative)
		pixel.Fill(span[len(span)/2:], positive)
		filled += uint32(len(span))
	}
	pixel.Fill(t.entries[filled:1<<width], tooLong)
}

func (t *valueTable) setLayout(l *layout) {
	if t.layout == nil {
		pixel.Fill(t.places[:], pastTheBlock)
	}
	if t.layout != l {
		t.layout = l
		copy(t.places[64-l.last:], l.places[:l.last+1])
	}
}
