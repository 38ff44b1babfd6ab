package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/reg"     //nolint:revive // Reads as assembly.

	"github.com/tfshard/tfshard/internal/gen/vector"
)

// gaussianDown takes rows two at a time, and works in whole registers past n.
func gaussianDown() {
	vector.Function("gaussianDownAsm", "func(sums *int16, band *uint8, n, stride int, weights *uint8, pairs int)")
	dst, band, stride, sign := word("sums"), word("band"), word("stride"), splat(0x80808080)
	sweep("column", word("n"), 32, func(i Register) {
		row, weights, low, high := GP64(), word("weights"), vector.Zero(), vector.Zero()
		LEAQ(indexed(band, i, 0), row)
		repeat("pair", word("pairs"), func() {
			upper, lower := apply(VPXOR, at(row, 0), sign), apply(VPXOR, indexed(row, stride, 0), sign)
			pair := apply(VPBROADCASTW, at(weights, 0))
			VPADDW(apply(VPMADDUBSW, apply(VPUNPCKLBW, lower, upper), pair), low, low)
			VPADDW(apply(VPMADDUBSW, apply(VPUNPCKHBW, lower, upper), pair), high, high)
			LEAQ(Mem{Base: row, Index: stride, Scale: 2}, row)
			ADDQ(U8(2), weights)
		})
		VMOVDQU(apply(VPERM2I128, U8(0x20), high, low), Mem{Base: dst, Index: i, Scale: 2})
		VMOVDQU(apply(VPERM2I128, U8(0x31), high, low), Mem{Base: dst, Index: i, Scale: 2, Disp: 32})
	})
	finish()
}

// gaussianAcross takes two taps at a time, which lie step bytes apart.
func gaussianAcross() {
	vector.Function("gaussianAcrossAsm", "func(dst *uint8, sums *int16, n, step int, weights *int16, pairs int)")
	dst, src, step, start := word("dst"), word("sums"), word("step"), splat(128<<16+1<<15)
	cover(word("n"), 32, func(i Register) {
		tap, weights, totals := GP64(), word("weights"), startSums(start)
		LEAQ(Mem{Base: src, Index: i, Scale: 2}, tap)
		repeat("pair", word("pairs"), func() {
			pair := apply(VPBROADCASTD, at(weights, 0))
			for k := range 2 {
				left, right := loaded(at(tap, 32*k)), loaded(indexed(tap, step, 32*k))
				totals.add(2*k, apply(VPUNPCKLWD, right, left), pair)
				totals.add(2*k+1, apply(VPUNPCKHWD, right, left), pair)
			}
			LEAQ(Mem{Base: tap, Index: step, Scale: 2}, tap)
			ADDQ(U8(4), weights)
		})
		VMOVDQU(apply(VPERMQ, U8(0b11_01_10_00), totals.bytes(16)), indexed(dst, i, 0))
	})
	finish()
}

// descend emits a 3x3 filter that walks down a band, 32 columns at a time, and
// so loads and digests each row once. combine gets the digests of three rows.
func descend(name string, digest func(left, middle, right VecVirtual) []VecVirtual, combine func(a, b, c []VecVirtual) VecVirtual) {
	vector.Function(name, "func(dst, band *uint8, n, rows, stride, step int)")
	dstStride, stride, step := word("n"), word("stride"), word("step")
	cover(word("n"), 32, func(i Register) {
		dst, row := word("dst"), word("band")
		ADDQ(i, dst)
		ADDQ(i, row)
		next := func() []VecVirtual {
			defer ADDQ(stride, row)
			return digest(loaded(at(row, 0)), loaded(indexed(row, step, 0)), loaded(Mem{Base: row, Index: step, Scale: 2}))
		}
		upper, middle := next(), next()
		repeat("row", word("rows"), func() {
			lower := next()
			VMOVDQU(combine(upper, middle, lower), at(dst, 0))
			ADDQ(dstStride, dst)
			for k := range lower {
				VMOVDQA(middle[k], upper[k])
				VMOVDQA(lower[k], middle[k])
			}
		})
	})
	finish()
}

// gaussian3 has the weights 1, 2, 1, whose totals fit in 16 bits.
func gaussian3() {
	ones, sixteenth := vector.Repeat[uint8]("ones", 1), vector.Repeat[int16]("sixteenth", 1<<15/16)
	descend("gaussian3Asm", func(left, middle, right VecVirtual) (halves []VecVirtual) {
		one := loaded(ones)
		for _, unpack := range []any{VPUNPCKLBW, VPUNPCKHBW} {
			add := func(a, b VecVirtual) VecVirtual { return apply(VPMADDUBSW, one, apply(unpack, a, b)) }
			halves = append(halves, apply(VPADDW, add(left, middle), add(middle, right)))
		}
		return halves
	}, func(a, b, c []VecVirtual) VecVirtual {
		half := func(k int) VecVirtual {
			return apply(VPMULHRSW, sixteenth, apply(VPADDW, apply(VPADDW, a[k], b[k]), apply(VPADDW, b[k], c[k])))
		}
		return apply(VPACKUSWB, half(1), half(0))
	})
}
