package vp8

import (
	"strings"

	"github.com/tfshard/tfshard/internal/kernel/cpu"
)

func clampByte[T int16 | int32](v T) uint8 { return uint8(min(max(v, 0), 255)) }

// A blend predicts a pixel from the one above its block and the one to the
// left. Those two fields are masks that let each count.
type blend struct{ above, left, bias int16 }

// blendOf returns the blend for a mode. The block is at (x, y) in units of its side.
func (p *planes) blendOf(mode int16, at, side, x, y int) blend {
	switch mode {
	case trueMotion:
		return blend{255, 255, -int16(p.samples[at-p.stride-1])}
	case vertical:
		return blend{above: 255}
	case horizontal:
		return blend{left: 255}
	}
	sum, count := 0, 0
	for i := 0; i < side && y > 0; i++ {
		sum, count = sum+int(p.samples[at-p.stride+i]), count+1
	}
	for i := 0; i < side && x > 0; i++ {
		sum, count = sum+int(p.samples[at+i*p.stride-1]), count+1
	}
	if count == 0 {
		return blend{bias: 128}
	}
	return blend{bias: int16((sum + count/2) / count)}
}

// paintBlock predicts a block of 8 or 16 pixels a side, and adds the columns of r from first on.
func (p *planes) paintBlock(at, side int, b blend, r *residual, first int) {
	above := p.samples[at-p.stride:][:side]
	for x := 0; x < side && cpu.Has(cpu.WebP); x += 8 {
		paintStripAVX2(&p.samples[at+x], &p.samples[at-1], p.stride, side, &r[0][first+x], b.above, b.left, b.bias)
	}
	for y := 0; y < side && !cpu.Has(cpu.WebP); y, at = y+1, at+p.stride {
		row, changes, base := p.samples[at:][:side], r[y][first:][:side], int16(p.samples[at-1])&b.left+b.bias
		for x, v := range above {
			row[x] = clampByte(int16(clampByte(base+int16(v)&b.above)) + changes[x])
		}
	}
}

// The places in a subblock's rim, which runs up its left side and along its top.
const (
	rimMean   = 0 // Of the four pixels to the left and the four above.
	rimFirst  = 3
	rimCorner = 7
	rimLast   = 15
)

// A recipe predicts each pixel of a subblock from three places in its rim. The
// weights are in quarters, and the fourth is zero.
type recipe struct {
	early, late [16][2]uint8
	weights     [4]int8
}

// recipes spells each mode row by row. Letters name the rim's pixels from its
// start: a small one is smoothed with both neighbours, and a capital is
// averaged with the next. A dot is the first pixel as it is.
var recipes = func() (recipes [modes]recipe) {
	for mode, spelling := range [modes]string{
		vertical: "fghi fghi fghi fghi", horizontal: "dddd cccc bbbb aaaa",
		leftDown: "ghij hijk ijkl jklm", rightDown: "efgh defg cdef bcde",
		verticalRight: "EFGH efgh dEFG cefg", verticalLeft: "FGHI ghij GHIk hijl",
		horizontalDown: "Defg CdDe BcCd AbBc", horizontalUp: "CcBb BbAa Aa.. ....",
	} {
		r, letters := &recipes[mode], strings.ReplaceAll(spelling, " ", "")
		r.weights = [4]int8{1, 2, 1}
		for i := range uint8(16) {
			var a, b, c uint8
			switch {
			case mode == flat:
				a, b, c = rimMean, rimMean, rimMean
			case mode == trueMotion:
				a, b, c, r.weights = rimCorner-1-i/4, rimCorner+1+i%4, rimCorner, [4]int8{4, 4, -4}
			case letters[i] == '.':
				a, b, c = rimFirst, rimFirst, rimFirst
			case letters[i] < 'a':
				a = rimFirst + letters[i] - 'A'
				b, c = a+1, a
			default:
				b = rimFirst + letters[i] - 'a'
				a, c = max(b-1, rimFirst), min(b+1, rimLast)
			}
			r.early[i], r.late[i] = [2]uint8{a, b}, [2]uint8{c}
		}
	}
	return recipes
}()

// paintSubblocks predicts the luma of a macroblock 4x4 pixels at a time, and adds r.
func (p *planes) paintSubblocks(at int, subblockModes *[16]int16, r *residual) {
	if cpu.Has(cpu.WebP) {
		paintSubblocksAVX2(&p.samples[at], p.stride, &subblockModes[0], &recipes[0].early[0][0], &r[0][0])
		return
	}
	for i, mode := range subblockModes {
		x, y := i%4*4, i/4*4
		start := at + y*p.stride + x
		var rim [16]uint8
		*(*[9]uint8)(rim[rimCorner:]) = [9]uint8(p.samples[start-p.stride-1:])
		if x == 12 { // The pixels to the right are yet to come, so those above the macroblock stand in.
			*(*[4]uint8)(rim[12:]) = [4]uint8(p.samples[at-p.stride+16:])
		}
		sum := 4
		for k := range 4 {
			rim[rimCorner-1-k] = p.samples[start+k*p.stride-1]
			sum += int(rim[rimCorner-1-k]) + int(rim[rimCorner+1+k])
		}
		rim[rimMean] = uint8(sum >> 3)
		recipe := &recipes[mode]
		a, b, c := int16(recipe.weights[0]), int16(recipe.weights[1]), int16(recipe.weights[2])
		for k := range 4 {
			row, changes := (*[4]uint8)(p.samples[start+k*p.stride:]), (*[4]int16)(r[y+k][x:])
			for j := range row {
				early, late := &recipe.early[4*k+j], &recipe.late[4*k+j]
				predicted := (a*int16(rim[early[0]&15]) + b*int16(rim[early[1]&15]) + c*int16(rim[late[0]&15]) + 2) >> 2
				row[j] = clampByte(int16(clampByte(predicted)) + changes[j])
			}
		}
	}
}
