package jpeg

import (
	"cmp"
	"math/bits"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// An index records where each block of a sequential scan starts. Building it also proves that the blocks decode.
type index struct {
	starts  []uint32 // In the order of the scan.
	heads   []head   // Of those blocks, once readDC has run.
	skipper skipper
	scouts  scouts
}

// A head is a block whose DC coefficient has been read.
type head struct {
	at uint32 // Where its AC coefficients start.
	dc int16
}

// build indexes the first mcus of the current scan.
func (x *index) build(f *file, codes *codeSet, s *stream, mcus int) error {
	x.skipper.prepare(&f.scan, codes, tableWidth(len(s.source), maxSkipWidth))
	x.starts = pixel.Resize(x.starts, mcus*f.scan.blocks)[:0]
	x.scouts.reset(mcus*f.scan.blocks, f.mcus.X*f.mcus.Y*f.scan.blocks)
	length := cmp.Or(f.restartInterval, mcus)
	for interval := range ceilDiv(mcus, length) {
		if err := x.extend(s, interval, min((interval+1)*length, mcus)*f.scan.blocks); err != nil {
			return err
		}
	}
	return nil
}

// extend indexes a restart interval until the index holds goal blocks.
func (x *index) extend(s *stream, interval, goal int) error {
	at, err := s.start(interval)
	for err == nil && len(x.starts) < goal {
		from, ok := at, true
		if x.starts, at = x.scouts.follow(x.starts, &x.skipper, s, at, goal); at == from {
			s.reach(at)
			x.starts, at, ok = x.skipper.passMCU(x.starts, s.data, at)
		}
		err = s.check(interval, at, !ok)
	}
	return err
}

// readDC reads the DC coefficients of all indexed blocks. Each is coded as a difference from the one before.
func (x *index) readDC(f *file, codes *codeSet, data []byte) {
	sc := &f.scan
	x.heads = pixel.Resize(x.heads, len(x.starts))
	interval := cmp.Or(f.restartInterval*sc.blocks, len(x.starts))
	for from := 0; from < len(x.starts); from += interval {
		to := min(from+interval, len(x.starts))
		for _, m := range sc.members[:sc.count] {
			readDifferences(x.heads[from+m.first:to], x.starts[from+m.first:to], m.blocks, sc.blocks, &codes[classDC][m.dc], data)
		}
	}
}

// readDifferences sets the first run of every stride coefficients.
func readDifferences(out []head, starts []uint32, run, stride int, c *code, data []byte) {
	var dc int16
	moves, out := c.quickMoves(), out[:len(starts)]
	for i, left := 0, run; i < len(starts); i++ {
		bits := peek(data, starts[i])
		mv := moves[bits>>(64-quickBits)]
		if mv.bits() == 0 {
			mv = c.moveAt(bits)
		}
		dc += int16(mv.values(bits))
		out[i] = head{starts[i] + mv.bits(), dc}
		if left--; left == 0 {
			i, left = i+stride-run, run
		}
	}
}

// point sets p to the entry point of an MCU.
func (x *index) point(p *entryPoint, f *file, column, row int) {
	sc, mcu := &f.scan, row*f.mcus.X+column
	*p = entryPoint{at: x.starts[mcu*sc.blocks]}
	if mcu == 0 || f.restartInterval > 0 && mcu%f.restartInterval == 0 {
		return
	}
	for i := range sc.count {
		m := &sc.members[i]
		p.predictors[m.component] = x.heads[(mcu-1)*sc.blocks+m.first+m.blocks-1].dc
	}
}

// tableWidth returns how many bits should index a table that serves so many bytes of data.
func tableWidth(size int, limit uint32) uint32 {
	return uint32(min(max(bits.Len(uint(size))-5, 8), int(limit)))
}
