package jpeg

import (
	"math/bits"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// A table is a part of a machine's moves, indexed by the next bits of the data.
type table struct {
	at    int // Where index 0 lies, or would lie.
	width uint32
}

func (t table) mode(same int, place uint8) mode {
	return mode{table: uint32(t.at), same: uint16(same), shift: uint8(64 - t.width), place: place}
}

// A tableSet serves the blocks that have one pair of codes.
type tableSet struct{ dc, pairs, singles, long table }

// prepare builds the tables for a scan. Wider tables read faster, but take longer to build.
func (m *machine) prepare(sc *scan, codes *codeSet, w *window, width uint32) {
	var planned [maxBlocksInMCU]*layout
	for _, member := range sc.members[:sc.count] {
		pixel.Fill(planned[member.first:][:member.blocks], layouts[w.parts[member.component].side])
	}
	key := newTableKey(sc, codes)
	if key == m.builtFor && planned == m.layouts && width <= m.width {
		return
	}
	m.builtFor, m.layouts, m.width, m.used = key, planned, width, 0
	nowhere := m.newTable(1, detour(stuck))
	var sets [maxBlocksInMCU]tableSet
	for i, member := range sc.members[:sc.count] {
		pair, at := member.codes(codes), member.first
		if i > 0 && pair == m.codes[at-1] {
			sets[at] = sets[at-1]
		} else {
			sets[at] = m.buildTables(pair)
		}
		pixel.Fill(sets[at:][:member.blocks], sets[at])
		pixel.Fill(m.codes[at:][:member.blocks], pair)
	}
	for i := range sc.blocks {
		next := (i + 1) % sc.blocks
		m.buildStates(i, &sets[i], sets[next].dc.mode(next*modesPerBlock, pastTheBlock), nowhere)
	}
}

func (m *machine) buildStates(number int, set *tableSet, nextBlock mode, nowhere table) {
	first, places := number*modesPerBlock, &m.layouts[number].places
	states := m.states[first:][:modesPerBlock]
	for k := range ended {
		t := set.pairs
		if k+maxPairRun >= 64 {
			t = set.singles
		}
		states[k] = t.mode(first+k, places[max(k-1, 0)])
		states[ended+k], m.onward[first+ended+k] = nextBlock, blockBytes
		states[long+k], states[stuck+k] = set.long.mode(first+k, places[k]), nowhere.mode(first+k, places[k])
	}
	states[0], states[ended].place = set.dc.mode(first, places[0]), places[63]
}

func (m *machine) buildTables(codes [2]*code) tableSet {
	dc, ac := codes[classDC], codes[classAC]
	set := tableSet{singles: m.newTable(m.width, detour(long))}
	ac.addWords(m.moves[:], set.singles, 1, maxMoveBits)
	set.dc = m.withPairs(dc.quickMoves()[:], dc, set.singles, ac)
	set.pairs = m.withPairs(m.moves[set.singles.at:][:1<<m.width], ac, set.singles, ac)

	// The long words come last in a code, so their table is the end of a wider one: the widest whose end fits.
	rest := 1<<m.width - ac.prefixesOfWordsUnder(m.width)
	set.long.width = m.width
	for set.long.width <= 16 && 2*rest <= 1<<m.width {
		set.long.width, rest = set.long.width+1, 2*rest
	}
	pixel.Fill(m.moves[m.used:][:rest], detour(stuck))
	m.used += rest
	set.long.at = m.used - 1<<set.long.width
	ac.addWords(m.moves[:], set.long, m.width, maxLongBits)
	return set
}

func (m *machine) newTable(width uint32, otherwise move) table {
	t := table{m.used, width}
	m.used += 1 << width
	pixel.Fill(m.moves[t.at:m.used], otherwise)
	return t
}

// quickMoves returns the moves over single short words, by the next bits. The others take no bits.
func (c *code) quickMoves() *[1 << quickBits]move {
	if c.movesVersion != c.version {
		c.buildQuickMoves()
	}
	return &c.moves
}

func (c *code) buildQuickMoves() {
	c.movesVersion = c.version
	pixel.Fill(c.moves[:], detour(stuck))
	c.addWords(c.moves[:], table{width: quickBits}, 1, maxMoveBits)
}

// addWords enters the words of at least a given length that the table can tell apart, with the first bit of their values.
func (c *code) addWords(moves []move, t table, shortest, maxBits uint32) {
	for w, bits := range c.words(t.width - 1) {
		if uint32(w.length) < shortest {
			continue
		}
		negative, positive := detour(stuck), detour(stuck)
		if w.bits() <= maxBits {
			negative, positive = c.single(w, bits, true), c.single(w, bits, false)
		}
		free := t.width - uint32(w.length)
		span := moves[t.at+int(bits<<free):][:1<<free]
		pixel.Fill(span[:len(span)/2], negative)
		pixel.Fill(span[len(span)/2:], positive)
	}
}

// withPairs copies a code's table. It joins each short word and value to the AC word after it, where the index tells that too.
func (m *machine) withPairs(firsts []move, c *code, singles table, ac *code) table {
	t := table{m.used, uint32(bits.Len(uint(len(firsts) - 1)))}
	m.used += copy(m.moves[t.at:], firsts)
	seconds := m.moves[singles.at:][:1<<singles.width]
	for w, bits := range c.words(t.width - 2) {
		length, advance := w.bits(), c.single(w, bits, false).advance()
		if length+2 > t.width || advance > maxPairRun {
			continue
		}
		free := t.width - length
		known := ac.prefixesOfWordsUnder(free)
		for both := bits << w.valueBits(); both < (bits+1)<<w.valueBits(); both++ {
			// Adding this to a move puts the word before it, except that its bits must still come off the bias.
			before := newMove(length, advance, 0, uint32(w.value(uint64(both)<<(64-length)))<<16) - 64<<8 - 1<<24
			pairUp(m.moves[t.at+int(both<<free):][:known], seconds, 1<<(singles.width-free), before, move(both)<<32)
		}
	}
	return t
}

// pairUp sets moves to a word followed by every stride'th of seconds, up to any that would take too many bits.
//
//go:noinline
func pairUp(moves, seconds []move, stride uint, before, bits move) {
	room := maxMoveBits - before.bits()
	for i, at := 0, uint(0); i < len(moves) && at < uint(len(seconds)) && seconds[at].bits()-1 < room; i, at = i+1, at+stride {
		moves[i] = seconds[at] + before - bits<<(seconds[at]&63)
	}
}
