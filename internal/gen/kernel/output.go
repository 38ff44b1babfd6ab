package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/reg"     //nolint:revive // Reads as assembly.

	"github.com/tfshard/tfshard/internal/gen/vector"
)

// shuffle moves n pixels, a block of 16 in each lane. Source pixels lie step bytes apart.
func shuffle(in, out int) {
	vector.Function(fmt.Sprintf("shuffle%dto%dAsm", in, out), "func(dst, src *uint8, n, step int, masks *uint8)")
	dst, src, step, nextBlock := word("dst"), word("src"), word("step"), GP64()
	IMUL3Q(U8(16), step, nextBlock)
	var masks [3][3]VecVirtual
	for to := range out {
		for from := range in {
			masks[to][from] = apply(VBROADCASTI128, at(word("masks"), 16*(3*to+from)))
		}
	}
	cover(word("n"), 32, func(i Register) {
		source, result, lanes := copyOf(i), GP64(), make([]VecVirtual, in)
		IMULQ(step, source)
		ADDQ(src, source)
		IMUL3Q(U8(out), i, result)
		for from := range lanes {
			lanes[from] = vector.Halves(at(source, 16*from), indexed(source, nextBlock, 16*from))
		}
		for to := range out {
			joined := apply(VPSHUFB, masks[to][0], lanes[0])
			for from := 1; from < in; from++ {
				VPOR(apply(VPSHUFB, masks[to][from], lanes[from]), joined, joined)
			}
			VMOVDQU(joined.AsX(), indexed(dst, result, 16*to))
			VEXTRACTI128(U8(1), joined, indexed(dst, result, 16*(out+to)))
		}
	})
	finish()
}

// scale converts n samples, a multiple of 8. Three registers span whole RGB pixels.
func scale(name string, store func(from, to Op)) {
	vector.Function(name, "func(dst *float32, src *uint8, n int, offsets, factors *[24]float32)")
	dst, src, n := word("dst"), word("src"), word("n")
	gain := splat(math.Float32bits(3))
	var offsets, factors [3]VecVirtual
	for i := range offsets {
		offsets[i], factors[i] = loaded(at(word("offsets"), 32*i)), loaded(at(word("factors"), 32*i))
	}
	Label("pixels")
	for i := range offsets {
		v := apply(VCVTDQ2PS, apply(VPMOVZXBD, at(src, 8*i)))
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
	TEXT("fenceAsm", NOSPLIT, "func()")
	SFENCE()
	RET()
}
