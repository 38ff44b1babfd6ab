//go:build !noasm

package jpeg

const (
	maxValueWidth = 12 // The most bits that index a valueTable.
	maxValueBits  = 19 // Of a word and its value, so that the 57 bits of one peek serve three.
)

// A valueTable lets the kernel decode an AC coefficient without a branch. A word
// and its value, read as one number, differ from the coefficient by a bias that
// depends only on the word and the value's first bit.
//
// The entries are indexed by the next bits of the data. After those come two
// for each word of the code, by that first bit, for words too long to be found so.
type valueTable struct {
	shift  uint64                           // 64 less the width.
	steps  [1<<maxValueWidth + 2*256]uint32 // Bits in the low half, and coefficients in the high. Or zero.
	biases [1<<maxValueWidth + 2*256]int16

	version int // Of the code.
}

func (t *valueTable) prepare(c *code, width uint32) {
	if t.version == c.version && t.shift <= uint64(64-width) {
		return
	}
	t.version, t.shift = c.version, uint64(64-width)
	clear(t.steps[:1<<width])
	long := 1 << maxValueWidth
	for w, bits := range c.words(16) {
		step := w.bits() | w.advance()<<16
		positive := -int16(bits << w.valueBits())
		negative := positive - (1<<w.valueBits() - 1)
		t.steps[long], t.steps[long+1] = step, step
		t.biases[long], t.biases[long+1] = negative, positive
		long += 2

		if uint32(w.length) < width && w.bits() <= maxValueBits {
			fill(startingWith(t.steps[:], width, w, bits), step)
			biases := startingWith(t.biases[:], width, w, bits)
			fill(biases[:len(biases)/2], negative)
			fill(biases[len(biases)/2:], positive)
		}
	}
}
