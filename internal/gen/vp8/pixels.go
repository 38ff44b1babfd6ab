package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/reg"     //nolint:revive // Reads as assembly.

	"github.com/tfshard/tfshard/internal/gen/vector"
)

var constants = map[int]Mem{}

// words returns a constant with the same value in each 16 bits.
func words(value int) Mem {
	if _, ok := constants[value]; !ok {
		constants[value] = vector.Repeat[int16](fmt.Sprintf("words%04x", uint16(value)), value)
	}
	return constants[value]
}

func add(a VecVirtual, b Op) VecVirtual { return apply(VPADDW, b, a) }
func sub(a VecVirtual, b Op) VecVirtual { return apply(VPSUBW, b, a) }

// four holds four vectors that are worked on together.
type four [4]VecVirtual

// zip interleaves four vectors in two rounds, by the instructions for an element and for a pair.
func (v four) zip(low, high, pairLow, pairHigh any) four {
	a, b := apply(low, v[1], v[0]), apply(low, v[3], v[2])
	c, d := apply(high, v[1], v[0]), apply(high, v[3], v[2])
	return four{apply(pairLow, b, a), apply(pairHigh, b, a), apply(pairLow, d, c), apply(pairHigh, d, c)}
}

func (v four) cosines() four {
	cosine := func(v VecVirtual) VecVirtual { return add(v, apply(VPMULHW, words(20091), v)) }
	sine := func(v VecVirtual) VecVirtual { return add(v, apply(VPMULHW, words(35468-1<<16), v)) }
	sum, difference := add(v[0], v[2]), sub(v[0], v[2])
	outer, inner := add(cosine(v[1]), sine(v[3])), sub(sine(v[1]), cosine(v[3]))
	return four{add(sum, outer), add(difference, inner), sub(difference, inner), sub(sum, outer)}
}

func invert() {
	vector.Function("invertAVX2", "func(dst, coefficients *int16, dc, ac int16)")
	dst, c, zero := word("dst"), word("coefficients"), vector.Zero()
	steps := [2]VecVirtual{broadcast(VPBROADCASTW, "dc"), broadcast(VPBROADCASTW, "ac")}
	var v four
	for x := range 4 {
		for y := range v {
			v[y] = apply(VPMULLW, at(c, 32*(4*y+x)), steps[min(x+y, 1)])
		}
		for y, result := range v.cosines() {
			VMOVDQU(result, at(c, 32*(4*y+x)))
		}
	}
	for y := range 4 {
		for x := range v {
			v[x] = vector.Loaded(at(c, 32*(4*y+x)))
			VMOVDQU(zero, at(c, 32*(4*y+x)))
		}
		v[0] = add(v[0], words(4))
		for block, row := range v.cosines().zip(VPUNPCKLWD, VPUNPCKHWD, VPUNPCKLDQ, VPUNPCKHDQ) {
			VMOVDQU(apply(VPSRAW, U8(3), row), at(dst, 32*(4*block+y)))
		}
	}
	VZEROUPPER()
	RET()
}

// corrected clamps predicted words, adds a residual, and gives bytes at the start of each lane.
func corrected(predicted, residual, zero VecVirtual) VecVirtual {
	sum := add(apply(VPMINSW, words(255), apply(VPMAXSW, zero, predicted)), residual)
	return apply(VPACKUSWB, sum, sum)
}

// paintStrip paints eight columns of a block.
func paintStrip() {
	vector.Function("paintStripAVX2", "func(dst, side *uint8, stride, rows int, residual *int16, above, left, bias int16)")
	dst, side, stride, rows, residual := word("dst"), word("side"), word("stride"), word("rows"), word("residual")
	top := copyOf(dst)
	SUBQ(stride, top)
	base := add(apply(VPAND, broadcast(VPBROADCASTW, "above"), apply(VPMOVZXBW, at(top, 0))), broadcast(VPBROADCASTW, "bias"))
	left, zero := broadcast(VPBROADCASTW, "left"), vector.Zero()
	Label("row")
	predicted := add(base, apply(VPAND, left, apply(VPBROADCASTB, at(side, 0))))
	VMOVQ(corrected(predicted, apply(VBROADCASTI128, at(residual, 0)), zero).AsX(), at(dst, 0))
	ADDQ(stride, dst)
	ADDQ(stride, side)
	ADDQ(U8(32), residual)
	DECQ(rows)
	JNZ(LabelRef("row"))
	VZEROUPPER()
	RET()
}

// rowsFrom returns the places of four rows. triple is three times stride.
func rowsFrom(base, stride, triple Register) [4]Mem {
	return [4]Mem{
		{Base: base}, {Base: base, Index: stride, Scale: 1}, {Base: base, Index: stride, Scale: 2}, {Base: base, Index: triple, Scale: 1},
	}
}

func tripled(r Register) Register {
	triple := GP64()
	LEAQ(Mem{Base: r, Index: r, Scale: 2}, triple)
	return triple
}

