//go:build (amd64 || arm64) && !noasm

package jpeg

import (
	"github.com/tfshard/tfshard/internal/kernel/cpu"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

const (
	// The bits that one scout covers.
	minStretch = 8 << 7
	maxStretch = 8 << 15

	maxTrails = 64 // Made in one go. There are more than lanes only if restart intervals are short.
)

// scouts run ahead of the index, over several stretches of a scan at once.
//
// Each guesses that an MCU starts where its stretch does. That is mostly wrong,
// but Huffman codes fall into step: within a few MCUs the scout marks the very
// positions that a true reader would. Once the index arrives at a position
// where a scout began an MCU, the two must agree from there on, so the index
// takes the scout's marks as they are. A scout that never falls into step costs
// time, but cannot change the result. If all blocks share their codes, a scout
// cannot tell which one starts an MCU, and the index may join it at any block.
type scouts struct {
	wanted, total int // The blocks to be indexed, and those of the whole scan.
	interval      int // The restart interval in which the last stretch lies.

	trails [maxTrails]trail
	ahead  []trail // Those that the index has not passed.
	queue  [maxTrails]lane
	marks  []uint32
}

// A trail is what a scout found in a stretch that ends at limit.
type trail struct {
	starts []uint32 // Of blocks, from the first of an MCU on.
	limit  uint32
}

// A lane is the state of one scout while it runs.
type lane struct {
	at, state, limit uint32
	trail            uint32
	first, mark      int // The marks that it has made.
}

func (sc *scouts) reset(wanted, total int) {
	sc.wanted, sc.total, sc.interval, sc.ahead = wanted, total, 0, nil
}

// follow appends the blocks of whole MCUs from a position on, up to a length of
// goal, if a scout has marked them. It returns the position after them.
func (sc *scouts) follow(starts []uint32, sk *skipper, s *stream, at uint32, goal int) ([]uint32, uint32) {
	for len(sc.ahead) > 0 && sc.ahead[0].limit <= at {
		sc.ahead = sc.ahead[1:]
	}
	if len(sc.ahead) == 0 && (!cpu.Has(cpu.JPEG) || !sc.send(sk, s, at, len(starts))) {
		return starts, at
	}
	t := &sc.ahead[0]
	for len(t.starts) > sk.blocks && t.starts[0] < at {
		t.starts = t.starts[sk.period:]
	}
	if len(t.starts) <= sk.blocks || t.starts[0] != at {
		return starts, at
	}
	n := min((len(t.starts)-1)/sk.blocks*sk.blocks, goal-len(starts))
	starts, t.starts = append(starts, t.starts[:n]...), t.starts[n:]
	return starts, t.starts[0]
}

// send starts scouts at a position, unless too little data is left for them to save time.
func (sc *scouts) send(sk *skipper, s *stream, at uint32, indexed int) bool {
	bits := sc.bitsWanted(s, at, indexed)
	if bits < laneCount*minStretch {
		return false
	}
	stretch := ceilDiv(bits, laneCount*ceilDiv(bits, laneCount*maxStretch))
	end := at + uint32(laneCount*stretch)
	s.reach(end)
	end = min(end, 8*uint32(s.size))

	queue, marks := sc.queue[:0], 0
	for len(queue)%laneCount != 0 || at < end && len(queue) < maxTrails {
		limit := sc.endOfStretch(s, at, stretch)
		queue = append(queue, lane{at: at, limit: limit, trail: uint32(len(queue)), first: marks})
		marks += int(limit-at)/2 + 8 // A block takes at least two bits, and a lane overruns by a few blocks.
		at = limit
	}
	sc.marks = pixel.Resize(sc.marks, marks)
	for i := range queue {
		queue[i].begin(queue[i].at, sc.marks)
	}
	sc.run(queue, sk, s.data)
	sc.ahead = sc.trails[:len(queue)]
	return len(queue) > 0
}

// bitsWanted estimates how much data the wanted blocks have yet to take.
func (sc *scouts) bitsWanted(s *stream, at uint32, indexed int) int {
	left := 8*s.size - int(at)
	if !s.done {
		left += 8 * (len(s.source) - s.read)
	}
	if sc.wanted == sc.total {
		return left
	}
	// It is cheaper to fall short and send the scouts again than to read too far.
	return left * (sc.wanted - indexed) / (sc.total - indexed) * 7 / 8
}

// endOfStretch ends a stretch with its restart interval where it can, since an MCU is sure to start there.
func (sc *scouts) endOfStretch(s *stream, at uint32, stretch int) uint32 {
	s.reach(at + uint32(stretch))
	for sc.interval < len(s.ends) && s.ends[sc.interval] <= at {
		sc.interval++
	}
	left := int(s.end(sc.interval) - at)
	if sc.interval == len(s.ends) {
		return at + uint32(min(left, stretch))
	}
	return at + uint32(ceilDiv(left, ceilDiv(left, stretch))) // Equal parts keep the lanes equally busy.
}

// run takes every lane of a queue to its limit.
func (sc *scouts) run(queue []lane, sk *skipper, data []byte) {
	var lanes [laneCount]lane
	live := copy(lanes[:], queue)
	for queue = queue[live:]; live > 0; {
		// An unused lane copies the first: it writes the same marks, and never stops earlier.
		for i := live; i < laneCount; i++ {
			lanes[i] = lanes[0]
		}
		if l := &lanes[skipLanesAsm(sk, &lanes, &data[0], &sc.marks[0])]; l.at < l.limit {
			l.stepSlowly(sk, data, sc.marks)
		}
		// The kernel may have stopped before it looked at the other lanes' limits.
		for i := live - 1; i >= 0; i-- {
			l := &lanes[i]
			if l.at < l.limit {
				continue
			}
			sc.trails[l.trail] = trail{sc.marks[l.first:l.mark], l.limit}
			if len(queue) > 0 {
				*l, queue = queue[0], queue[1:]
			} else {
				live--
				*l = lanes[live]
			}
		}
	}
}

// begin guesses that an MCU starts at a position.
func (l *lane) begin(at uint32, marks []uint32) {
	l.at, l.state, l.mark = at, 0, l.first+1
	marks[l.first] = at
}

// stepSlowly skips a word that is too long for the tables.
func (l *lane) stepSlowly(sk *skipper, data []byte, marks []uint32) {
	var ok bool
	switch l.at, l.state, ok = sk.step(data, l.at, l.state); {
	case !ok && l.limit-l.at < 8: // The padding of a restart interval.
		l.at = l.limit
	case !ok: // Either the guess was wrong, or the index will come upon the same word.
		l.begin(l.at+1, marks)
	case sk.marking[l.state] != 0:
		marks[l.mark] = l.at
		l.mark++
	}
}
