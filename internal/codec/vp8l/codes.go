package vp8l

import (
	"errors"
	"math/bits"
)

var errCode = errors.New("invalid prefix code in the lossless data")

const (
	maxLength    = 15
	rootBits     = 10
	lengthCodes  = 24
	maxCacheBits = 11
	maxSymbols   = 256 + lengthCodes + 1<<maxCacheBits
	maxTable     = 4096 // The root, an entry for each symbol, and a part-used subtable for each length.
)

// An entry holds a symbol and the length of its code. In the root of a table, a
// length above rootBits is that of the longest code in a subtable, and the value
// is where that starts.
type entry uint16

func (e entry) length() uint  { return uint(e & 15) }
func (e entry) value() uint32 { return uint32(e >> 4) }

// A code decodes one alphabet. A lone symbol takes no bits. The kernel relies on this layout.
type code struct {
	mask  uint64
	table *[maxTable]entry // Overlaps the tables that follow.
}

func (c *code) lookUp(input uint64) entry {
	e := c.table[input&c.mask%maxTable]
	if e&15 > rootBits {
		e = c.table[(uint64(e>>4)+input&(1<<(e&15)-1)>>rootBits)%maxTable]
	}
	return e
}

// A codeReader reads codes, which stay valid until its tables are emptied.
type codeReader struct {
	tables  []entry
	lengths [maxSymbols]uint8
	sorted  [maxSymbols]entry
}

func (c *codeReader) read(r *reader, symbols int) (code, error) {
	lengths := c.lengths[:max(symbols, 256)]
	clear(lengths)
	if simple := r.flag(); simple {
		two := r.flag()
		if lengths[r.number(1+7*r.number(1))] = 1; two {
			lengths[r.number(8)] = 1
		}
	} else if err := c.readLengths(r, lengths[:symbols]); err != nil {
		return code{}, err
	}
	return c.build(lengths[:symbols])
}

// readLengths reads lengths that have a code of their own.
func (c *codeReader) readLengths(r *reader, lengths []uint8) error {
	order := [...]int{17, 18, 0, 1, 2, 3, 4, 5, 16, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}
	var ownLengths [len(order)]uint8
	for _, symbol := range order[:4+r.number(4)] {
		ownLengths[symbol] = uint8(r.number(3))
	}
	own, err := c.build(ownLengths[:])
	count := len(lengths)
	if r.flag() {
		count = 2 + r.number(2+2*r.number(3))
	}
	if err != nil || count > len(lengths) {
		return errCode
	}
	for previous := uint8(8); count > 0 && len(lengths) > 0; count-- {
		length, run := uint8(0), 1
		switch symbol := r.symbol(&own); symbol {
		case 0:
		case 16:
			length, run = previous, 3+r.number(2)
		case 17:
			run = 3 + r.number(3)
		case 18:
			run = 11 + r.number(7)
		default:
			length, previous = uint8(symbol), uint8(symbol)
		}
		if run > len(lengths) {
			return errCode
		}
		for i := range run {
			lengths[i] = length
		}
		lengths = lengths[run:]
	}
	return nil
}

// sort returns the symbols in the order of their codes, if the lengths use up all codes.
func (c *codeReader) sort(lengths []uint8) (sorted []entry, complete bool) {
	var starts [maxLength + 1]int
	for _, length := range lengths {
		if length != 0 {
			starts[length&15]++
		}
	}
	used, claimed := 0, 0
	for length, count := range starts {
		starts[length], used, claimed = used, used+count, 2*claimed+count
	}
	for symbol, length := range lengths {
		if length != 0 {
			c.sorted[starts[length&15]] = entry(symbol<<4) | entry(length)
			starts[length&15]++
		}
	}
	if used == 1 {
		c.sorted[0] &^= 15
	}
	return c.sorted[:used], used == 1 || claimed == 1<<maxLength
}

func (c *codeReader) build(lengths []uint8) (code, error) {
	sorted, complete := c.sort(lengths)
	if !complete {
		return code{}, errCode
	}
	if cap(c.tables)-len(c.tables) < maxTable {
		c.tables = make([]entry, 0, 2*cap(c.tables)+maxTable)
	}
	table := (*[maxTable]entry)(c.tables[len(c.tables):cap(c.tables)])
	root := 1 << min(sorted[len(sorted)-1].length(), rootBits)
	// Going from the last code to the first, the longest of each subtable comes first.
	size, word := root, uint(1<<16)
	for i := len(sorted) - 1; i >= 0; i-- {
		e := sorted[i]
		opens := word%(1<<(16-rootBits)) == 0
		word -= 1 << (16 - e.length())
		part, index, step := table[:root], int(bits.Reverse16(uint16(word))), 1<<e.length()
		if e.length() > rootBits {
			link := &table[index%root]
			if opens {
				*link, size = entry(size<<4)|e&15, size+step>>rootBits
			}
			part, index, step = table[link.value():size], index>>rootBits, step>>rootBits
		}
		for ; index < len(part); index += step {
			part[index] = e
		}
	}
	c.tables = c.tables[:len(c.tables)+size]
	return code{uint64(root - 1), table}, nil
}
