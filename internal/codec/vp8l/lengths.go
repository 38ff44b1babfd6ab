package vp8l

import (
	"github.com/tfshard/tfshard/internal/kernel/cpu"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

const pairBits = 11

// lengthTables tell the kernel where the next pixel starts in two look-ups, so that it need not wait for
// this one's symbols. The kernel relies on this layout.
type lengthTables struct {
	green [1 << rootBits]uint8
	pair  [1 << pairBits]uint8 // Of red and blue together.
}

// The flags of a length.
const (
	isCached = 0x40 // No red and blue follow this green.
	unknown  = 0x80 // The symbols must be read one by one.
)

var (
	zeroLengths    lengthTables
	unknownLengths = func() (t lengthTables) {
		pixel.Fill(t.green[:], unknown)
		return t
	}()
)

// tabulateLengths gives tables to the groups whose alpha takes no bits, if there are enough pixels to repay them.
func (d *Decoder) tabulateLengths(pixels int) {
	if !cpu.Has(cpu.WebP) || pixels>>pairBits < len(d.groups) {
		return
	}
	d.lengths = pixel.Resize(d.lengths, len(d.groups))
	for i := range d.groups {
		if g := &d.groups[i]; g.alpha.mask == 0 {
			g.lengths = &d.lengths[i]
			g.green.rootLengths(g.lengths.green[:])
			g.lengths.setPairs(&g.red, &g.blue)
		}
	}
}

// rootLengths fills dst with the length of the code that each input starts with.
func (c *code) rootLengths(dst []uint8) {
	root := c.table[:c.mask+1]
	for i, e := range root {
		length := uint8(e.length())
		if length > rootBits || e.value()-256 < lengthCodes {
			length = unknown
		} else if e.value() >= 256 {
			length |= isCached
		}
		dst[i] = length
	}
	pixel.Repeat(dst, len(root))
}

// setPairs needs only the first bits of blue's code, since codes that start alike mostly have the same length.
func (t *lengthTables) setPairs(red, blue *code) {
	var known [2 << pairBits]uint8 // From 1<<n on, blue's length by its first n bits.
	blue.rootLengths(known[1<<pairBits:])
	for size := 1 << pairBits / 2; size > 0; size /= 2 {
		zeros, ones := known[2*size:][:size], known[3*size:][:size]
		for i, length := range zeros {
			if length != ones[i] {
				length = unknown
			}
			known[size+i] = length
		}
	}
	red.rootLengths(t.pair[:])
	for input, length := range t.pair[:] {
		t.pair[input] = length&unknown | (length + known[uint(1<<pairBits|input)>>(length&15)%uint(len(known))])
	}
}