func paintSubblocks() {
	const recipeSize = 68
	vector.Function("paintSubblocksAVX2", "func(dst *uint8, stride int, modes *int16, recipes *uint8, residual *int16)")
	dst, stride, modes, recipes, residual := word("dst"), word("stride"), word("modes"), word("recipes"), word("residual")
	rows, top, end, zero := rowsFrom(dst, stride, tripled(stride)), copyOf(dst), copyOf(modes), vector.Zero()
	SUBQ(stride, top)
	ADDQ(U8(32), end)
	farRight := apply(VPBROADCASTD, at(top, 16))
	Label("row")
	for x := 0; x < 16; x += 4 {
		low, sum := loadByte(at(top, x-1)), GP64()
		SHLQ(U8(56), low)
		MOVL(U32(4), sum.As32())
		for k := range 4 {
			ADDQ(loadByte(at(top, x+k)), sum)
		}
		for k, row := range rows {
			left := loadByte(row.Offset(x - 1))
			ADDQ(left, sum)
			SHLQ(U8(48-8*k), left)
			ORQ(left, low)
		}
		SHRQ(U8(3), sum)
		ORQ(sum, low)
		right, rim := farRight, YMM()
		if x < 12 {
			right = apply(VPBROADCASTD, at(top, x+4))
		}
		VMOVQ(low, rim.AsX())
		rim = apply(VPUNPCKLQDQ, apply(VPUNPCKLDQ, right, apply(VPBROADCASTD, at(top, x))), apply(VPBROADCASTQ, rim.AsX()))

		recipe := loadByte(at(modes, x/2))
		IMUL3Q(U8(recipeSize), recipe, recipe)
		ADDQ(recipes, recipe)
		weighed := func(i int) VecVirtual {
			return apply(VPMADDUBSW, apply(VPBROADCASTW, at(recipe, 64+2*i)), apply(VPSHUFB, at(recipe, 32*i), rim))
		}
		predicted := apply(VPSRAW, U8(2), add(add(weighed(0), words(2)), weighed(1)))
		// Each lane takes two rows. The last columns are loaded from their end, to stay in bounds.
		unpack, offset := VPUNPCKLQDQ, 2*x
		if x == 12 {
			unpack, offset = VPUNPCKHQDQ, 16
		}
		changes := func(y int) VecVirtual { return vector.Halves(at(residual, 32*y+offset), at(residual, 32*y+64+offset)) }
		pixels := corrected(predicted, apply(unpack, changes(1), changes(0)), zero)
		for k, row := range rows {
			if k == 2 {
				VEXTRACTI128(U8(1), pixels, pixels.AsX())
			}
			VPEXTRD(U8(k%2), pixels.AsX(), row.Offset(x))
		}
	}
	LEAQ(rows[3], top)
	LEAQ(Mem{Base: dst, Index: stride, Scale: 4}, dst)
	ADDQ(U32(4*32), residual)
	ADDQ(U8(8), modes)
	CMPQ(modes, end)
	JNE(LabelRef("row"))
	VZEROUPPER()
	RET()
}

// convertRow converts n pixels, a multiple of 32. Even and odd pixels are kept apart until the end.
func convertRow() {
	var picks [3][3]Mem // For each 16 bytes of RGB, where each colour's samples are.
	for part := range picks {
		for c := range 3 {
			picks[part][c] = vector.Table[int8](fmt.Sprintf("picks%d%d", part, c), 32, func(i int) int {
				if i = 16*part + i%16; i%3 == c {
					return i/6 + i/3%2*8
				}
				return -1
			})
		}
	}
	vector.Function("convertRowAVX2", "func(rgb, luma, near, far *uint8, red, n int)")
	rgb, luma, near, far, red, n := word("rgb"), word("luma"), word("near"), word("far"), word("red"), word("n")
	thrice := func(v VecVirtual) VecVirtual { return apply(VPMULLW, words(3), v) }
	// upsampled gives the even and the odd samples, in the high byte of each word.
	upsampled := func(near, far Mem) (halves [2]VecVirtual) {
		column := func(i int) VecVirtual {
			return add(thrice(apply(VPMOVZXBW, near.Offset(i))), apply(VPMOVZXBW, far.Offset(i)))
		}
		middle := add(thrice(column(1)), words(8))
		for i := range halves {
			halves[i] = apply(VPAND, words(0xff00), apply(VPSLLW, U8(4), add(middle, column(2*i))))
		}
		return halves
	}
	Label("block")
	blues, reds := upsampled(at(near, 0), at(far, 0)), upsampled(at(near, 0).Idx(red, 1), at(far, 0).Idx(red, 1))
	both := vector.Loaded(at(luma, 0))
	var colors [2][3]VecVirtual
	for i, y := range []VecVirtual{apply(VPSLLW, U8(8), both), apply(VPAND, words(0xff00), both)} {
		times := func(v VecVirtual, factor int) VecVirtual { return apply(VPMULHUW, words(factor), v) }
		gray := times(y, 19077)
		level := func(plus VecVirtual, minus Op) VecVirtual { return apply(VPSRLW, U8(6), apply(VPSUBUSW, minus, plus)) }
		colors[i] = [3]VecVirtual{
			level(add(gray, times(reds[i], 26149)), words(14234)),
			level(add(gray, words(8708)), add(times(blues[i], 6419), times(reds[i], 13320))),
			level(add(gray, times(blues[i], 33050)), words(17685)),
		}
	}
	for c := range 3 {
		VPACKUSWB(colors[1][c], colors[0][c], colors[0][c])
	}
	for part, picks := range picks {
		joined := apply(VPSHUFB, picks[0], colors[0][0])
		for c := 1; c < 3; c++ {
			VPOR(apply(VPSHUFB, picks[c], colors[0][c]), joined, joined)
		}
		VMOVDQU(joined.AsX(), at(rgb, 16*part))
		VEXTRACTI128(U8(1), joined, at(rgb, 48+16*part))
	}
	ADDQ(U8(96), rgb)
	ADDQ(U8(32), luma)
	ADDQ(U8(16), near)
	ADDQ(U8(16), far)
	SUBQ(U8(32), n)
	JNZ(LabelRef("block"))
	VZEROUPPER()
	RET()
}
