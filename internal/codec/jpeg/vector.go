//go:build (amd64 || arm64) && !noasm

package jpeg

import "github.com/tfshard/tfshard/internal/kernel/cpu"

// Each function whose name ends in Vector runs the kernel for the plain function of that name, or reports that
// it cannot. It checks the bounds that the kernel relies on. The kernels come from internal/gen.

// skipLanesAsm steps every lane and marks where blocks start, until one reaches
// its limit or a word that the tables do not hold. It returns that lane.
//
//go:noescape
func skipLanesAsm(s *skipper, lanes *[laneCount]lane, data *byte, marks *uint32) int

// readVector advances all readers, until one of them would stop [machine.read].
func readVector(m *machine, readers *[laneCount]reader, data []byte, blocks []block) bool {
	farthest := 0
	for _, r := range readers {
		farthest = max(farthest, int(r.at/8))
		_ = blocks[r.block : r.limit+overrun]
	}
	peeks := (len(data) - 16 - farthest) / 8
	if !cpu.Has(cpu.JPEG) || peeks < 1 {
		return false
	}
	readAsm(m, readers, &data[0], &blocks[0], peeks)
	return true
}

//go:noescape
func readAsm(m *machine, readers *[laneCount]reader, data *byte, blocks *block, peeks int)

// readFirstVector pads heads, and so out, to whole groups. Their capacity must allow that.
func readFirstVector(out []spacedBlock, l *layout, heads []head, t *valueTable, c *code, data []byte) bool {
	if !cpu.Has(cpu.JPEG) || l.last == 0 {
		return false
	}
	t.prepare(c, tableWidth(len(data), maxMoveWidth))
	t.setLayout(l)
	for len(heads)%laneCount != 0 {
		heads = append(heads, heads[len(heads)-1])
	}
	readFirstAsm(&out[:len(heads)][0], heads, t, &data[0], int(l.last))
	return true
}

// readFirstAsm decodes four indexed blocks at a time. A lane that finishes
// early runs on into the next blocks' bits, and discards what it makes of them.
//
//go:noescape
func readFirstAsm(out *spacedBlock, heads []head, t *valueTable, data *byte, last int)

// unstuffVector copies src without its stuffed zeros, and stops at a marker or near the end.
func unstuffVector(dst, src []byte) (read, written int) {
	if !cpu.Has(cpu.JPEG) {
		return 0, 0
	}
	return unstuffAsm(&dst[:len(src)+1][0], src)
}

//go:noescape
func unstuffAsm(dst *byte, src []byte) (read, written int)

// refineVector is [scanReader.refineAC] for a run of blocks, whose values are not kept if there are none. It
// returns how many it has read: it stops at the end of the interval, and before a block that is unusual.
func refineVector(r *scanReader, c *code, values [][64]int16, nonzero []uint64) int {
	if !cpu.Has(cpu.JPEG) || !cpu.Wide {
		return 0
	}
	first, step := &r.scratch, 0
	if values != nil {
		first, step = &values[:len(nonzero)][0], blockBytes
	}
	return refineWideAsm(r, &c.quick, &r.data[0], &nonzero[0], first, len(nonzero), step, r.band(), 1<<r.low)
}

func arrangeVector(out []block, l *layout, values [][64]int16, nonzero []uint64) bool {
	if !cpu.Has(cpu.JPEG) || !cpu.Wide {
		return false
	}
	arrangeWideAsm(&out[:len(nonzero)][0], &values[:len(nonzero)][0], nonzero, &l.sources)
	return true
}

func inverseDCTVector(out []byte, stride int, blocks []*block, steps *block, side int) bool {
	if !cpu.Has(cpu.JPEG) || side == 1 {
		return false
	}
	switch first := &out[:(side-1)*stride+side*len(blocks)][0]; {
	case side == 8 && cpu.Wide:
		inverse8x8WideAsm(first, stride, blocks, steps)
	case side == 8:
		inverse8x8Asm(first, stride, blocks, steps)
	case side == 4:
		inverse4x4Asm(first, stride, blocks, steps)
	default:
		inverse2x2Asm(first, stride, blocks, steps)
	}
	return true
}

//go:noescape
func inverse8x8Asm(out *byte, stride int, blocks []*block, steps *block)

//go:noescape
func inverse4x4Asm(out *byte, stride int, blocks []*block, steps *block)

//go:noescape
func inverse2x2Asm(out *byte, stride int, blocks []*block, steps *block)

func blendRowsVector(out, near, far []byte, rounding int) bool {
	n := len(out)
	if !cpu.Has(cpu.JPEG) || n < vectorBytes {
		return false
	}
	blendRowsAsm(&out[0], &near[:n][0], &far[:n][0], n, rounding)
	return true
}

//go:noescape
func blendRowsAsm(out, near, far *byte, n, rounding int)

func blendAndDoubleVector(out, near, far []byte, leftRounding, rightRounding int) bool {
	n := len(out) / 2
	if !cpu.Has(cpu.JPEG) || n < vectorBytes {
		return false
	}
	blendAndDoubleAsm(&out[0], &near[:n+2][0], &far[:n+2][0], n, leftRounding, rightRounding)
	return true
}

//go:noescape
func blendAndDoubleAsm(out, near, far *byte, n, leftRounding, rightRounding int)

func interleaveVector(out, r, g, b []byte) bool {
	n := len(r)
	if !cpu.Has(cpu.JPEG) || n < vectorBytes {
		return false
	}
	interleaveAsm(&out[:3*n][0], &r[0], &g[:n][0], &b[:n][0], n)
	return true
}

//go:noescape
func interleaveAsm(out, a, b, c *byte, n int)

func convertYCCVector(out, luma, blue, red []byte) bool {
	n := len(luma)
	if !cpu.Has(cpu.JPEG) || n < vectorBytes {
		return false
	}
	if out, blue, red = out[:3*n], blue[:n], red[:n]; cpu.Wide && n >= 2*vectorBytes {
		convertYCCWideAsm(&out[0], &luma[0], &blue[0], &red[0], n)
	} else {
		convertYCCAsm(&out[0], &luma[0], &blue[0], &red[0], n)
	}
	return true
}

//go:noescape
func convertYCCAsm(out, a, b, c *byte, n int)
