//go:build !noasm

package jpeg

import "github.com/tfshard/tfshard/internal/cpu"

const (
	laneCount = 4 // How many readers the Huffman kernels interleave.

	// The bits that one scout covers.
	minStretch = 8 << 7
	maxStretch = 8 << 14
)

// scouts run ahead of the index, over several stretches of a scan at once.
//
// Each guesses that an MCU starts where its stretch does. That is mostly wrong,
// but Huffman codes fall into step: within a few MCUs the scout marks the very
// positions that a true reader would. Once the index arrives at a position
// where a scout began an MCU, the two must agree from there on, so the index
// takes the scout's marks as they are. A scout that never falls into step costs
// time, but cannot change the result.
type scouts struct {
	wanted, total int // The blocks to be indexed, and those of the whole scan.
	interval      int // The restart interval in which the last stretch lies.

	trails  [laneCount]trail
	current int // The first trail that the index has not passed.
	marks   []uint32
}

// A trail is what a scout found in a stretch that ends at limit.
type trail struct {
	starts []uint32 // Of blocks, from the first of an MCU on.
	limit  uint32
}

// A lane is a scout under way.
type lane struct {
	at, state, limit uint32
	trail            uint32
	first, mark      int // The marks that it has made.
}

func (sc *scouts) reset(wanted, total int) {
	sc.wanted, sc.total, sc.interval, sc.current = wanted, total, 0, laneCount
}

// follow appends the blocks of whole MCUs from a position on, up to a length of
// goal, if a scout has marked them. It returns the position after them.
func (sc *scouts) follow(starts []uint32, sk *skipper, s *stream, at uint32, goal int) ([]uint32, uint32) {
	for sc.current < laneCount && sc.trails[sc.current].limit <= at {
		sc.current++
	}
	if sc.current == laneCount && (!cpu.AVX2 || !sc.send(sk, s, at, len(starts))) {
		return starts, at
	}
	t := &sc.trails[sc.current]
	for len(t.starts) > sk.blocks && t.starts[0] < at {
		t.starts = t.starts[sk.blocks:]
	}
	if len(t.starts) <= sk.blocks || t.starts[0] != at {
		return starts, at
	}
	n := min((len(t.starts)-1)/sk.blocks*sk.blocks, goal-len(starts))
	starts, t.starts = append(starts, t.starts[:n]...), t.starts[n:]
	return starts, t.starts[0]
}

// send makes new trails from a position on, unless too little is left to be worth it.
func (sc *scouts) send(sk *skipper, s *stream, at uint32, indexed int) bool {
	ahead := sc.bitsAhead(s, at, indexed)
	if ahead < laneCount*minStretch {
		return false
	}
	stretch := ceilDiv(ahead, laneCount*ceilDiv(ahead, laneCount*maxStretch))
	s.reach(at + uint32(laneCount*stretch))
	room := stretch/2 + 8 // A block takes at least two bits, and a lane may overrun by a few.
	sc.marks = resized(sc.marks, laneCount*room)

	var lanes [laneCount]lane
	for i := range lanes {
		lanes[i] = lane{limit: sc.endOfStretch(s, at, stretch), trail: uint32(i), first: i * room}
		lanes[i].begin(at, sc.marks)
		at = lanes[i].limit
	}
	sc.run(&lanes, sk, s.data)
	sc.current = 0
	return true
}

// bitsAhead estimates how much data the wanted blocks have yet to take.
func (sc *scouts) bitsAhead(s *stream, at uint32, indexed int) int {
	left := 8*s.maxSize() - int(at)
	if sc.wanted == sc.total {
		return left
	}
	// It is cheaper to fall short and send the scouts again than to read too far.
	return left * (sc.wanted - indexed) / (sc.total - indexed) * 7 / 8
}

// endOfStretch ends stretches where restart intervals do, as a guess made there is right.
func (sc *scouts) endOfStretch(s *stream, at uint32, stretch int) uint32 {
	for sc.interval < len(s.ends) && s.ends[sc.interval] <= at {
		sc.interval++
	}
	left := int(s.end(sc.interval) - at)
	if sc.interval == len(s.ends) || left > laneCount*stretch {
		return at + uint32(min(left, stretch))
	}
	return at + uint32(ceilDiv(left, ceilDiv(left, stretch)))
}

// run takes every lane to its limit.
func (sc *scouts) run(lanes *[laneCount]lane, sk *skipper, data []byte) {
	for live := laneCount; live > 0; {
		// A spare lane shadows the first. It writes the same marks, and never stops before it.
		for i := live; i < laneCount; i++ {
			lanes[i] = lanes[0]
		}
		l := &lanes[skipLanesAVX2(sk, lanes, &data[0], &sc.marks[0])]
		if l.at < l.limit {
			l.stepSlowly(sk, data, sc.marks)
			continue
		}
		sc.trails[l.trail] = trail{sc.marks[l.first:l.mark], l.limit}
		live--
		*l = lanes[live]
	}
}

// begin guesses that an MCU starts at a position.
func (l *lane) begin(at uint32, marks []uint32) {
	l.at, l.state, l.mark = at, 0, l.first+1
	marks[l.first] = at
}

// stepSlowly passes a long word. An invalid one shows that the guess was wrong,
// or else the index will come upon it by itself.
func (l *lane) stepSlowly(sk *skipper, data []byte, marks []uint32) {
	var ok bool
	if l.at, l.state, ok = sk.step(data, l.at, l.state); !ok {
		l.begin(l.at+1, marks)
	} else if sk.marking[l.state] != 0 {
		marks[l.mark] = l.at
		l.mark++
	}
}
