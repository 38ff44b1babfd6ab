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

// smallMedian holds just over half of the window in registers. Neither their
// least nor their greatest can be the median, so both make way for one more
// sample, until a single register is left.
func smallMedian(name string, samples int) {
	vector.Function(name, "func(dst, band *uint8, n int, offsets *int)")
	dst, band, offsets := vector.Word("dst"), vector.Word("band"), vector.Word("offsets")
	cover(vector.Word("n"), 32, func(i Register) {
		window := GP64()
		LEAQ(indexed(band, i, 0), window)
		var held []VecVirtual
		for k := range samples {
			offset := GP64()
			MOVQ(at(offsets, 8*k), offset)
			if held = append(held, vector.Loaded(indexed(window, offset, 0))); k > samples/2 {
				held = dropExtremes(held)
			}
		}
		VMOVDQU(held[0], indexed(dst, i, 0))
	})
	finish()
}

// dropExtremes returns all but the least and the greatest of each column of bytes.
func dropExtremes(v []VecVirtual) []VecVirtual {
	order := func(low, high int) {
		least := vector.Apply(VPMINUB, v[low], v[high])
		VPMAXUB(v[low], v[high], v[high])
		v[low] = least
	}
	last := len(v) - 1
	for i := range len(v) / 2 {
		order(i, last-i)
	}
	// The least is now in the first half, and the greatest in the second. Both have any middle.
	for i := 1; i < last/2; i++ {
		order(0, i)
		order(last-i, last)
	}
	VPMAXUB(v[0], v[last/2], v[last/2])
	VPMINUB(v[last], v[last-last/2], v[last-last/2])
	return v[1:last]
}

// median finds each median bit by bit: a bit stays if over half of the window reaches the guess.
func median() {
	vector.Function("medianAVX2", "func(dst, band *uint8, n int, offsets *int, samples int)")
	dst, band, samples := vector.Word("dst"), vector.Word("band"), vector.Word("samples")
	needed, half := YMM(), copyOf(samples)
	SHRQ(U8(1), half)
	VMOVQ(half, needed.AsX())
	VPBROADCASTB(needed.AsX(), needed)
	cover(vector.Word("n"), 32, func(i Register) {
		window, bits, result, bit := GP64(), GP64(), vector.Zero(), splat(0x80808080)
		LEAQ(indexed(band, i, 0), window)
		MOVQ(U32(8), bits)
		repeat("bit", bits, func() {
			guess, offsets, pairs := vector.Apply(VPOR, bit, result), vector.Word("offsets"), copyOf(half)
			tally := func(count VecVirtual, k int) {
				offset := GP64()
				MOVQ(at(offsets, 8*k), offset)
				VPSUBB(vector.Apply(VPCMPEQB, guess, vector.Apply(VPMINUB, indexed(window, offset, 0), guess)), count, count)
			}
			odd, even := vector.Zero(), vector.Zero()
			tally(even, 0)
			repeat("pair", pairs, func() {
				tally(odd, 1)
				tally(even, 2)
				ADDQ(U8(16), offsets)
			})
			tooFew := vector.Apply(VPCMPEQB, needed, vector.Apply(VPMAXUB, needed, vector.Apply(VPADDB, odd, even)))
			VPBLENDVB(tooFew, result, guess, result)
			VPSRLW(U8(1), bit, bit)
		})
		VMOVDQU(result, indexed(dst, i, 0))
	})
	finish()
}
