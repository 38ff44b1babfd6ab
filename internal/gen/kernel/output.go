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
		store(scaled(apply(VPMOVZXBD, at(src, 8*i)), gain, offsets[i], factors[i]), at(dst, 32*i))
		SUBQ(U8(8), n)
		JZ(LabelRef("done"))
	}
	ADDQ(U8(24), src)
	ADDQ(U8(96), dst)
	JMP(LabelRef("pixels"))
	Label("done")
	finish()
}

// scaled returns the scaled values of 32-bit samples.
func scaled(samples, gain, offset, factor VecVirtual) VecVirtual {
	v := apply(VCVTDQ2PS, samples)
	VMULPS(gain, v, v)
	VSUBPS(offset, v, v)
	VMULPS(factor, v, v)
	return v
}

// scaleShuffled converts blocks of 16 pixels, which lie step bytes apart and fill the bytes that present selects. Each
// gives one or three registers of values, from the bytes that order names.
func scaleShuffled(name string, store func(...Op)) {
	vector.Function(name, "func(dst *float32, src *uint8, blocks, step int, present uint64, channels int, order *uint8, offsets, factors *float32)")
	dst, src, blocks, step, channels := word("dst"), word("src"), word("blocks"), word("step"), word("channels")
	present, lowBytes, scratch, gain := K(), K(), GP64(), splat(math.Float32bits(3))
	KMOVQ(word("present"), present)
	MOVQ(U64(0x1111111111111111), scratch)
	KMOVQ(scratch, lowBytes)
	var order, offsets, factors [3]VecVirtual
	for i := range order {
		order[i], offsets[i], factors[i] = apply(VPMOVZXBD, at(word("order"), 16*i)), loaded(at(word("offsets"), 64*i)), loaded(at(word("factors"), 64*i))
	}
	Label("block")
	pixels := vector.New()
	VMOVDQU8_Z(at(src, 0), present, pixels)
	for i := range order {
		samples := vector.New()
		VPERMB_Z(pixels, order[i], lowBytes, samples)
		store(scaled(samples, gain, offsets[i], factors[i]), at(dst, 0))
		ADDQ(U8(64), dst)
		if i == 0 {
			CMPQ(channels, U8(1))
			JE(LabelRef("next"))
		}
	}
	Label("next")
	ADDQ(step, src)
	DECQ(blocks)
	JNZ(LabelRef("block"))
	finish()
}

func fence() {
	TEXT("fenceAsm", NOSPLIT, "func()")
	SFENCE()
	RET()
}
