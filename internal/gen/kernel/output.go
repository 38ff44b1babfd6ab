package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/tfshard/tfshard/internal/gen/vector"
)

// shuffle moves blocks of 16 bytes while both sides have room for another, and counts them.
func shuffle() {
	vector.Function("shuffleAVX2", "func(dst, src *uint8, dstRoom, srcRoom, dstStep, srcStep, srcUsed int, mask *[16]uint8) int")
	dst, src, dstRoom, srcRoom := vector.Word("dst"), vector.Word("src"), vector.Word("dstRoom"), vector.Word("srcRoom")
	dstStep, srcStep, srcUsed := vector.Word("dstStep"), vector.Word("srcStep"), vector.Word("srcUsed")
	mask, block, count := XMM(), XMM(), GP64()
	VMOVDQU(at(vector.Word("mask"), 0), mask)
	XORQ(count, count)
	Label("block")
	VMOVDQU(at(src, 0), block)
	VPSHUFB(mask, block, block)
	VMOVDQU(block, at(dst, 0))
	INCQ(count)
	ADDQ(dstStep, dst)
	ADDQ(srcStep, src)
	SUBQ(dstStep, dstRoom)
	JLT(LabelRef("done"))
	SUBQ(srcUsed, srcRoom)
	JGE(LabelRef("block"))
	Label("done")
	Store(count, ReturnIndex(0))
	RET()
}

// scale converts n samples, a multiple of 8. Three registers span whole RGB pixels.
func scale(name string, store func(from, to Op)) {
	vector.Function(name, "func(dst *float32, src *uint8, n int, offsets, factors *[24]float32)")
	dst, src, n := vector.Word("dst"), vector.Word("src"), vector.Word("n")
	gain := splat(math.Float32bits(3))
	var offsets, factors [3]VecVirtual
	for i := range offsets {
		offsets[i], factors[i] = vector.Loaded(at(vector.Word("offsets"), 32*i)), vector.Loaded(at(vector.Word("factors"), 32*i))
	}
	Label("pixels")
	for i := range offsets {
		v := vector.Apply(VCVTDQ2PS, vector.Apply(VPMOVZXBD, at(src, 8*i)))
		VMULPS(gain, v, v)
		VSUBPS(offsets[i], v, v)
		VMULPS(factors[i], v, v)
		store(v, at(dst, 32*i))
		SUBQ(U8(8), n)
		JZ(LabelRef("done"))
	}
	ADDQ(U8(24), src)
	ADDQ(U8(96), dst)
	JMP(LabelRef("pixels"))
	Label("done")
	finish()
}

func fence() {
	TEXT("fenceAVX2", NOSPLIT, "func()")
	SFENCE()
	RET()
}
