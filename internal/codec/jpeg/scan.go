package jpeg

const maxBlocksInMCU = 10

// A scan is one pass of coded data over some of the components.
type scan struct {
	members [maxComponents]member
	count   int
	blocks  int // In an MCU of the whole frame.

	// The scan carries the zigzag coefficients first to last, from bit high-1
	// down to bit low. If high is zero it starts at their top bit.
	first, last int
	high, low   int
}

// A member is one of the components that a scan holds.
type member struct {
	component     int
	first, blocks int // Its place in an MCU of the whole frame.
	dc, ac        int // The numbers of its Huffman tables.
}

func (m *member) codes(set *codeSet) [2]*code {
	return [2]*code{&set[classDC][m.dc], &set[classAC][m.ac]}
}

// A tableKey is all that the tables made for a scan depend on.
type tableKey [maxComponents]struct {
	member
	dcVersion, acVersion int
}

func newTableKey(sc *scan, codes *codeSet) (key tableKey) {
	for i, m := range sc.members[:sc.count] {
		key[i].member, key[i].dcVersion, key[i].acVersion = m, codes[classDC][m.dc].version, codes[classAC][m.ac].version
	}
	return key
}

// band returns a mask of the coefficients that the scan carries.
func (s *scan) band() uint64 { return ^uint64(0) >> (63 - s.last) &^ (1<<s.first - 1) }

// parse reads a start-of-scan segment.
func (s *scan) parse(body []byte, f *frame) error {
	if f.count == 0 {
		return malformed("a scan comes before the frame header")
	}
	if len(body) < 6 || len(body) != 4+2*int(body[0]) || int(body[0]) > f.count {
		return malformed("a scan header has the wrong length")
	}
	*s = scan{count: int(body[0]), last: 63}
	if err := s.parseMembers(body[1:], f); err != nil || !f.progressive {
		return err // Some writers leave zeros in the rest of a sequential header.
	}
	band := body[len(body)-3:]
	s.first, s.last = int(band[0]), int(band[1])
	s.high, s.low = nibbles(band[2])
	validBand := s.last == 0 && s.first == 0 || 0 < s.first && s.first <= s.last && s.last < 64 && s.count == 1
	if !validBand || s.low > 13 || s.high != 0 && s.high != s.low+1 {
		return malformed("a progressive scan has invalid parameters")
	}
	return nil
}

func (s *scan) parseMembers(entries []byte, f *frame) error {
	var taken [maxComponents]bool // Some writers give every component the same id.
	for i := range s.count {
		c := 0
		for c < f.count && (taken[c] || f.components[c].id != entries[2*i]) {
			c++
		}
		dc, ac := nibbles(entries[2*i+1])
		if c == f.count || dc > 3 || ac > 3 {
			return malformed("a scan names an unknown component or table")
		}
		taken[c], f.components[c].first = true, s.blocks
		s.members[i] = member{c, s.blocks, f.components[c].blocksInMCU(), dc, ac}
		s.blocks += s.members[i].blocks
	}
	if s.count > 1 && s.blocks > maxBlocksInMCU {
		return malformed("the sampling factors are too large")
	}
	return nil
}

// beginScan readies the tables that the current scan uses.
func (f *file) beginScan(codes *codeSet) error {
	s := &f.scan
	for _, m := range s.members[:s.count] {
		c := &f.components[m.component]
		if c.quantizer == nil {
			c.quantizer = f.quantizers[c.quantizerNumber]
		}
		if c.quantizer == nil {
			return malformed("a quantization table is missing")
		}
		if s.first == 0 && s.high == 0 {
			if err := codes[classDC][m.dc].define(f.huffman[classDC][m.dc], classDC); err != nil {
				return err
			}
		}
		if s.last > 0 {
			if err := codes[classAC][m.ac].define(f.huffman[classAC][m.ac], classAC); err != nil {
				return err
			}
		}
	}
	return nil
}
