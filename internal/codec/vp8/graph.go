package vp8

import "slices"

// A graph states a piece of the syntax as forks, at each of which a bit chooses
// between two adjacent edges.
type graph []edge

// An edge changes a number, stores it, and leads to a fork:
//
//	bits 0-15   next: the index of the fork's edges, or 0 to stop
//	bits 16-23  slot: where the number is stored
//	bits 24-31  scale: multiplies the number
//	bits 32-39  addend: is added to it
//	bits 40-47  result: what a walk gives if it stops here
//	bits 48-63  chance: that of the fork
type edge uint64

func (e edge) next() int      { return int(uint16(e)) }
func (e edge) slot() uint8    { return uint8(e >> 16) }
func (e edge) scale() int16   { return int16(int8(e >> 24)) }
func (e edge) addend() int16  { return int16(int8(e >> 32)) }
func (e edge) result() uint8  { return uint8(e >> 40) }
func (e edge) chance() uint64 { return uint64(e >> 48) }

func (e edge) withChance(chance uint64) edge { return e&(1<<48-1) | edge(chance)<<48 }

func (e edge) computing(scale, addend int) edge {
	return e | edge(uint8(scale))<<24 | edge(uint8(addend))<<32
}

// leaf returns an edge that stores a value and stops.
func leaf(value int) edge { return edge(0).computing(0, value) }

// giving returns an edge that stops with a result.
func giving(result int) edge { return edge(result) << 40 }

// fork adds a fork whose edges store to slot, and returns an edge to it.
func (g *graph) fork(chance, slot int, zero, one edge) edge {
	*g = append(*g, zero|edge(slot)<<16, one|edge(slot)<<16)
	return edge(len(*g) - 2).withChance(uint64(chance))
}

// A plan lists walks through a graph, one for each block.
type plan []walk

// A walk starts at the edge start + weight·above + left, by the results in two places of the
// borders, and then puts its own result in both. The kernel relies on this layout.
type walk struct {
	start, weight, above, left uint8
	out                        uint16 // Where its slots start.
	follows                    uint16 // 255 if the walk before it is the one to the left, and else 0.
}

func (p *plan) add(start, weight, above, left, out int) {
	w := walk{start: uint8(start), weight: uint8(weight), above: uint8(above), left: uint8(left), out: uint16(out)}
	if n := len(*p); n > 0 && (*p)[n-1].left == w.left {
		w.follows = 255
	}
	*p = append(*p, w)
}

// The modes of prediction. The first four also serve whole blocks.
const (
	flat = iota
	trueMotion
	vertical
	horizontal
	leftDown
	rightDown
	verticalRight
	verticalLeft
	horizontalDown
	horizontalUp
	modes
	bySubblock = modes // Each 4x4 subblock has a mode of its own.
)

// The ways into the graphs of modes. Subblocks have one for each mode above and mode to the left.
const (
	openingEdge   = 0
	chromaEdge    = 0
	subblockEdges = 1
)

// modeGraph is the syntax of the modes that follow bySubblock.
var modeGraph = func() graph {
	g := make(graph, subblockEdges+modes*modes)
	way := g.chromaTree()
	g[chromaEdge] = way
	for i := range modes * modes {
		fork := func(n int, zero, one edge) edge { return g.fork(int(subblockChances[9*i+n]), 0, zero, one) }
		is := func(mode int) edge { return leaf(mode) | giving(mode) }
		way = fork(0, is(flat), fork(1, is(trueMotion), fork(2, is(vertical), fork(3,
			fork(4, is(horizontal), fork(5, is(rightDown), is(verticalRight))),
			fork(6, is(leftDown), fork(7, is(verticalLeft), fork(8, is(horizontalDown), is(horizontalUp))))))))
		g[subblockEdges+i] = way
	}
	return g
}()

func (g *graph) chromaTree() edge {
	fork := func(chance int, zero, one edge) edge { return g.fork(chance, chromaMode, zero, one) }
	return fork(142, leaf(flat), fork(114, leaf(vertical), fork(183, leaf(horizontal), leaf(trueMotion))))
}

