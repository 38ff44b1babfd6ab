package jpeg

import (
	"cmp"
	"image"
)

// A blockReader decodes chosen blocks of an indexed scan.
type blockReader struct {
	data     []byte
	starts   []uint32
	blocks   int // In an MCU.
	mcusWide int
	interval int // MCUs between restarts.
	tracks   [maxComponents]track
	chosen   [batch]head
	tables   [2][4]valueTable // One for each code of a codeSet.
}

// A track follows one component. Each DC coefficient is coded as a difference
// from the one before, so those of all blocks are read, in order.
type track struct {
	dc, ac           *code
	dcTable, acTable *valueTable
	sampling         image.Point
	first            int // The place of its first block in an MCU.
	nextRow          int // Of MCUs.
	predictor        int16
	heads            []head // Of the MCU row before nextRow, in the order of the scan.
}

// A head is a block whose DC coefficient has been read.
type head struct {
	at uint32 // Where its AC coefficients start.
	dc int16
}

func (r *blockReader) reset(f *file, codes *codeSet, s *stream, starts []uint32) {
	r.data, r.starts, r.blocks = s.data, starts, 0
	r.mcusWide, r.interval = f.mcus.X, cmp.Or(f.restartInterval, f.mcus.X*f.mcus.Y)
	for _, m := range f.scan.members[:f.scan.count] {
		t := &r.tracks[m.component]
		*t = track{
			dc: &codes[classDC][m.dc], ac: &codes[classAC][m.ac],
			dcTable: &r.tables[classDC][m.dc], acTable: &r.tables[classAC][m.ac],
			sampling: f.components[m.component].sampling, first: r.blocks,
			heads: resized(t.heads, f.mcus.X*m.blocks),
		}
		r.blocks += m.blocks
	}
}

func (r *blockReader) load(out []pair, l *layout, component int, from image.Point, n int) {
	t := &r.tracks[component]
	for t.nextRow <= from.Y/t.sampling.Y {
		r.readHeads(t)
	}
	heads := r.chosen[:n]
	t.choose(heads, from)
	if !readBlocksVector(out, l, heads, t, r.data) {
		readBlocks(out, l, heads, t.ac, r.data)
	}
}

// readHeads reads a track's next row of MCUs.
func (r *blockReader) readHeads(t *track) {
	blocks := t.sampling.X * t.sampling.Y
	first := t.nextRow * r.mcusWide
	for x := 0; x < r.mcusWide; {
		sinceRestart := (first + x) % r.interval
		if sinceRestart == 0 {
			t.predictor = 0
		}
		n := min(r.mcusWide-x, r.interval-sinceRestart)
		heads, starts := t.heads[x*blocks:][:n*blocks], r.starts[(first+x)*r.blocks+t.first:]
		if !readDCVector(heads, starts, blocks, r.blocks, t, r.data) {
			readDC(heads, starts, blocks, r.blocks, t, r.data)
		}
		x += n
	}
	t.nextRow++
}

// readDC fills heads from the first run of every stride starts.
func readDC(heads []head, starts []uint32, run, stride int, t *track, data []byte) {
	for i := 0; len(heads) > 0; i, heads = i+stride, heads[run:] {
		for j, at := range starts[i : i+run] {
			bits := peek(data, at)
			w := t.dc.decode(bits)
			t.predictor += w.value(bits)
			heads[j] = head{at + w.bits(), t.predictor}
		}
	}
}

// choose copies the heads of a run of blocks, from left to right.
func (t *track) choose(out []head, from image.Point) {
	across, down := t.sampling.X, t.sampling.Y
	if down == 1 {
		copy(out, t.heads[from.X:])
		return
	}
	row, x := (from.X/across*down+from.Y%down)*across, from.X%across
	for i := range out {
		out[i] = t.heads[row+x]
		if x++; x == across {
			row, x = row+across*down, 0
		}
	}
}

// readBlocks decodes the coefficients that a layout has a place for.
func readBlocks(out []pair, l *layout, heads []head, c *code, data []byte) {
	for i, h := range heads {
		block := blockOf(out, i)
		block[0] = h.dc
		for k, at := uint32(0), h.at; k < l.last; {
			bits := peek(data, at)
			w := c.decode(bits)
			k, at = k+w.advance(), at+w.bits()
			block[l.places[k]] = w.value(bits)
		}
	}
}
