package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // Reads as assembly.

	"github.com/tfshard/tfshard/internal/gen/vector"
)

func readDC() {
	kernel("readDCAVX2")
	table, heads, n := pointee("t", GP64()), vector.Base("heads"), vector.Len("heads")
	starts, gap, left := vector.Word("starts"), vector.Word("gap"), GP64()
	dc, at := Load(Param("dc"), GP16()), GP32()
	Load(table.Field("shift"), toIndex)
	store := func(array string) {
		element := table.Field(array).Index(0)
		MOVWLZX(address(element.Field("bits")).Idx(index, 8), entry.As32())
		if array == "entries" {
			CMPL(entry.As32(), U32(0xFFFF))
			JEQ(LabelRef("long"))
		}
		value(element, bits[0])
		ADDW(scratch.As16(), dc)
		ADDL(entry.As32(), at)
		MOVL(at, Mem{Base: heads})
		MOVW(dc, Mem{Base: heads, Disp: 4})
	}

	Label("run")
	Load(Param("run"), left)
	Label("block")
	MOVL(Mem{Base: starts}, at)
	MOVL(at, scratch.As32())
	peek(0, address(Param("data")))
	SHRXQ(toIndex, bits[0], index)
	store("entries")
	Label("next")
	ADDQ(U8(4), starts)
	ADDQ(U8(headBytes), heads)
	DECQ(left)
	JNZ(LabelRef("block"))
	LEAQ(Mem{Base: starts, Index: gap, Scale: 4}, starts)
	SUBQ(address(Param("run")), n)
	JNZ(LabelRef("run"))
	Store(dc, ReturnIndex(0))
	VZEROUPPER()
	RET()

	Label("long")
	findWord(table, bits[0])
	store("words")
	JMP(LabelRef("next"))
}
