package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/tfshard/tfshard/internal/gen/vector"
)

// gaussianDown takes rows two at a time, and works in whole registers past n.
func gaussianDown() {
	vector.Function("gaussianDownAVX2", "func(sums *int16, band *uint8, n, stride int, weights *uint8, pairs int)")
	dst, band, stride, sign := vector.Word("sums"), vector.Word("band"), vector.Word("stride"), splat(0x80808080)
	sweep("column", vector.Word("n"), 32, func(i Register) {
		row, weights, low, high := GP64(), vector.Word("weights"), vector.Zero(), vector.Zero()
		LEAQ(indexed(band, i, 0), row)
		repeat("pair", vector.Word("pairs"), func() {
			upper, lower := vector.Apply(VPXOR, at(row, 0), sign), vector.Apply(VPXOR, indexed(row, stride, 0), sign)
			pair := vector.Apply(VPBROADCASTW, at(weights, 0))
			VPADDW(vector.Apply(VPMADDUBSW, vector.Apply(VPUNPCKLBW, lower, upper), pair), low, low)
			VPADDW(vector.Apply(VPMADDUBSW, vector.Apply(VPUNPCKHBW, lower, upper), pair), high, high)
			LEAQ(Mem{Base: row, Index: stride, Scale: 2}, row)
			ADDQ(U8(2), weights)
		})
		VMOVDQU(vector.Apply(VPERM2I128, U8(0x20), high, low), Mem{Base: dst, Index: i, Scale: 2})
		VMOVDQU(vector.Apply(VPERM2I128, U8(0x31), high, low), Mem{Base: dst, Index: i, Scale: 2, Disp: 32})
	})
	finish()
}

// gaussianAcross takes two taps at a time, which lie step bytes apart.
func gaussianAcross() {
	vector.Function("gaussianAcrossAVX2", "func(dst *uint8, sums *int16, n, step int, weights *int16, pairs int)")
	dst, src, step, start := vector.Word("dst"), vector.Word("sums"), vector.Word("step"), splat(128<<16+1<<15)
	cover(vector.Word("n"), 32, func(i Register) {
		tap, weights, totals := GP64(), vector.Word("weights"), startSums(start)
		LEAQ(Mem{Base: src, Index: i, Scale: 2}, tap)
		repeat("pair", vector.Word("pairs"), func() {
			pair := vector.Apply(VPBROADCASTD, at(weights, 0))
			for k := range 2 {
				left, right := vector.Loaded(at(tap, 32*k)), vector.Loaded(indexed(tap, step, 32*k))
				totals.add(2*k, vector.Apply(VPUNPCKLWD, right, left), pair)
				totals.add(2*k+1, vector.Apply(VPUNPCKHWD, right, left), pair)
			}
			LEAQ(Mem{Base: tap, Index: step, Scale: 2}, tap)
			ADDQ(U8(4), weights)
		})
		VMOVDQU(vector.Apply(VPERMQ, U8(0b11_01_10_00), totals.bytes(16)), indexed(dst, i, 0))
	})
	finish()
}

// descend emits a 3x3 filter that walks down a band, 32 columns at a time, and
// so loads and digests each row once. combine gets the digests of three rows.
func descend(name string, digest func(left, middle, right VecVirtual) []VecVirtual, combine func(a, b, c []VecVirtual) VecVirtual) {
	vector.Function(name, "func(dst, band *uint8, n, rows, stride, step int)")
	dstStride, stride, step := vector.Word("n"), vector.Word("stride"), vector.Word("step")
	cover(vector.Word("n"), 32, func(i Register) {
		dst, row := vector.Word("dst"), vector.Word("band")
		ADDQ(i, dst)
		ADDQ(i, row)
		next := func() []VecVirtual {
			defer ADDQ(stride, row)
			return digest(vector.Loaded(at(row, 0)), vector.Loaded(indexed(row, step, 0)), vector.Loaded(Mem{Base: row, Index: step, Scale: 2}))
		}
		upper, middle := next(), next()
		repeat("row", vector.Word("rows"), func() {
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
	descend("gaussian3AVX2", func(left, middle, right VecVirtual) (halves []VecVirtual) {
		one := vector.Loaded(ones)
		for _, unpack := range []any{VPUNPCKLBW, VPUNPCKHBW} {
			add := func(a, b VecVirtual) VecVirtual { return vector.Apply(VPMADDUBSW, one, vector.Apply(unpack, a, b)) }
			halves = append(halves, vector.Apply(VPADDW, add(left, middle), add(middle, right)))
		}
		return halves
	}, func(a, b, c []VecVirtual) VecVirtual {
		half := func(k int) VecVirtual {
			return vector.Apply(VPMULHRSW, sixteenth, vector.Apply(VPADDW, vector.Apply(VPADDW, a[k], b[k]), vector.Apply(VPADDW, b[k], c[k])))
		}
		return vector.Apply(VPACKUSWB, half(1), half(0))
	})
}
