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
//	bits 48-63  chance: that of the fork
type edge uint64

func (e edge) next() int      { return int(uint16(e)) }
func (e edge) slot() uint8    { return uint8(e >> 16) }
func (e edge) scale() int16   { return int16(int8(e >> 24)) }
func (e edge) addend() int16  { return int16(int8(e >> 32)) }
func (e edge) chance() uint64 { return uint64(e >> 48) }

func (e edge) withChance(chance uint64) edge { return e&(1<<48-1) | edge(chance)<<48 }

func (e edge) computing(scale, addend int) edge {
	return e | edge(uint8(scale))<<24 | edge(uint8(addend))<<32
}

func leaf(value int) edge { return edge(0).computing(0, value) }

// fork adds a fork whose edges store to slot, and returns an edge to it.
func (g *graph) fork(chance, slot int, zero, one edge) edge {
	*g = append(*g, zero|edge(slot)<<16, one|edge(slot)<<16)
	return edge(len(*g) - 2).withChance(uint64(chance))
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

var (
	modeGraph = make(graph, 2)

	bitTree    = modeFork(0, leaf(0), leaf(1))
	lumaTree   = modeFork(145, leaf(bySubblock), modeFork(156, modeFork(163, leaf(flat), leaf(vertical)), modeFork(128, leaf(horizontal), leaf(trueMotion))))
	chromaTree = modeFork(142, leaf(flat), modeFork(114, leaf(vertical), modeFork(183, leaf(horizontal), leaf(trueMotion))))

	// subblockTrees has a tree for each mode above and mode to the left.
	subblockTrees = func() (trees [modes * modes]edge) {
		for i := range trees {
			fork := func(n int, zero, one edge) edge { return modeFork(int(subblockChances[9*i+n]), zero, one) }
			trees[i] = fork(0, leaf(flat), fork(1, leaf(trueMotion), fork(2, leaf(vertical), fork(3,
				fork(4, leaf(horizontal), fork(5, leaf(rightDown), leaf(verticalRight))),
				fork(6, leaf(leftDown), fork(7, leaf(verticalLeft), fork(8, leaf(horizontalDown), leaf(horizontalUp))))))))
		}
		return trees
	}()
)

func modeFork(chance int, zero, one edge) edge { return modeGraph.fork(chance, 0, zero, one) }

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
// context is the way in, and the slots suit the type coefficients.
func newTokenGraph() graph {
	zigzag := [16]int{0, 1, 4, 8, 5, 2, 3, 6, 9, 12, 13, 10, 7, 11, 14, 15}
	bands := [16]int{0, 1, 2, 3, 6, 4, 5, 6, 6, 6, 6, 6, 6, 6, 6, 7}
	g := make(graph, 3*kinds)
	for kind := range kinds {
		// The edges to the next coefficient, by context. After a zero, the block cannot end.
		var following [3]edge
		for i := 15; i > 0 || i == 0 && kind != lumaAC; i-- {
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
				g[3*kind+context] = fork(0, 0, token)
				if following[context] = g[3*kind+context]; context == 0 {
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
