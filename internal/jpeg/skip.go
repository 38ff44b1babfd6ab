package jpeg

const (
	maxSkipWidth = 12 // The most bits that index a table of skips.
	maxSkipBits  = 22 // So that the 57 bits of one peek serve three skips.

	// A skip over several words must not pass the 63rd coefficient, where a block
	// ends unmarked. So its words cover at most maxSkipRun coefficients, besides an
	// end of block, and nearer to the end than that words are skipped singly.
	maxSkipRun = 8

	statesPerBlock = 128
)

// A skip passes over one or more words and their values. Its low byte counts
// bits. Its high byte counts coefficients, and is 64 to end the block. A table
// holds zero where the next word is too long for it.
type skip uint16

func newSkip(bits, advance uint32) skip { return skip(bits | advance<<8) }

func (s skip) bits() uint32    { return uint32(s & 0xFF) }
func (s skip) advance() uint32 { return uint32(s >> 8) }

// A skipper is a state machine that passes over sequential data without a
// branch. A state is a block's place in the MCU times statesPerBlock, plus the
// coefficients passed. From 64 on, it stands for the start of the next block.
type skipper struct {
	shift  uint64 // 64 less the width of the tables.
	states [maxBlocksInMCU * statesPerBlock]state
	skips  [maxComponents * 3 << maxSkipWidth]skip // Up to three tables a member: see buildTables.

	blocks   int // In an MCU.
	codes    [maxBlocksInMCU][2]*code
	builtFor [maxComponents]skipKey
	narrower [1 << maxSkipWidth]skip // While building, holds the AC table of width w at 1<<w.
}

type state struct {
	table  uint16 // Where the table for the next word starts in skips.
	same   uint16 // The state that this one stands for.
	starts uint32 // 4, the size of a position, if a block starts here, and otherwise 0.
}

// A skipKey is what a skipper depends on in a member of a scan.
type skipKey struct {
	member
	dcVersion, acVersion int
}

// prepare suits the skipper to a scan. Wider tables are faster, but slower to build.
func (s *skipper) prepare(sc *scan, codes *codeSet, width uint32) {
	var key [maxComponents]skipKey
	for i, m := range sc.members[:sc.count] {
		key[i] = skipKey{m, codes[classDC][m.dc].version, codes[classAC][m.ac].version}
	}
	if key == s.builtFor && s.shift <= uint64(64-width) {
		return
	}
	s.builtFor, s.shift, s.blocks = key, uint64(64-width), 0
	var tables [maxBlocksInMCU]int
	at := -3 << width
	for i, m := range sc.members[:sc.count] {
		pair := [2]*code{&codes[classDC][m.dc], &codes[classAC][m.ac]}
		if i == 0 || pair != s.codes[s.blocks-1] {
			at += 3 << width
			s.buildTables(s.skips[at:], pair, width)
		}
		for range m.blocks {
			s.codes[s.blocks], tables[s.blocks] = pair, at
			s.blocks++
		}
	}
	s.buildStates(tables[:s.blocks], width)
}

// buildTables makes the tables for the start, the middle and the end of a block.
func (s *skipper) buildTables(tables []skip, codes [2]*code, width uint32) {
	for w := uint32(1); w < width; w++ {
		s.buildTable(s.narrower[1<<w:], codes[classAC], classAC, w, maxSkipRun)
	}
	s.buildTable(tables, codes[classDC], classDC, width, 63)
	s.buildTable(tables[1<<width:], codes[classAC], classAC, width, maxSkipRun)
	s.buildTable(tables[2<<width:], codes[classAC], classAC, width, 0)
}

// buildTable joins each word to the skip that a narrower table has for the bits
// after it, if together they cover no more than maxRun coefficients.
func (s *skipper) buildTable(table []skip, c *code, class int, width, maxRun uint32) {
	clear(table[:1<<width])
	for w, span := range spans(c, table, width) {
		first := newSkip(w.bits(), w.advance())
		if class == classDC {
			first = newSkip(w.bits(), 1)
		}
		switch {
		case first.bits() > maxSkipBits:
		case first.bits() >= width || first.advance() > maxRun:
			fill(span, first)
		default:
			n := 1 << (width - first.bits())
			for i, rest := range s.narrower[n : 2*n] {
				span[i] = join(first, rest, maxRun)
			}
			repeat(span, n)
		}
	}
}

func join(first, rest skip, maxRun uint32) skip {
	both := first + rest
	if both.bits() > maxSkipBits || both.advance()%64 > maxRun {
		return first
	}
	return both
}

func (s *skipper) buildStates(tables []int, width uint32) {
	for block, at := range tables {
		first := block * statesPerBlock
		states := s.states[first:][:statesPerBlock]
		for k := range states[:64] {
			kind := min(k, 1)
			if k+maxSkipRun >= 64 {
				kind = 2
			}
			states[k] = state{table: uint16(at + kind<<width), same: uint16(first + k)}
		}
		next := (block + 1) % len(tables)
		fill(states[64:], state{table: uint16(tables[next]), same: uint16(next * statesPerBlock), starts: 4})
	}
}

// step makes one skip. It returns false, and stays where it is, at an invalid word.
func (s *skipper) step(data []byte, at, from uint32) (_, to uint32, ok bool) {
	bits, st := peek(data, at), s.states[from]
	sk := s.skips[uint64(st.table)+bits>>(s.shift&63)]
	if sk == 0 {
		sk = s.long(bits, st.same)
	}
	return at + sk.bits(), uint32(st.same) + sk.advance(), sk != 0
}

// long skips a word that the tables do not hold.
func (s *skipper) long(bits uint64, from uint16) skip {
	class := min(from%statesPerBlock, classAC)
	switch w := s.codes[from/statesPerBlock][class].decode(bits); {
	case w.length == 0:
		return 0
	case class == classDC:
		return newSkip(w.bits(), 1)
	default:
		return newSkip(w.bits(), w.advance())
	}
}

// passMCU appends where each block of the MCU at a position starts, and returns where the MCU ends.
func (s *skipper) passMCU(starts []uint32, data []byte, at uint32) (_ []uint32, end uint32, ok bool) {
	for block := range uint32(s.blocks) {
		starts = append(starts, at)
		for st := block * statesPerBlock; st%statesPerBlock < 64; {
			if at, st, ok = s.step(data, at, st); !ok {
				return starts, at, false
			}
		}
	}
	return starts, at, true
}
