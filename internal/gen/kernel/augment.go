package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/reg"     //nolint:revive // Reads as assembly.

	"github.com/tfshard/tfshard/internal/gen/vector"
)

// lookUp needs AVX-512 VBMI, which finds 64 bytes at once in half a table. It touches no byte past n.
func lookUp(name string, channels int) {
	vector.Function(name, "func(dst, src *uint8, n int, tables *uint8)")
	dst, src, n, tables := word("dst"), word("src"), word("n"), word("tables")
	quarters, lanes, bits := make([]VecVirtual, 4*channels), make([]OpmaskVirtual, channels), GP64()
	for i := range quarters {
		quarters[i] = ZMM()
		VMOVDQU64(at(tables, 64*i), quarters[i])
	}
	for c := range lanes {
		var mask uint64
		for i := c; i < 64; i += channels {
			mask |= 1 << i
		}
		lanes[c] = K()
		MOVQ(U64(mask), bits)
		KMOVQ(bits, lanes[c])
	}
	// Each byte is replaced once, by the half of the table that its top bit chooses.
	replace := func(v VecVirtual) VecVirtual {
		high, chosen := K(), K()
		VPMOVB2M(v, high)
		for c, lane := range lanes {
			KANDNQ(lane, high, chosen)
			VPERMI2B(quarters[4*c+1], quarters[4*c], chosen, v)
			KANDQ(lane, high, chosen)
			VPERMI2B(quarters[4*c+3], quarters[4*c+2], chosen, v)
		}
		return v
	}
	step, v, rest := U8(64/channels*channels), ZMM(), K()
	Label("block")
	CMPQ(n, U8(64))
	JLT(LabelRef("rest"))
	VMOVDQU64(at(src, 0), v)
	VMOVDQU64(replace(v), at(dst, 0))
	ADDQ(step, src)
	ADDQ(step, dst)
	SUBQ(step, n)
	JMP(LabelRef("block"))
	Label("rest")
	MOVQ(I32(-1), bits)
	BZHIQ(n, bits, bits)
	KMOVQ(bits, rest)
	VMOVDQU8_Z(at(src, 0), rest, v)
	VMOVDQU8(replace(v), rest, at(dst, 0))
	finish()
}

// extreme folds count runs of n bytes, which start step bytes apart. It takes so many vectors of each at a time.
func extreme(name string, fold func(...Op), vectors int) {
	vector.Function(name, "func(dst, src *uint8, n, step, count int)")
	dst, src, step, count := word("dst"), word("src"), word("step"), word("count")
	DECQ(count)
	cover(word("n"), 32*vectors, func(i Register) {
		tap, found := GP64(), make([]VecVirtual, vectors)
		LEAQ(indexed(src, i, 0), tap)
		for k := range found {
			found[k] = loaded(at(tap, 32*k))
		}
		repeat("tap", copyOf(count), func() {
			ADDQ(step, tap)
			for k, v := range found {
				fold(at(tap, 32*k), v, v)
			}
		})
		for k, v := range found {
			VMOVDQU(v, indexed(dst, i, 32*k))
		}
	})
	finish()
}

// smooth weighs the middle of a 3x3 window by 5, and the others by 1.
func smooth() {
	ones, fours := vector.Repeat[uint8]("smoothOnes", 1), vector.Repeat[uint8]("smoothFours", 2)
	rounding, thirteenth := vector.Repeat[int16]("six", 6), vector.Repeat[int16]("thirteenth", 1<<16/13+1)
	unpacks := []any{VPUNPCKLBW, VPUNPCKHBW}
	descend("smoothAsm", func(left, middle, right VecVirtual) (digest []VecVirtual) {
		for _, unpack := range unpacks {
			sides := apply(VPMADDUBSW, ones, apply(unpack, left, right))
			digest = append(digest, apply(VPADDW, sides, apply(unpack, vector.Zero(), middle)))
		}
		return append(digest, middle)
	}, func(a, b, c []VecVirtual) VecVirtual {
		half := func(k int) VecVirtual {
			middle := apply(VPADDW, rounding, apply(VPMADDUBSW, fours, apply(unpacks[k], b[2], b[2])))
			return apply(VPMULHUW, thirteenth, apply(VPADDW, apply(VPADDW, a[k], b[k]), apply(VPADDW, middle, c[k])))
		}
		return apply(VPACKUSWB, half(1), half(0))
	})
}

// narrow rounds n floats to 16 bits, eight at a time.
func narrow(name string, round func() func(floats VecVirtual, to Mem)) {
	vector.Function(name, "func(dst *uint16, src *float32, n int)")
	dst, src, store := word("dst"), word("src"), round()
	cover(word("n"), 8, func(i Register) {
		store(loaded(Mem{Base: src, Index: i, Scale: 4}), Mem{Base: dst, Index: i, Scale: 2})
	})
	finish()
}

func widen(name string, load func(from Mem) VecVirtual) {
	vector.Function(name, "func(dst *float32, src *uint16, n int)")
	dst, src := word("dst"), word("src")
	cover(word("n"), 8, func(i Register) {
		VMOVUPS(load(Mem{Base: src, Index: i, Scale: 2}), Mem{Base: dst, Index: i, Scale: 4})
	})
	finish()
}

func toFloat16() func(VecVirtual, Mem) {
	return func(v VecVirtual, to Mem) { VCVTPS2PH(U8(0), v, to) }
}

func toBFloat16() func(VecVirtual, Mem) {
	const unordered = 3
	one, half, nan := splat(1), splat(0x7fff), splat(0x7fc0)
	return func(v VecVirtual, to Mem) {
		odd := apply(VPAND, one, apply(VPSRLD, U8(16), v))
		rounded := apply(VPSRLD, U8(16), apply(VPADDD, odd, apply(VPADDD, half, v)))
		VPBLENDVB(apply(VCMPPS, U8(unordered), v, v), nan, rounded, rounded)
		VMOVDQU(apply(VPERMQ, U8(0b10_00), apply(VPACKUSDW, rounded, rounded)).AsX(), to)
	}
}
