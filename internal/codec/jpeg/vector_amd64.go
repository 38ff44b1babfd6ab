//go:build !noasm

package jpeg

import "github.com/tfshard/tfshard/internal/kernel/cpu"

// Each function whose name ends in Vector runs the kernel for the plain function of that name, or reports that
// it cannot. It checks the bounds that the kernel relies on. internal/gen/jpeg generates the kernels.

// skipLanesAVX2 steps every lane and marks where blocks start, until one reaches
// its limit or a word that the tables do not hold. It returns that lane.
//
//go:noescape
func skipLanesAVX2(s *skipper, lanes *[laneCount]lane, data *byte, marks *uint32) int

func readDCVector(heads []head, starts []uint32, run, stride int, t *track, data []byte) bool {
	if !cpu.AVX2 {
		return false
	}
	t.dcTable.prepare(t.dc, dcWidth)
	starts = starts[:(len(heads)/run-1)*stride+run]
	t.predictor = readDCAVX2(heads, &starts[0], run, stride-run, t.dcTable, &data[0], t.predictor)
	return true
}

//go:noescape
func readDCAVX2(heads []head, starts *uint32, run, gap int, t *valueTable, data *byte, dc int16) int16

// readBlocksVector pads heads, and so out, to whole groups. Their capacity must allow that.
func readBlocksVector(out []pair, l *layout, heads []head, t *track, data []byte) bool {
	if !cpu.AVX2 || l.last == 0 {
		return false
	}
	t.acTable.prepare(t.ac, tableWidth(len(data), maxACWidth))
	t.acTable.setLayout(l)
	for len(heads)%laneCount != 0 {
		heads = append(heads, heads[len(heads)-1])
	}
	readBlocksAVX2(&out[:len(heads)/2][0], heads, t.acTable, &data[0], int(l.last))
	return true
}

// readBlocksAVX2 decodes four indexed blocks at a time. A lane that finishes
// early runs on into the next blocks' bits, and discards what it makes of them.
//
//go:noescape
func readBlocksAVX2(out *pair, heads []head, t *valueTable, data *byte, last int)

func inverseDCTVector(out []byte, stride int, pairs []pair, steps *[1]pair, side int) bool {
	if !cpu.AVX2 || side == 1 {
		return false
	}
	switch first := &out[:(side-1)*stride+2*side*len(pairs)][0]; side {
	case 8:
		inverse8x8AVX2(first, stride, pairs, &steps[0])
	case 4:
		inverse4x4AVX2(first, stride, pairs, &steps[0])
	default:
		inverse2x2AVX2(first, stride, pairs, &steps[0])
	}
	return true
}

//go:noescape
func inverse8x8AVX2(out *byte, stride int, pairs []pair, steps *pair)

//go:noescape
func inverse4x4AVX2(out *byte, stride int, pairs []pair, steps *pair)

//go:noescape
func inverse2x2AVX2(out *byte, stride int, pairs []pair, steps *pair)

func blendRowsVector(out, near, far []byte, rounding int) bool {
	n := len(out)
	if !cpu.AVX2 || n < vectorBytes {
		return false
	}
	blendRowsAVX2(&out[0], &near[:n][0], &far[:n][0], n, rounding)
	return true
}

//go:noescape
func blendRowsAVX2(out, near, far *byte, n, rounding int)

func blendAndDoubleVector(out, near, far []byte, leftRounding, rightRounding int) bool {
	n := len(out) / 2
	if !cpu.AVX2 || n < vectorBytes {
		return false
	}
	blendAndDoubleAVX2(&out[0], &near[:n+2][0], &far[:n+2][0], n, leftRounding, rightRounding)
	return true
}

//go:noescape
func blendAndDoubleAVX2(out, near, far *byte, n, leftRounding, rightRounding int)

func interleaveVector(out, r, g, b []byte) bool {
	n := len(r)
	if !cpu.AVX2 || n < vectorBytes {
		return false
	}
	interleaveAVX2(&out[:3*n][0], &r[0], &g[:n][0], &b[:n][0], n)
	return true
}

//go:noescape
func interleaveAVX2(out, a, b, c *byte, n int)

func convertYCCVector(out, luma, blue, red []byte) bool {
	n := len(luma)
	if !cpu.AVX2 || n < vectorBytes {
		return false
	}
	convertYCCAVX2(&out[:3*n][0], &luma[0], &blue[:n][0], &red[:n][0], n)
	return true
}

//go:noescape
func convertYCCAVX2(out, a, b, c *byte, n int)
