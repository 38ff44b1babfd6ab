package jpeg

import (
	"cmp"
	"image"
	"math/bits"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// maxScans bounds the time that a small file can take. Real ones have about ten.
const maxScans = 500

// A store gathers the coefficients of an image that comes in several scans.
type store struct {
	grids  [maxComponents]grid
	blocks [batch]block
}

// A grid holds a component's blocks. Reading a scan depends on which
// coefficients are nonzero, so that is kept for all blocks down to the window's
// last row. Their values are kept only inside the window.
type grid struct {
	wide    int      // Blocks in a row of nonzero.
	nonzero []uint64 // Bit k stands for the k'th coefficient in zigzag order.
	kept    image.Rectangle
	values  [][64]int16 // In zigzag order. Arbitrary where nonzero has no bit.

	lowestBit [64]int8 // The last that a scan has given of each coefficient, or unsent.
}

const unsent = -1

// readScans reads the current scan and all that follow.
func (st *store) readScans(f *file, codes *codeSet, s *stream, w *window) error {
	for i, c := range f.components[:f.count] {
		st.grids[i].reset(times(image.Pt(f.mcus.X, w.mcus.Max.Y), c.sampling), w.parts[i].blocks)
	}
	for range maxScans {
		if err := cmp.Or(f.beginScan(codes), st.noteProgress(&f.scan)); err != nil {
			return err
		}
		s.reset(f.data[f.at:])
		f.at += s.finish()
		if err := st.readScan(f, codes, s, w.mcus.Max.Y); err != nil {
			return err
		}
		if more, err := f.nextScan(); !more {
			return cmp.Or(err, st.checkComplete(f.count))
		}
	}
	return unsupported("it has more than 500 scans")
}

// noteProgress checks that a scan goes on from where the earlier ones stopped.
func (st *store) noteProgress(sc *scan) error {
	expected := int8(cmp.Or(sc.high, unsent))
	for _, m := range sc.members[:sc.count] {
		lowest := &st.grids[m.component].lowestBit
		for k := sc.first; k <= sc.last; k++ {
			if lowest[k] != expected || k > 0 && lowest[0] == unsent {
				return malformed("the scans are out of order")
			}
			lowest[k] = int8(sc.low)
		}
	}
	return nil
}

// checkComplete finds a file that was cut between two scans and given an end marker.
func (st *store) checkComplete(components int) error {
	for i := range components {
		if st.grids[i].lowestBit != [64]int8{} {
			return errCutShort
		}
	}
	return nil
}

func (st *store) load(out []*block, l *layout, component int, from image.Point) {
	g := &st.grids[component]
	values, _ := g.valuesFrom(from.X, from.Y)
	arrange(st.blocks[:], l, values, g.nonzero[from.Y*g.wide+from.X:][:len(out)])
	for i := range out {
		out[i] = &st.blocks[i]
	}
}

// arrange moves the coefficients of blocks from zigzag order to their places.
func arrange(out []block, l *layout, values [][64]int16, nonzero []uint64) {
	if arrangeVector(out, l, values, nonzero) {
		return
	}
	used := ^uint64(0) >> (63 - l.last)
	clear(out[:len(nonzero)])
	for i := range nonzero {
		b, values := &out[i], &values[i]
		for rest := nonzero[i]&used | 1; rest != 0; rest &= rest - 1 {
			k := bits.TrailingZeros64(rest) & 63
			b[l.places[k]%64] = values[k]
		}
	}
}

func (g *grid) reset(size image.Point, kept image.Rectangle) {
	g.wide, g.kept = size.X, kept
	g.nonzero = pixel.Resize(g.nonzero, size.X*size.Y)
	g.values = pixel.Resize(g.values, kept.Dx()*kept.Dy())
	clear(g.nonzero)
	pixel.Fill(g.lowestBit[:], unsent)
}

// valuesFrom returns the coefficients from a block on, or nil if they are not kept. That holds for n blocks of its row.
func (g *grid) valuesFrom(x, y int) (values [][64]int16, n int) {
	switch k := &g.kept; {
	case y < k.Min.Y || y >= k.Max.Y || x >= k.Max.X:
		return nil, g.wide - x
	case x < k.Min.X:
		return nil, k.Min.X - x
	default:
		return g.values[(y-k.Min.Y)*(k.Max.X-k.Min.X)+x-k.Min.X:], k.Max.X - x
	}
}