// setOpening makes g the syntax of a macroblock's choices in a frame. It stops early at bySubblock.
func (g *graph) setOpening(h *header) {
	*g = append((*g)[:0], 0)
	then := g.chromaTree()
	is := func(value int) edge { return then.computing(0, value) }
	fork := func(chance int, zero, one edge) edge { return g.fork(chance, lumaMode, zero, one) }
	then = fork(145, leaf(bySubblock), fork(156, fork(163, is(flat), is(vertical)), fork(128, is(horizontal), is(trueMotion))))
	if h.skippable {
		then = g.fork(int(h.skipChance), isSkipped, is(0), is(1))
	}
	if h.mapped {
		fork := func(n int, zero, one edge) edge { return g.fork(int(h.segmentChances[n]), segmentNumber, zero, one) }
		then = fork(0, fork(1, is(0), is(1)), fork(2, is(2), is(3)))
	}
	(*g)[openingEdge] = then
}

// The kinds of block.
const (
	lumaAC = iota // Its first coefficient comes from the lumaDC block.
	lumaDC
	chroma
	lumaWhole
	kinds
)

// In the graph that all frames share, variable+i stands for a frame's own probability i.
const variable = 256

// newTokenGraph returns the syntax of a block's coefficients. Edge 3·kind +
// context is the way in, and the slots suit the type coefficients. The result is 0 for an empty block, and else 1.
func newTokenGraph() graph {
	zigzag := [16]int{0, 1, 4, 8, 5, 2, 3, 6, 9, 12, 13, 10, 7, 11, 14, 15}
	bands := [16]int{0, 1, 2, 3, 6, 4, 5, 6, 6, 6, 6, 6, 6, 6, 6, 7}
	g := make(graph, 3*kinds)
	for kind := range kinds {
		// The edges to the next coefficient, by context. After a zero, the block cannot end.
		following, first := [3]edge{giving(1), giving(1), giving(1)}, 0
		if kind == lumaAC {
			first = 1
		}
		for i := 15; i >= first; i-- {
			slot, afterZero := lanes*zigzag[i], following[0]
			sign := func(then edge) edge { return g.fork(128, slot, then.computing(1, 0), then.computing(-1, 0)) }
			one, large := sign(following[1]).computing(0, 1), sign(following[2])
			from := func(least int, chances ...int) edge {
				e := large
				for _, chance := range slices.Backward(chances) {
					e, least = g.fork(chance, slot, e.computing(2, least), e.computing(2, least+1)), 0
				}
				return e
			}
			ranges := [...]edge{
				from(5, 159), from(7, 165, 145), from(11, 173, 148, 140), from(19, 176, 155, 140, 135),
				from(35, 180, 157, 141, 134, 130), from(67, 254, 254, 243, 230, 196, 177, 153, 140, 133, 130, 129),
			}
			for context := range following {
				fork := func(n int, zero, one edge) edge {
					return g.fork(variable+((kind*8+bands[i])*3+context)*11+n, slot, zero, one)
				}
				token := fork(1, afterZero, fork(2, one, fork(3,
					fork(4, large.computing(0, 2), fork(5, large.computing(0, 3), large.computing(0, 4))),
					fork(6, fork(7, ranges[0], ranges[1]), fork(8, fork(9, ranges[2], ranges[3]), fork(10, ranges[4], ranges[5]))))))
				way := fork(0, giving(min(i-first, 1)), token)
				if g[3*kind+context], following[context] = way, way; context == 0 {
					following[context] = token
				}
			}
		}
	}
	return g
}

// bind sets g to shared, with a frame's chances in place.
func (g graph) bind(shared graph, chances *tokenChances) {
	for i, e := range shared {
		if e.chance() >= variable {
			e = e.withChance(uint64(chances[e.chance()-variable]))
		}
		g[i] = e
	}
}
