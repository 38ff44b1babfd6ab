package vp8l

import "encoding/binary"

// A reader reads bits, the lowest of each byte first. Past the end it reads zeros, which overrun reports.
type reader struct {
	data []byte // Ends with padding zeros.
	at   uint   // In bits.
}

const padding = 8

// peek returns at least 57 bits from a place on.
func peek(data []byte, at uint) uint64 {
	if at>>3+padding > uint(len(data)) {
		return 0
	}
	return binary.LittleEndian.Uint64(data[at>>3:at>>3+padding]) >> (at & 7)
}

func (r *reader) overrun() bool { return r.at > 8*uint(len(r.data)-padding) }

func (r *reader) number(width int) int {
	n := peek(r.data, r.at) & (1<<width - 1)
	r.at += uint(width)
	return int(n)
}

func (r *reader) flag() bool { return r.number(1) == 1 }

func (r *reader) symbol(c *code) int {
	e := c.lookUp(peek(r.data, r.at))
	r.at += e.length()
	return int(e.value())
}

// extent reads the extra bits of a length or a distance.
func (r *reader) extent(symbol int) int {
	if symbol < 4 {
		return symbol + 1
	}
	extra := symbol/2 - 1
	return (2+symbol&1)<<extra + r.number(extra) + 1
}
