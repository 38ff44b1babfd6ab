package jpeg

import "github.com/tfshard/tfshard/internal/kernel/pixel"

const (
	maxSkipWidth = 12 // The most bits that index a table of skips.
	maxSkipBits  = 22 // So that the 57 bits of one peek serve three skips.

	// A skip over several words must not pass the 63rd coefficient, where a block
	// ends unmarked. So its words cover at most maxSkipRun coefficients, besides an
	// end of block, and nearer to the end than that words are skipped singly.
	maxSkipRun = 8

	statesPerBlock = 128
)

// A skip passes over one or more words and their values. A table holds the zero
// skip where the next word is too long for it.
type skip struct {
	bits    uint8
	advance uint8 // In coefficients, plus 64 to end the block.
}

// skipOver returns the skip over one word, which is zero if that is invalid.
func skipOver(w word, class int) skip {
	switch {
	case w.length == 0:
		return skip{}
	case class == classDC:
		return skip{uint8(w.bits()), 1}
	}
	return skip{uint8(w.bits()), uint8(w.advance())}
}

// A skipper is a state machine that passes over sequential data without a
// branch. A state is a block's place in the MCU times statesPerBlock, plus the
// coefficients passed. From 64 on, it stands for the start of the next block.
type skipper struct {
	shift   uint64 // 64 less the width of the tables.
	states  [maxBlocksInMCU * statesPerBlock]state
	marking [maxBlocksInMCU * statesPerBlock]int    // 4, the size of a position, where a block has ended.
	skips   [maxComponents * 3 << maxSkipWidth]skip // Up to three tables a member: see buildTables.

	blocks   int // In an MCU.
	period   int // After how many blocks the codes repeat: blocks, or 1 if all blocks share their codes.
	codes    [maxBlocksInMCU][2]*code
	builtFor tableKey

	// While a member's tables are built: its AC code, and that code's table of
	// width w at 1<<w, if bit w of hasNarrower is set.
	ac          *code
	narrower    [1 << maxSkipWidth]skip
	hasNarrower int
}

type state struct {
	table uint32 // Where the table for the next word starts in skips.
	same  uint32 // The state that this one stands for.
}

// prepare builds the tables for a scan. Wider tables skip faster, but take longer to build.
func (s *skipper) prepare(sc *scan, codes *codeSet, width uint32) {
	key := newTableKey(sc, codes)
	if key == s.builtFor && s.shift <= uint64(64-width) {
		return
	}
	s.builtFor, s.shift, s.blocks = key, uint64(64-width), 0
	var tables [maxBlocksInMCU]int
	at, used := 0, 0
	for i, m := range sc.members[:sc.count] {
		pair := m.codes(codes)
		if i == 0 || pair != s.codes[s.blocks-1] {
			at, used = used, used+3<<width
			s.buildTables(s.skips[at:], pair, width)
		}
		for range m.blocks {
			s.codes[s.blocks], tables[s.blocks] = pair, at
			s.blocks++
		}
	}
	if s.period = s.blocks; at == 0 {
		s.period = 1
	}
	s.buildStates(tables[:s.blocks], width)
}

// buildTables makes the tables for the start, the middle and the end of a block.
func (s *skipper) buildTables(tables []skip, codes [2]*code, width uint32) {
	s.ac, s.hasNarrower = codes[classAC], 0
	s.buildTable(tables, codes[classDC], classDC, width, 63)
	s.buildTable(tables[1<<width:], codes[classAC], classAC, width, maxSkipRun)
	s.buildTable(tables[2<<width:], codes[classAC], classAC, width, 0)
}

// buildTable joins each word to the skip that a narrower table has for the bits
// after it, if together they cover no more than maxRun coefficients.
func (s *skipper) buildTable(table []skip, c *code, class int, width uint32, maxRun uint8) {
	clear(table[:1<<width])
	for w, bits := range c.words(width) {
		first, span := skipOver(w, class), startingWith(table, width, w, bits)
		switch {
		case first.bits > maxSkipBits:
		case uint32(first.bits) >= width || first.advance > maxRun:
			pixel.Fill(span, first)
		default:
			rests := s.narrowerTable(width - uint32(first.bits))
			for i, rest := range rests {
				span[i] = join(first, rest, maxRun)
			}
			pixel.Repeat(span, len(rests))
		}
	}
}

func (s *skipper) narrowerTable(width uint32) []skip {
	table := s.narrower[1<<width : 2<<width]
	if s.hasNarrower&(1<<width) == 0 {
		s.buildTable(table, s.ac, classAC, width, maxSkipRun)
		s.hasNarrower |= 1 << width
	}
	return table
}

func join(first, rest skip, maxRun uint8) skip {
	both := skip{first.bits + rest.bits, first.advance + rest.advance}
	if both.bits > maxSkipBits || both.advance%64 > maxRun {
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
			states[k] = state{table: uint32(at + kind<<width), same: uint32(first + k)}
		}
		next := (block + 1) % len(tables)
		pixel.Fill(states[64:], state{table: uint32(tables[next]), same: uint32(next * statesPerBlock)})
		pixel.Fill(s.marking[first+64:][:64], 4)
	}
}

// step makes one skip. It returns false, and stays where it is, at an invalid word.
func (s *skipper) step(data []byte, at, from uint32) (_, to uint32, ok bool) {
	bits, st := peek(data, at), s.states[from]
	sk := s.skips[uint64(st.table)+bits>>(s.shift&63)]
	if sk.bits == 0 {
		class := int(min(st.same%statesPerBlock, classAC))
		sk = skipOver(s.codes[st.same/statesPerBlock][class].decode(bits), class)
	}
	return at + uint32(sk.bits), st.same + uint32(sk.advance), sk.bits != 0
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
