package inflate

import "math/bits"

// An entry says what the next bits of the input mean:
//
//	bits 0-5    width: how many bits it consumes, extra bits included
//	bits 6-7    isRare, isLiteral
//	bits 8-15   detail: a count of literals, or the width without extra bits
//	bits 16-31  value: one or two literals, or the base of a length or distance
type entry uint32

const (
	isRare    entry = 1 << 6 // The end of a block, or what the table cannot tell.
	isLiteral entry = 1 << 7

	invalid  = isRare | 1<<16
	longCode = isRare | 2<<16
)

func (e entry) width() uint   { return uint(e & 63) }
func (e entry) detail() uint  { return uint(e >> 8 & 0xff) }
func (e entry) value() uint32 { return uint32(e >> 16) }

// withCode completes the meaning of a symbol whose code has the given length.
func (e entry) withCode(length int) entry {
	if e == invalid {
		return e
	}
	if e&isLiteral == 0 {
		e += entry(length << 8)
	}
	return e + entry(length)
}

const (
	maxCodeLength = 15
	maxSymbols    = 288
	maxTableBits  = 12
)

// A huffman decodes one canonical code: by table where a code is short, and
// otherwise by counting.
type huffman struct {
	table  [1 << maxTableBits]entry
	mask   uint64                    // Selects the bits that index table.
	counts [maxCodeLength + 1]uint16 // Of codes, by length.
	sorted [maxSymbols]entry         // The symbols' meanings, in the order of their codes.
}

// build sets up the code that gives symbol i, which means meanings[i], a code
// of lengths[i] bits. It reports whether there is such a code.
func (h *huffman) build(lengths []uint8, meanings []entry, tableBits int) bool {
	longest, ok := h.sort(lengths, meanings)
	if !ok {
		return false
	}
	tableBits = min(tableBits, longest)
	h.mask = 1<<tableBits - 1

	// The table doubles with each length, which repeats the shorter codes. What
	// no code claims is the start of a long one.
	h.table[0] = longCode
	code, symbols := uint16(0), h.sorted[:]
	for length := 1; length <= tableBits; length++ {
		copy(h.table[1<<(length-1):], h.table[:1<<(length-1)])
		for _, meaning := range symbols[:h.counts[length]] {
			h.table[reversed[code%(1<<maxTableBits)]%(1<<maxTableBits)] = meaning.withCode(length)
			code += 1 << (maxTableBits - length)
		}
		symbols = symbols[h.counts[length]:]
	}
	return true
}

// reversed turns a code, which starts at the top bit, into a table index.
var reversed = func() (r [1 << maxTableBits]uint16) {
	for i := range r {
		r[i] = bits.Reverse16(uint16(i)) >> (16 - maxTableBits)
	}
	return r
}()

func (h *huffman) sort(lengths []uint8, meanings []entry) (longest int, ok bool) {
	clear(h.counts[:])
	for _, length := range lengths {
		if length != 0 {
			h.counts[length&15]++
		}
	}
	var starts [maxCodeLength + 1]uint16
	used, unclaimed := uint16(0), 1
	for length := 1; length <= maxCodeLength; length++ {
		if h.counts[length] > 0 {
			longest = length
		}
		starts[length] = used
		used += h.counts[length]
		unclaimed = 2*unclaimed - int(h.counts[length])
	}
	for symbol, length := range lengths {
		if length != 0 {
			h.sorted[starts[length&15]] = meanings[symbol]
			starts[length&15]++
		}
	}
	// Like zlib, allow gaps only in an empty code and in a lone code of one bit.
	return longest, unclaimed == 0 || unclaimed > 0 && longest <= 1
}

// pairLiterals makes each entry that has room for a second literal yield both.
func (h *huffman) pairLiterals() {
	table := h.table[:h.mask+1]
	tableBits := uint(bits.Len64(h.mask))
	// Going down, the second entry is always one that is not yet paired.
	for i := len(table) - 1; i >= 0; i-- {
		first := table[i]
		second := table[i>>first.width()]
		paired := first + entry(second.width()) + 1<<8 + second>>16<<24
		fits := entry(first.width()+second.width()-tableBits-1) >> 31
		bothLiteral := first & second & isLiteral / isLiteral
		table[i] = first + (paired-first)*(fits&bothLiteral) // A branch would be unpredictable.
	}
}

// lookUp returns the meaning of the code at the bottom of input.
func (h *huffman) lookUp(input uint64) entry {
	if e := h.table[input&h.mask]; e != longCode {
		return e
	}
	return h.count(input)
}

// count decodes a long code by comparing it with the number of codes of each length.
func (h *huffman) count(input uint64) entry {
	rank, shorter := 0, 0
	for length := 1; length <= maxCodeLength; length++ {
		rank, input = 2*rank+int(input&1), input>>1
		n := int(h.counts[length])
		if rank < n {
			return h.sorted[shorter+rank].withCode(length)
		}
		rank, shorter = rank-n, shorter+n
	}
	return invalid
}
