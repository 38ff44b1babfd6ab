// Command tiff generates the kernels of internal/codec/tiff. The Go form beside each
// call says what the kernel computes.
package main

//go:generate go run . -out ../../codec/tiff/kernels_amd64.s -stubs ../../codec/tiff/kernels_amd64.go -pkg tiff

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/reg"     //nolint:revive // Reads as assembly.

	"github.com/tfshard/tfshard/internal/gen/vector"
)

var word = vector.Word

func main() {
	ConstraintExpr("!noasm")
	expandCodes()
	accumulate()
	Generate()
}

func byteAt(base, index Register) Mem { return Mem{Base: base, Index: index, Scale: 1} }

// expandCodes reads LZW codes of one width until next reaches stop or n reaches end.
// It stops before a code that has no string.
func expandCodes() {
	const codesInLoad = 4
	vector.Function("expandCodesAsm", "func(buffer, src *uint8, table *uint32, at, width, next, stop, n, end uint) (newNext, newN uint)")
	buffer, table, at, width, newest, n := word("buffer"), word("table"), word("at"), word("width"), word("next"), word("n")
	rest, input, code, start, length, piece := GP64(), GP64(), GP64(), GP64(), GP64(), XMM()
	parameter := func(name string) Mem { return vector.Address(Param(name)) }
	entry := func(code Register) Mem { return Mem{Base: table, Index: code, Scale: 8} }
	MOVQ(width, rest)
	NEGQ(rest)
	DECQ(newest)
	// The codes that reset and that end get a length of 0, which is as unusual as a long one.
	MOVQ(U32(0), Mem{Base: table, Disp: 8 * 256})
	MOVQ(U32(0), Mem{Base: table, Disp: 8 * 257})

	load := func(codes int) {
		LEAQ(Mem{Base: newest, Disp: codes}, code)
		CMPQ(code, parameter("stop"))
		JAE(LabelRef(map[int]string{codesInLoad: "one", 1: "done"}[codes]))
		MOVQ(at, input)
		SHRQ(U8(3), input)
		ADDQ(parameter("src"), input)
		MOVBEQQ(Mem{Base: input}, input)
		MOVL(at.(GPVirtual).As32(), code.As32())
		ANDL(U8(7), code.As32())
		SHLXQ(code, input, input)
	}
	addString := func() {
		INCQ(newest)
		MOVL(n.(GPVirtual).As32(), entry(newest))
		ADDQ(length, n)
		INCL(length.As32())
		MOVL(length.As32(), entry(newest).Offset(4))
		ADDQ(width, at)
		CMPQ(n, parameter("end"))
		JAE(LabelRef("done"))
	}

	Label("several")
	load(codesInLoad)
	for range codesInLoad {
		SHRXQ(rest, input, code)
		SHLXQ(width, input, input)
		CMPQ(code, newest)
		JAE(LabelRef("any"))
		MOVL(entry(code).Offset(4), length.As32())
		LEAL(Mem{Base: length, Disp: -1}, start.As32())
		CMPL(start.As32(), U8(16))
		JAE(LabelRef("any"))
		MOVL(entry(code), start.As32())
		VMOVDQU(byteAt(buffer, start), piece)
		VMOVDQU(piece, byteAt(buffer, n))
		addString()
	}
	JMP(LabelRef("several"))

	Label("one")
	load(1)
	SHRXQ(rest, input, code)
	Label("any")
	CMPQ(code, newest)
	JA(LabelRef("done"))
	MOVL(entry(code).Offset(4), length.As32())
	TESTL(length.As32(), length.As32())
	JZ(LabelRef("done"))
	MOVL(entry(code), start.As32())
	to, copied := input, code
	ADDQ(buffer, start)
	LEAQ(byteAt(buffer, n), to)
	XORL(copied.As32(), copied.As32())
	Label("piece")
	VMOVDQU(byteAt(start, copied), piece)
	VMOVDQU(piece, byteAt(to, copied))
	ADDQ(U8(16), copied)
	CMPQ(copied, length)
	JB(LabelRef("piece"))
	MOVBLZX(byteAt(start, length).Offset(-1), code.As32())
	MOVB(code.As8(), byteAt(to, length).Offset(-1))
	addString()
	JMP(LabelRef("several"))

	Label("done")
	INCQ(newest)
	Store(newest, Return("newNext"))
	Store(n, Return("newN"))
	RET()
}

// accumulate sums n bytes, a multiple of 16, by the shuffles of a summing.
func accumulate() {
	vector.Function("accumulateAsm", "func(dst, src *uint8, n int, shuffles *uint8)")
	dst, src, n, shuffles := word("dst"), word("src"), word("n"), word("shuffles")
	i, sums, moved, carry := GP64(), XMM(), XMM(), XMM()
	XORL(i.As32(), i.As32())
	VPXOR(carry, carry, carry)
	Label("bytes")
	VMOVDQU(byteAt(src, i), sums)
	for round := range 4 {
		VPSHUFB(Mem{Base: shuffles, Disp: 16 * round}, sums, moved)
		VPADDB(moved, sums, sums)
	}
	VPADDB(carry, sums, sums)
	VMOVDQU(sums, byteAt(dst, i))
	VPSHUFB(Mem{Base: shuffles, Disp: 64}, sums, carry)
	ADDQ(U8(16), i)
	CMPQ(i, n)
	JB(LabelRef("bytes"))
	RET()
}
