// Command kernel writes the AVX2 forms of the loops in internal/kernel. The Go
// form beside each call says what the loop computes.
package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/reg"     //nolint:revive // Reads as assembly.

	"github.com/tfshard/tfshard/internal/gen/vector"
)

//go:generate go run . -out ../../kernel/kernels_amd64.s -stubs ../../kernel/kernels_amd64.go -pkg kernel

var apply, word, loaded = vector.Apply, vector.Word, vector.Loaded

func main() {
	ConstraintExpr("amd64,!noasm")
	blendAcross("blendAcrossAsm", 0)
	blendAcross("blendAcrossFinelyAsm", 8)
	vector.Widely(func() {
		blendAcrossWide("blendAcrossWideAsm", 0)
		blendAcrossWide("blendAcrossFinelyWideAsm", 8)
	})
	blendDown()
	vector.Widely(blendDown)
	shuffle(1, 1)
	shuffle(1, 3)
	shuffle(3, 1)
	shuffle(3, 3)
	scale("scaleAsm", VMOVDQU)
	scale("scaleStreamAsm", VMOVNTPS)
	vector.Widely(func() {
		scaleShuffled("scaleShuffledWideAsm", VMOVUPS)
		scaleShuffled("scaleShuffledStreamWideAsm", func(operands ...Op) { VMOVNTPS(operands[0], operands[1]) })
	})
	fence()
	transposeGray()
	transposeRGB()
	cut()
	mix()
	mixWide()
	sum()
	hue()
	window()
	gaussianDown()
	gaussianAcross()
	gaussian3()
	smooth()
	lookUp("lookUpWideAsm", 1)
	lookUp("lookUpRGBWideAsm", 3)
	extreme("leastAsm", VPMINUB, 1)
	extreme("leastLongAsm", VPMINUB, 4)
	extreme("greatestAsm", VPMAXUB, 1)
	extreme("greatestLongAsm", VPMAXUB, 4)
	narrow("float16Asm", toFloat16)
	narrow("bfloat16Asm", toBFloat16)
	widen("fromFloat16Asm", func(from Mem) VecVirtual { return apply(VCVTPH2PS, from) })
	widen("fromBFloat16Asm", func(from Mem) VecVirtual { return apply(VPSLLD, U8(16), apply(VPMOVZXWD, from)) })
	median3()
	median5()
	recount()
	medianAcross()
	warp()
	interleave()
	frame()
	stream()
	bend("bendGrayAsm", 1)
	bend("bendRGBAsm", 3)
	Generate()
}

func finish() {
	VZEROUPPER()
	RET()
}

func copyOf(r Register) Register {
	c := GP64()
	MOVQ(r, c)
	return c
}

func at(base Register, offset int) Mem { return Mem{Base: base, Disp: offset} }

func indexed(base, index Register, offset int) Mem {
	return Mem{Base: base, Index: index, Scale: 1, Disp: offset}
}

// splat returns a register with the same value in each 32 bits.
func splat(value uint32) VecVirtual {
	r, v := GP32(), vector.New()
	MOVL(U32(value), r)
	VMOVD(r, v.AsX())
	VPBROADCASTD(v.AsX(), v)
	return v
}

// table declares constant bytes.
func table(name string, values ...int) Mem {
	return vector.Table[uint8](name, len(values), func(i int) int { return values[i] })
}

// repeat runs body count times, which must be at least once, and uses count up.
func repeat(label string, count Register, body func()) {
	Label(label)
	body()
	DECQ(count)
	JNZ(LabelRef(label))
}

// sweep runs body for i = 0, step, 2·step and so on below n, at least once.
func sweep(label string, n Register, step int, body func(i Register)) {
	i := GP64()
	XORQ(i, i)
	Label(label)
	body(i)
	ADDQ(U32(step), i)
	CMPQ(i, n)
	JLT(LabelRef(label))
}

// cover is sweep for a loop that must stay within n, which is at least one
// step: the last step overlaps the one before it. It uses n up.
func cover(n Register, step int, body func(i Register)) {
	i := GP64()
	XORQ(i, i)
	SUBQ(U32(step), n)
	Label("block")
	body(i)
	CMPQ(i, n)
	JEQ(LabelRef("done"))
	ADDQ(U32(step), i)
	CMPQ(i, n)
	JLE(LabelRef("block"))
	MOVQ(n, i)
	JMP(LabelRef("block"))
	Label("done")
}
