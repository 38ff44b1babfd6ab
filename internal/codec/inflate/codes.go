package inflate

import "bytes"

const (
	endOfBlock        = 256
	distanceTableBits = 9

	// pairingInput is the least remaining input for which building a table of literal pairs saves time.
	pairingInput = 12 << 10
)

// The meanings of the symbols of deflate's three alphabets.
var literalMeanings, distanceMeanings, lengthMeanings = func() (literals [maxSymbols]entry, distances [32]entry, lengths [19]entry) {
	for i := range endOfBlock {
		literals[i] = isLiteral | 1<<8 | entry(i)<<16
	}
	literals[endOfBlock] = isRare
	fillRanges(literals[257:285], 3, 4)
	literals[285], literals[286], literals[287] = 258<<16, invalid, invalid
	fillRanges(distances[:30], 1, 2)
	distances[30], distances[31] = invalid, invalid
	for i := range lengths {
		lengths[i] = entry(i) << 16
	}
	return literals, distances, lengths
}()

// fillRanges gives symbols consecutive ranges of numbers. After the first two
// groups, each group of symbols has one more extra bit.
func fillRanges(symbols []entry, base, group int) {
	for i := range symbols {
		extra := max(i/group-1, 0)
		symbols[i] = entry(base<<16 | extra)
		base += 1 << extra
	}
}

var (
	fixedLiterals = bytes.Join([][]byte{
		bytes.Repeat([]byte{8}, 144), bytes.Repeat([]byte{9}, 112), bytes.Repeat([]byte{7}, 24), bytes.Repeat([]byte{8}, 8),
	}, nil)
	fixedDistances = bytes.Repeat([]byte{5}, 32)
)

func (s *Stream) useFixedCodes() {
	if !s.fixed {
		s.fixed = s.buildCodes(fixedLiterals, fixedDistances)
	}
}

func (s *Stream) buildCodes(literals, distances []uint8) bool {
	return s.literals.build(literals, literalMeanings[:], maxTableBits) &&
		s.distances.build(distances, distanceMeanings[:], distanceTableBits)
}

// lengthOrder is the order in which a block describes the code of its code lengths.
var lengthOrder = [19]uint8{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}

// readCodes reads the two codes of a dynamic block.
func (s *Stream) readCodes() error {
	in := &s.input
	literals, distances, described := 257+in.read(5), 1+in.read(5), 4+in.read(4)
	if literals > 286 || distances > 30 {
		return errBlock
	}
	var lengths [286 + 30]uint8
	for _, symbol := range lengthOrder[:described] {
		lengths[symbol] = uint8(in.read(3))
	}
	s.fixed = false
	lengthCode := &s.distances // Free until the lengths are read.
	if !lengthCode.build(lengths[:len(lengthOrder)], lengthMeanings[:], 7) ||
		!in.readLengths(lengths[:literals+distances], lengthCode) ||
		!s.buildCodes(lengths[:literals], lengths[literals:][:distances]) {
		return errBlock
	}
	if len(in.data)-in.next >= pairingInput {
		s.literals.pairLiterals()
	}
	return nil
}

// readLengths reads run-length coded code lengths, and reports whether they are valid.
func (r *bitReader) readLengths(lengths []uint8, code *huffman) bool {
	for i := 0; i < len(lengths); {
		if r.count < 14 {
			r.refill()
		}
		e := code.table[r.bits&code.mask]
		if e&isRare != 0 {
			return false
		}
		r.skip(e.width())
		length, run := uint8(0), 0
		switch symbol := e.value(); {
		case symbol < 16:
			lengths[i] = uint8(symbol)
			i++
			continue
		case symbol == 16 && i > 0:
			length, run = lengths[i-1], 3+int(r.take(2))
		case symbol == 17:
			run = 3 + int(r.take(3))
		case symbol == 18:
			run = 11 + int(r.take(7))
		}
		if run == 0 || i+run > len(lengths) {
			return false
		}
		for end := i + run; i < end; i++ {
			lengths[i] = length
		}
	}
	return true
}
