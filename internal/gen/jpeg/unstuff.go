package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // Reads as assembly.

	"github.com/tfshard/tfshard/internal/gen/vector"
)

// unstuff copies 64 bytes a step. At a stuffed zero, it copies again from the byte after that.
func unstuff() {
	kernel("unstuffAsm")
	dst, src, last, ones := vector.Word("dst"), vector.Base("src"), vector.Len("src"), YMM()
	LEAQ(Mem{Base: src, Index: last, Scale: 1, Disp: -65}, last)
	VPCMPEQB(ones, ones, ones)
	Label("step")
	CMPQ(src, last)
	JGT(LabelRef("done"))
	found := [2]register{GP64(), GP64()}
	for i, mask := range found {
		v := vector.Loaded(Mem{Base: src, Disp: 32 * i})
		VMOVDQU(v, Mem{Base: dst, Disp: 32 * i})
		VPMOVMSKB(apply(VPCMPEQB, ones, v), mask.As32())
	}
	SHLQ(U8(32), found[1])
	ORQ(found[1], found[0])
	JNZ(LabelRef("found"))
	ADDQ(U8(64), src)
	ADDQ(U8(64), dst)
	JMP(LabelRef("step"))

	Label("found")
	TZCNTQ(found[0], found[0])
	CMPB(Mem{Base: src, Index: found[0], Scale: 1, Disp: 1}, U8(0))
	JNE(LabelRef("done"))
	LEAQ(Mem{Base: src, Index: found[0], Scale: 1, Disp: 2}, src)
	LEAQ(Mem{Base: dst, Index: found[0], Scale: 1, Disp: 1}, dst)
	JMP(LabelRef("step"))

	Label("done")
	SUBQ(vector.Base("src"), src)
	SUBQ(vector.Word("dst"), dst)
	Store(src, Return("read"))
	Store(dst, Return("written"))
	VZEROUPPER()
	RET()
}
