package vp8

// A macroblock is the coded form of 16x16 pixels.
type macroblock struct {
	segment              *segment
	lumaMode, chromaMode uint8
	subblockModes        [16]uint8

	// These are all zero unless their flag is set.
	luma, lumaDC, chroma          coefficients
	hasLuma, hasLumaDC, hasChroma bool
}

// A border describes the blocks along one side of a macroblock, as context for decoding its neighbour.
type border struct {
	modes [4]uint8
	// Each of these is 1 if the block has coefficients.
	luma   [4]uint8
	chroma [2][2]uint8
	lumaDC uint8
}

// readModes reads a macroblock's part of the first partition, and reports whether it has tokens.
func (m *macroblock) readModes(h *header, above, left *border) bool {
	r := &h.modes
	if m.segment = &h.segments[0]; h.mapped {
		high := r.bit(h.segmentChances[0])
		m.segment = &h.segments[2*high+r.bit(h.segmentChances[1+high])]
	}
	skipped := h.skippable && r.bit(h.skipChance) == 1
	if m.lumaMode = r.choose(lumaTree); m.lumaMode == bySubblock {
		for i := range m.subblockModes {
			mode := r.choose(subblockTrees[modes*above.modes[i%4]+left.modes[i/4]])
			m.subblockModes[i], above.modes[i%4], left.modes[i/4] = mode, mode, mode
		}
	} else {
		above.modes = [4]uint8{m.lumaMode, m.lumaMode, m.lumaMode, m.lumaMode}
		left.modes = above.modes
	}
	m.chromaMode = r.choose(chromaTree)
	return !skipped
}

// skip replaces readTokens for a macroblock that has no coefficients.
func (m *macroblock) skip(above, left *border) {
	m.hasLuma, m.hasLumaDC, m.hasChroma = false, false, false
	for _, b := range [...]*border{above, left} {
		if b.luma, b.chroma = [4]uint8{}, [2][2]uint8{}; m.lumaMode != bySubblock {
			b.lumaDC = 0
		}
	}
}

func (m *macroblock) readTokens(r *reader, g graph, above, left *border) {
	// block reads one block's coefficients. It returns 0 if the block is empty, and else 1.
	block := func(kind uint8, into *coefficients, lane int, above, left *uint8) (used uint8) {
		start := g[3*kind+*above+*left]
		if r.walk(g, start, into[lane:]) != g[start.next()] {
			used = 1
		}
		*above, *left = used, used
		return used
	}
	var kind, anyLuma, anyChroma uint8 = lumaWhole, 0, 0
	if m.hasLumaDC = false; m.lumaMode != bySubblock {
		kind, m.hasLumaDC = lumaAC, block(lumaDC, &m.lumaDC, 0, &above.lumaDC, &left.lumaDC) != 0
	}
	for i := range 16 {
		anyLuma |= block(kind, &m.luma, laneOf(i%4, i/4), &above.luma[i%4], &left.luma[i/4])
	}
	for i := range 8 {
		plane, x, y := i/4, i%2, i/2%2
		anyChroma |= block(chroma, &m.chroma, laneOf(2*plane+x, y), &above.chroma[plane][x], &left.chroma[plane][y])
	}
	m.hasLuma, m.hasChroma = anyLuma != 0 || m.hasLumaDC, anyChroma != 0
}
