package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // Reads as assembly.
	"github.com/mmcloughlin/avo/reg"

	"github.com/tfshard/tfshard/internal/gen/vector"
)

func writeAC() {
	vector.Function("writeACBMI2", "func(buffer *byte, bits uint64, count uint, block *int16, nonzero uint64, "+
		"places *uint8, values *uint16, codes *uint64) (newBits uint64, newCount uint)",
		"writeACBMI2 does the work of writeAC for at least one coefficient.")
	buffer, bits, count := vector.Word("buffer"), vector.Word("bits"), vector.Word("count")
	block, nonzero := vector.Word("block"), vector.Word("nonzero")
	places, values, codes := vector.Word("places"), vector.Word("values"), vector.Word("codes")

	// put takes the length from the low byte of code, which is all that a shift reads.
	put := func(code reg.GPVirtual, value Op) {
		length, word := GP64(), GP64()
		MOVBLZX(code.As8(), length.As32())
		SHRQ(U8(8), code)
		ORQ(value, code)
		SHLXQ(length, bits, bits)
		ORQ(code, bits)
		MOVQ(count, code)
		ADDQ(length, count)
		ANDQ(I8(-8), code)
		MOVQ(code, length)
		SUBQ(count, length)
		SHRQ(U8(3), code)
		SHLXQ(length, bits, word)
		BSWAPQ(word)
		MOVQ(word, Mem{Base: buffer, Index: code, Scale: 1})
	}
	previous, k, run, value, code := GP64(), GP64(), GP64(), GP64(), GP64()
	XORL(previous.As32(), previous.As32())

	Label("coefficient")
	TZCNTQ(nonzero, k)
	LEAQ(Mem{Base: k, Disp: -1}, run)
	SUBQ(previous, run)
	CMPQ(run, U8(16))
	JAE(LabelRef("sixteenZeros"))
	MOVQ(k, previous)
	MOVBLZX(Mem{Base: places, Index: k, Scale: 1}, value.As32())
	MOVWLZX(Mem{Base: block, Index: value, Scale: 2}, value.As32())
	ANDL(U32(0xfff), value.As32())
	MOVWLZX(Mem{Base: values, Index: value, Scale: 2}, value.As32())
	MOVL(value.As32(), code.As32())
	ANDL(U8(15), code.As32())
	SHLL(U8(4), run.As32())
	ORL(run.As32(), code.As32())
	MOVQ(Mem{Base: codes, Index: code, Scale: 8}, code)
	SHRL(U8(4), value.As32())
	put(code, value)
	BLSRQ(nonzero, nonzero)
	JNZ(LabelRef("coefficient"))
	Store(bits, Return("newBits"))
	Store(count, Return("newCount"))
	RET()

	Label("sixteenZeros")
	MOVQ(Mem{Base: codes, Disp: 8 * 0xf0}, code)
	put(code, U8(0))
	ADDQ(U8(16), previous)
	JMP(LabelRef("coefficient"))
}
