package vp8

// A macroblock is the coded form of 16x16 pixels.
type macroblock struct {
	choices choices
	values  [3 * gridSize]int16 // Grids of coefficients.
	// Each grid is all zero unless its flag is set.
	hasLuma, hasLumaDC, hasChroma bool
}

// choices hold what the first partition says of a macroblock: the mode of each subblock, and then these.
type choices [choiceCount]int16

const (
	chromaMode = 16 + iota
	lumaMode
	segmentNumber
	isSkipped
	choiceCount
)

// Where each grid starts among a macroblock's values.
const lumaGrid, lumaDCGrid, chromaGrid = 0, gridSize, 2 * gridSize

func (m *macroblock) grid(start int) *coefficients { return (*coefficients)(m.values[start:]) }

// A border holds the results of the blocks along one side of a macroblock, as context for its neighbour.
type border [16]uint8

// The places in a border. Those for coefficients hold 1 if the block has any.
const (
	noContext     = 0 // It stays 0.
	lumaDCContext = 3
	lumaContext   = 4
	chromaContext = 8 // Two for blue, and two for red.
	modeContext   = 12
)

var (
	openingPlan = plan{{start: openingEdge}}

	subblockPlan = func() (p plan) {
		for i := range 16 {
			p.add(subblockEdges, modes, modeContext+i%4, modeContext+i/4, i)
		}
		p.add(chromaEdge, 0, noContext, noContext, 0)
		return p
	}()

	wholePlan, splitPlan = tokenPlan(lumaWhole), tokenPlan(lumaAC)
)

// tokenPlan lists the blocks of a macroblock whose luma is of a kind.
func tokenPlan(kind int) (p plan) {
	if kind == lumaAC {
		p.add(3*lumaDC, 1, lumaDCContext, lumaDCContext, lumaDCGrid)
	}
	for i := range 16 {
		p.add(3*kind, 1, lumaContext+i%4, lumaContext+i/4, lumaGrid+laneOf(i%4, i/4))
	}
	for i := range 8 {
		first, x, y := i/4*2, i%2, i/2%2
		p.add(3*chroma, 1, chromaContext+first+x, chromaContext+first+y, chromaGrid+laneOf(first+x, y))
	}
	return p
}

// readModes reads a macroblock's part of the first partition.
func (m *macroblock) readModes(h *header, above, left *border) {
	h.modes.follow(openingPlan, h.opening, above, left, m.choices[:])
	if mode := uint8(m.choices[lumaMode]); mode == bySubblock {
		h.modes.follow(subblockPlan, modeGraph, above, left, m.choices[:])
	} else {
		all := [4]uint8{mode, mode, mode, mode}
		*(*[4]uint8)(above[modeContext:]), *(*[4]uint8)(left[modeContext:]) = all, all
	}
}

// readTokens reads a macroblock's coefficients, unless it is skipped.
func (m *macroblock) readTokens(r *reader, g graph, above, left *border) {
	p, used := splitPlan, uint32(0)
	if m.choices[lumaMode] == bySubblock {
		p = wholePlan
	}
	if m.choices[isSkipped] == 0 {
		used = r.follow(p, g, above, left, m.values[:])
	} else {
		clear(above[p[0].above:modeContext])
		clear(left[p[0].left:modeContext])
	}
	m.hasLumaDC, m.hasLuma, m.hasChroma = used>>24 != 0, used>>8 != 0, uint8(used) != 0
}

// discard clears the coefficients of a macroblock that is not painted.
func (m *macroblock) discard() {
	if m.hasLuma || m.hasChroma {
		clear(m.values[:])
	}
}
