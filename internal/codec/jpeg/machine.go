package jpeg

const (
	maxMoveWidth = 11 // The most bits that index a table of moves.

	// The most bits that a move takes, so that the 56 bits of one peek serve three. A long
	// word may take more, since the move before it takes none.
	maxMoveBits, maxLongBits = 18, 20

	// The first word of a pair must not end its block, so it covers at most this many
	// coefficients. Nearer to the end of a block than that, words are read singly.
	maxPairRun = 4

	// A state is a block's place in the MCU times modesPerBlock, plus the number of
	// coefficients that have been read, plus any one of these.
	ended         = 64  // The block is complete.
	long          = 128 // The next word is in the table of long words.
	stuck         = 192 // The next word is in no table.
	modesPerBlock = 256
)

// A machine reads the coefficients of a sequential scan without a branch. Each
// step looks up the next bits in its state's table, and makes the move that it finds.
type machine struct {
	moves   [maxComponents*4<<maxMoveWidth + 2]move // The kernels rely on this coming first.
	used    int                                     // Of the moves.
	states  [maxBlocksInMCU * modesPerBlock]mode
	onward  [maxBlocksInMCU * modesPerBlock]int // The size of a block, where one has ended.
	codes   [maxBlocksInMCU][2]*code
	layouts [maxBlocksInMCU]*layout

	builtFor tableKey
	width    uint32
}

// A mode is what a machine knows about a state.
type mode struct {
	table uint32 // Where index 0 of the table for the next word lies in moves, modulo 2^32.
	same  uint16 // The state from which the next move counts.
	shift uint8  // 64 less the width of the table.
	place uint8  // Of the coefficient that a move to this state has read.
}

// A move reads two words, or one. Its fields, from the lowest:
//
//	bits     8  The length of the words and their values.
//	shift    8  64 less bits.
//	advance  8  Added to the state.
//	first    8  The state after the first word less that after both, plus 64.
//	bias    32  Added to the bits, read as one number, it gives the first value and then the second.
//
// A lone word counts as the second, after a zero that takes no bits. The bias
// of a word depends only on the word and on the first bit of its value.
type move uint64

func newMove(bits, advance, first, bias uint32) move {
	return move(bits|(64-bits)<<8|advance<<16|first<<24) | move(bias)<<32
}

func (m move) bits() uint32    { return uint32(m) & 0xFF }
func (m move) shift() uint32   { return uint32(m) >> 8 & 63 }
func (m move) advance() uint32 { return uint32(m) >> 16 & 0xFF }
func (m move) first() uint32   { return uint32(m) >> 24 }

// values returns the first value in the high half and the second in the low, given the bits that the move starts.
func (m move) values(bits uint64) uint32 { return uint32(bits>>m.shift()) + uint32(m>>32) }

// detour returns a move that only changes to a long or stuck state. It leaves a
// wrong value in the next coefficient, which the next word's leading zero clears.
func detour(to uint32) move { return newMove(0, to, 64, 0) }

// single returns the move over one word, whose own bits are given.
func (c *code) single(w word, bits uint32, negative bool) move {
	advance, bias := uint32(1), -(bits << w.valueBits())
	if c.class == classAC {
		advance = w.advance()
	}
	if negative && w.valueBits() > 0 {
		bias += 1<<16 - (1<<w.valueBits() - 1)
	}
	return newMove(w.bits(), advance, 65-advance, bias)
}

// moveAt returns the move over the word that starts the given bits. It takes none if that is invalid.
func (c *code) moveAt(bits uint64) move {
	w := c.decode(bits)
	return c.single(w, uint32(top(bits, uint32(w.length))), int64(bits<<w.length) >= 0)
}

// A reader is the position of one run of blocks in the machine.
type reader struct {
	at, state    uint32
	block, limit int // It fills the blocks from block up to limit, and may write to overrun more.
}

const overrun = 3

// read advances a reader until it reaches its limit, the end of the data or a stuck state.
func (m *machine) read(r *reader, data []byte, blocks []block) {
	for r.block < r.limit && r.state%modesPerBlock < stuck && r.within(data) {
		bits, st := peek(data, r.at), &m.states[r.state]
		m.step(r, m.moves[st.table+uint32(bits>>(st.shift&63))], bits, blocks)
	}
}

func (r *reader) within(data []byte) bool { return int(r.at/8) < len(data)-32 }

func (m *machine) step(r *reader, mv move, bits uint64, blocks []block) {
	r.at, r.state = r.at+mv.bits(), uint32(m.states[r.state].same)+mv.advance()
	values, first, second := mv.values(bits), m.states[r.state+mv.first()-64].place, m.states[r.state].place
	b := (*[2]block)(blocks[r.block:])
	b[first/64%2][first%64], b[second/64%2][second%64] = int16(values>>16), int16(values)
	r.block += m.onward[r.state] / blockBytes
}

// unstick reads the word that a stuck reader is at. It returns false if that is invalid.
func (m *machine) unstick(r *reader, data []byte, blocks []block) bool {
	bits := peek(data, r.at)
	mv := m.codes[r.state/modesPerBlock][min(r.state%ended, classAC)].moveAt(bits)
	if mv.bits() != 0 {
		m.step(r, mv, bits, blocks)
	}
	return mv.bits() != 0
}
