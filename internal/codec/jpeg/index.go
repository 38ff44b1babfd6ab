package jpeg

import (
	"cmp"
	"math/bits"
)

// An index records where each block of a sequential scan starts. Building it also proves that the blocks decode.
type index struct {
	starts  []uint32 // In the order of the scan.
	skipper skipper
	scouts  scouts
}

// build indexes the first mcus of the current scan.
func (x *index) build(f *file, codes *codeSet, s *stream, mcus int) error {
	x.skipper.prepare(&f.scan, codes, tableWidth(len(s.source), maxSkipWidth))
	x.starts = resized(x.starts, mcus*x.skipper.blocks)[:0]
	x.scouts.reset(mcus*x.skipper.blocks, f.mcus.X*f.mcus.Y*x.skipper.blocks)
	length := cmp.Or(f.restartInterval, mcus)
	for interval := range ceilDiv(mcus, length) {
		if err := x.extend(s, interval, min((interval+1)*length, mcus)*x.skipper.blocks); err != nil {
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

// tableWidth returns how many bits should index a table that serves so many bytes of data.
func tableWidth(size int, limit uint32) uint32 {
	return uint32(min(max(bits.Len(uint(size))-5, 8), int(limit)))
}
