package vp8

import (
	"encoding/binary"
	"math/bits"

	"github.com/tfshard/tfshard/internal/kernel/cpu"
)

// A reader is the arithmetic decoder of one partition. The kernel relies on the order of its fields.
type reader struct {
	value uint64 // The input, less the start of the interval, from the top bit down.
	span  uint64 // The interval's size, in units of value's top byte.
	count uint64 // The bits of value that are loaded.
	next  int    // The first byte that is not.
	data  []byte // Has room for padding more bytes.
}

const padding = 8

func newReader(data []byte) reader { return reader{span: 255, data: data} }

// overrun reports whether any result has depended on bytes past the end.
func (r *reader) overrun() bool { return 8*r.next-int(r.count)+8 > 8*len(r.data) }

// follow makes the walks of a plan. It returns a bit for each result of 0 or 1, with the last walk's lowest.
func (r *reader) follow(p plan, g graph, above, left *border, out []int16) (results uint32) {
	if cpu.Has(cpu.WebP) {
		return followAVX2(&r.value, (*uint64)(&g[0]), &p[0].start, &p[len(p)-1].start, &above[0], &left[0], &out[0])
	}
	for _, w := range p {
		result := r.walk(g, g[w.start+w.weight*above[w.above]+left[w.left]], out[w.out:]).result()
		above[w.above], left[w.left], results = result, result, 2*results+uint32(result)
	}
	return results
}

// walk follows the edges of g that the input's bits choose, and returns the last. It does not branch on a bit,
// since the processor could not predict it.
func (r *reader) walk(g graph, e edge, out []int16) edge {
	value, span, count, number := r.value, r.span, r.count, int16(0)
	for e.next() != 0 {
		if count < 15 {
			value |= binary.BigEndian.Uint64(r.data[min(r.next, len(r.data)):][:padding]) >> (count & 63)
			r.next += int(63-count) >> 3
			count |= 56
		}
		shift := uint64(bits.LeadingZeros8(uint8(span))) & 7
		value, span, count = value<<shift, span<<shift, count-shift
		split, choices := 1+(span-1)*e.chance()>>8, g[e.next():e.next()+2]
		zero := uint64(int64(value>>56-split) >> 63) // All ones for a zero bit.
		value -= split << 56 &^ zero
		span = split&zero | (span-split)&^zero
		e = choices[0]&edge(zero) | choices[1]&^edge(zero)
		number = number*e.scale() + e.addend()
		out[e.slot()] = number
	}
	r.value, r.span, r.count = value, span, count
	return e
}

var bitGraph = graph{1: giving(0), 2: giving(1)}

func (r *reader) bit(chance uint8) int {
	var out [1]int16
	return int(r.walk(bitGraph, edge(1).withChance(uint64(chance)), out[:]).result())
}

func (r *reader) flag() bool { return r.bit(128) == 1 }

func (r *reader) number(width int) (n int) {
	for range width {
		n = 2*n + r.bit(128)
	}
	return n
}

// optional reads a signed number that is zero if it is absent.
func (r *reader) optional(width int) int {
	if !r.flag() {
		return 0
	}
	return r.number(width) * (1 - 2*r.bit(128))
}
