package kernel

import (
	"github.com/tfshard/tfshard/internal/kernel/cpu"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// A laneTable drives the vector form of the horizontal pass, for any number of
// channels and any filter.
//
// Each 16-byte lane of a register makes up to four neighbouring samples of the
// result. It loads 16 source bytes, shuffles them into a pair of taps for each
// sample, and multiplies by a pair of weights. The next pair of taps needs the
// same shuffle, two pixels further on. Two lanes make a group.
type laneTable struct {
	channels int // Zero until the table is built.
	perLane  int // Samples that a lane makes: fewer than four where they lie far apart.
	pairs    int
	wide     bool // A group is four full lanes, whose first four taps lie within one register of AVX-512.
	reach    int  // Bytes that are read from the start of a row, some past its end.

	offsets []int32     // For each lane, where it loads.
	entries []uint32    // For each group, a shuffle a sample, and then a pair of weights a sample for each pair of taps.
	compact [lane]uint8 // Closes the gaps that lanes of under four samples leave in two rows.
	refined []uint32    // Each pair of weights, followed by its fine bits.
	padded  []uint8     // Copies of rows that end too near the end of their memory.
}

const (
	slotsInLane  = 4
	slotsInGroup = 2 * slotsInLane
	wideVector   = 4 * lane
)

// blend resizes up to rowsAtOnce rows of src. It writes that many rows of dst
// in any case, and up to 16 bytes past the end of each.
func (t *laneTable) blend(dst []uint8, stride int, src *Image, rows []int32, w *weights) {
	if t.channels != src.Channels {
		t.build(w, src.Channels)
	}
	var starts [rowsAtOnce]*uint8
	for i := range starts {
		y := int(rows[min(i, len(rows)-1)])
		row := src.Uint8[y*src.Stride:]
		if len(row) < t.reach {
			row = t.padded[i*t.reach:][:t.reach]
			copy(row, src.Row(y))
		}
		starts[i] = &row[0]
	}
	groups, pairStep, groupStep := len(t.offsets)/2, 2*t.channels, 2*t.perLane
	switch fine := len(w.fine) > 0; {
	case t.wide && fine:
		blendAcrossFinelyWideAsm(&dst[0], stride, &starts, &t.offsets[0], &t.entries[0], groups/2, t.pairs, pairStep)
	case t.wide:
		blendAcrossWideAsm(&dst[0], stride, &starts, &t.offsets[0], &t.entries[0], groups/2, t.pairs, pairStep)
	case fine:
		blendAcrossFinelyAsm(&dst[0], stride, &starts, &t.offsets[0], &t.entries[0], &t.compact, groups, t.pairs, pairStep, groupStep)
	default:
		blendAcrossAsm(&dst[0], stride, &starts, &t.offsets[0], &t.entries[0], &t.compact, groups, t.pairs, pairStep, groupStep)
	}
}

func (t *laneTable) build(w *weights, channels int) {
	t.channels, t.pairs, t.perLane = channels, w.stride/2, samplesPerLane(w.spans, channels)
	t.wide = cpu.Wide && t.perLane == slotsInLane && int(t.place(w.spans, 4))+2*channels <= wideVector-lane
	inGroup, loaded := 4, wideVector
	if !t.wide {
		inGroup, loaded = 2, lane
		t.place(w.spans, inGroup)
	}
	t.fill(w, inGroup)
	t.reach = int(t.offsets[len(t.offsets)-1]) + (t.pairs-1)*2*channels + loaded + channels
	t.padded = pixel.Resize(t.padded, rowsAtOnce*t.reach)
	for i := range 2 * t.perLane {
		t.compact[i] = uint8(i/t.perLane*slotsInLane + i%t.perLane)
		t.compact[slotsInGroup+i] = slotsInGroup + t.compact[i]
	}
}

// place sets the offsets for groups of so many lanes, and returns the greatest distance between two of one group.
// Lanes past the end of the row repeat its last pixel.
func (t *laneTable) place(spans []span, inGroup int) (spread int32) {
	t.offsets = pixel.Resize(t.offsets, roundUp(len(spans)*t.channels, inGroup*t.perLane)/t.perLane)
	for l := range t.offsets {
		x := l * t.perLane
		if t.channels == 3 {
			x /= 3
		}
		t.offsets[l] = spans[min(x, len(spans)-1)].first * int32(t.channels)
		spread = max(spread, t.offsets[l]-t.offsets[l&^(inGroup-1)])
	}
	return spread
}

// fill sets the entries.
func (t *laneTable) fill(w *weights, inGroup int) {
	pairs, channels, perPixel := asPairs(w.fixed), t.channels, t.pairs
	if len(w.fine) > 0 {
		t.refined = t.refined[:0]
		for i, fine := range asPairs(w.fine) {
			t.refined = append(t.refined, pairs[i], fine)
		}
		pairs, perPixel = t.refined, 2*perPixel
	}
	t.entries = pixel.Resize(t.entries, len(t.offsets)*slotsInLane*(1+perPixel))
	// A shuffle widens two bytes, a pixel apart, to 16 bits: an index of 0x80 gives zero.
	shuffle := 0x80008000 | uint32(channels)<<16
	x, c, slots := 0, 0, inGroup*slotsInLane
	for l := range t.offsets {
		first := l &^ (inGroup - 1)
		entries, offset := t.entries[(first*(1+perPixel)+l-first)*slotsInLane:], int(t.offsets[l])
		for slot := range t.perLane {
			entries[slot] = shuffle + uint32(int(w.spans[x].first)*channels+c-offset)*0x10001
			for k, pair := range pairs[x*perPixel:][:perPixel] {
				entries[(1+k)*slots+slot] = pair
			}
			if c++; c == channels {
				x, c = min(x+1, len(w.spans)-1), 0
			}
		}
	}
}

// asPairs relies on a little-endian machine, where two int16 in memory are the halves of a uint32.
func asPairs(weights []int16) []uint32 { return pixel.Cast[uint32](weights) }

// samplesPerLane returns how many neighbouring samples always find their first two taps within 16 bytes.
func samplesPerLane(spans []span, channels int) int {
	gap := 0
	for i := 1; i < len(spans); i++ {
		gap = max(gap, int(spans[i].first-spans[i-1].first))
	}
	switch {
	case channels == 1:
		return min(slotsInLane, 1+(lane-2)/max(gap, 1))
	case (gap+2)*channels <= lane: // Four samples belong to two pixels.
		return slotsInLane
	default:
		return channels
	}
}
