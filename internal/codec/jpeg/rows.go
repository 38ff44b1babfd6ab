package jpeg

import (
	"cmp"
	"image"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

const (
	// laneCount is how many readers the Huffman kernels interleave.
	laneCount = 4
	// heldRows is how many rows of MCUs are kept. With more than lanes, a lane need not wait for a slower one.
	heldRows = 7
)

// A rowReader decodes a window's rows of MCUs, each from an entry point and a few at a time. It
// reports no errors, since a scan that has entry points has been proved to decode.
type rowReader struct {
	file    *file
	stream  *stream
	machine machine
	area    image.Rectangle // The MCUs that are read.
	entries []entryPoint    // At the left of each of their rows.

	readers [laneCount]reader
	lanes   [laneCount]rowLane
	live    int // How many lanes are in use.
	nextRow int // The first that no lane has begun.

	blocks   []block // A ring of rows, each in the order of the scan.
	stride   int
	complete [heldRows]bool
}

// A rowLane is what goes with the reader of one row. A row has several runs if it crosses restart markers.
type rowLane struct {
	row        int
	from       int // The first block of the current run.
	next, end  int // The numbers of the MCU after that run, and after the row.
	predictors [maxComponents]int16
}

// reset starts on a window. It returns the memory for the entry points of its rows, which lie in a given column.
func (r *rowReader) reset(f *file, codes *codeSet, s *stream, w *window, column int) []entryPoint {
	r.file, r.stream, r.area = f, s, w.mcus
	r.area.Min.X = column
	r.machine.prepare(&f.scan, codes, w, tableWidth(len(s.source), maxMoveWidth))
	r.live, r.nextRow, r.stride = 0, r.area.Min.Y, r.area.Dx()*f.scan.blocks+overrun
	r.blocks = pixel.Resize(r.blocks, heldRows*r.stride)
	r.entries = pixel.Resize(r.entries, r.area.Dy())
	return r.entries
}

func (r *rowReader) load(out []*block, _ *layout, component int, from image.Point) {
	c := &r.file.components[component]
	row := from.Y / c.sampling.Y
	for row >= r.nextRow || !r.complete[row%heldRows] {
		// The row above stays, since interpolation at the top of a crop may not have read it yet.
		for r.live < laneCount && r.nextRow < min(row-1+heldRows, r.area.Max.Y) {
			r.beginRow()
		}
		r.advance()
	}
	blocks, left := r.blocks, row%heldRows*r.stride-r.area.Min.X*r.file.scan.blocks
	for i, at := range c.places(from, len(out), r.file.scan.blocks) {
		out[i] = &blocks[left+at]
	}
}

// beginRow gives the next row to a free lane.
func (r *rowReader) beginRow() {
	row, l := r.nextRow, &r.lanes[r.live]
	entry, first := &r.entries[row-r.area.Min.Y], row*r.file.mcus.X+r.area.Min.X
	*l = rowLane{row, row % heldRows * r.stride, first, first + r.area.Dx(), entry.predictors}
	clear(r.blocks[l.from:][:r.stride])
	r.readers[r.live], r.complete[row%heldRows] = r.beginRun(l, entry.at), false
	r.live, r.nextRow = r.live+1, row+1
}

// advance runs the lanes until one of them needs attention, and frees those whose rows are complete.
func (r *rowReader) advance() {
	// An unused reader copies the first: it writes the same values, and never stops earlier.
	for i := r.live; i < laneCount; i++ {
		r.readers[i] = r.readers[0]
	}
	if !readVector(&r.machine, &r.readers, r.stream.data, r.blocks) {
		r.machine.read(&r.readers[0], r.stream.data, r.blocks)
	}
	for i := r.live - 1; i >= 0; i-- {
		if !r.resume(&r.readers[i], &r.lanes[i]) {
			r.live--
			r.complete[r.lanes[i].row%heldRows] = true
			r.readers[i], r.lanes[i] = r.readers[r.live], r.lanes[r.live]
		}
	}
}

// beginRun returns the reader of a lane's MCUs up to the next restart marker or the end of the row.
func (r *rowReader) beginRun(l *rowLane, at uint32) reader {
	interval := cmp.Or(r.file.restartInterval, l.end)
	n := min(l.end-l.next, interval-l.next%interval)
	l.next += n
	return reader{at: at, block: l.from, limit: l.from + n*r.file.scan.blocks}
}

// resume readies a reader to go on, and reports whether its row has more to read.
func (r *rowReader) resume(rd *reader, l *rowLane) bool {
	data := r.stream.data
	if rd.block < rd.limit && (!rd.within(data) || rd.state%modesPerBlock >= stuck && !r.machine.unstick(rd, data, r.blocks)) {
		return false
	}
	if rd.block < rd.limit {
		return true
	}
	r.addUpDC(r.blocks[l.from:rd.limit], &l.predictors)
	if l.next == l.end {
		return false
	}
	at, err := r.stream.start(l.next / r.file.restartInterval)
	l.from, l.predictors = rd.limit, [maxComponents]int16{}
	clear(r.blocks[l.from:][:overrun])
	*rd = r.beginRun(l, at)
	return err == nil
}

// addUpDC turns the DC differences of whole MCUs into coefficients.
func (r *rowReader) addUpDC(blocks []block, predictors *[maxComponents]int16) {
	sc := &r.file.scan
	for _, m := range sc.members[:sc.count] {
		dc := predictors[m.component]
		for first := m.first; first < len(blocks); first += sc.blocks {
			for i := range m.blocks {
				dc += blocks[first+i][0]
				blocks[first+i][0] = dc
			}
		}
	}
}
