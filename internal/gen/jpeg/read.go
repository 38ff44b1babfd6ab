package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // Reads as assembly.

	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/reg"
)

const (
	blockShift = 7 // A block has 128 bytes.
	stuck      = 192
)

// A readLane holds the fields of a reader while it runs. Its position is the address
// of a byte, plus the number of zeros after the last set bit of its bits.
type readLane struct {
	bits, state, block register
	from, limit        Mem
}

func read() {
	kernel("readAsm")
	var group [lanes]readLane
	saved := pointee("readers", index)
	for i, state := range []register{reg.RAX, reg.RBX, reg.RCX, reg.RDX} {
		group[i] = readLane{bits[i], state, []register{reg.R12, reg.R13, reg.R14, reg.R15}[i], AllocLocal(8), AllocLocal(8)}
		group[i].load(saved.Index(i))
	}
	machine := pointee("m", reg.RBP)

	Label("peek")
	for _, lane := range group {
		lane.peek()
	}
	for step := range stepsPerPeek {
		for i, lane := range group {
			Commentf("Step %d of lane %d.", step, i)
			lane.step(machine)
		}
	}
	for _, lane := range group {
		CMPQ(lane.block, lane.limit)
		JAE(LabelRef("save"))
		CMPB(lane.state.As8(), U8(stuck))
		JAE(LabelRef("save"))
	}
	DECQ(address(Param("peeks")))
	JNZ(LabelRef("peek"))

	Label("save")
	saved = pointee("readers", index)
	for i, lane := range group {
		lane.save(saved.Index(i))
	}
	RET()
}

func (l readLane) peek() {
	TZCNTQ(l.bits, scratch)
	MOVL(scratch.As32(), index.As32())
	SHRL(U8(3), index.As32())
	ADDQ(l.from, index)
	MOVQ(index, l.from)
	MOVBEQQ(Mem{Base: index}, l.bits)
	ORQ(U8(1), l.bits)
	ANDL(U8(7), scratch.As32())
	SHLXQ(scratch, l.bits, l.bits)
}

func (l readLane) step(machine gotypes.Component) {
	mode := func(field string, state register) Mem {
		return address(machine.Field("states").Index(0).Field(field)).Idx(state, 8)
	}
	move, values := Mem{Base: reg.RBP, Index: index, Scale: 8}, scratch
	MOVBLZX(mode("shift", l.state), index.As32())
	SHRXQ(index, l.bits, index)
	ADDL(mode("table", l.state), index.As32())
	MOVWLZX(mode("same", l.state), l.state.As32())
	ADDB(move.Offset(2), l.state.As8())

	MOVBLZX(move.Offset(1), values.As32())
	SHRXQ(values, l.bits, values)
	ADDL(move.Offset(4), values.As32())
	MOVL(move, index.As32())
	SHLXQ(index, l.bits, l.bits)

	store := func(place Mem) {
		MOVBLZX(place, index.As32())
		RORXL(U8(16), values.As32(), values.As32())
		MOVW(values.As16(), Mem{Base: l.block, Index: index, Scale: 2})
	}
	SHRL(U8(24), index.As32())
	ADDL(l.state.As32(), index.As32())
	store(mode("place", index).Offset(-64 * 8))
	store(mode("place", l.state))
	ADDQ(array(machine, "onward").Idx(l.state, 8), l.block)
}

func (l readLane) load(from gotypes.Component) {
	toAddress := func(field string, r register) {
		SHLQ(U8(blockShift), Load(from.Field(field), r))
		ADDQ(address(Param("blocks")), r)
	}
	toAddress("block", l.block)
	toAddress("limit", scratch)
	MOVQ(scratch, l.limit)
	Load(from.Field("state"), l.state.As32())
	Load(from.Field("at"), scratch.As32())
	ANDL(U8(7), scratch.As32())
	XORL(l.bits.As32(), l.bits.As32())
	BTSL(scratch.As32(), l.bits.As32())
	SHRL(U8(3), Load(from.Field("at"), scratch.As32()))
	ADDQ(address(Param("data")), scratch)
	MOVQ(scratch, l.from)
}

func (l readLane) save(to gotypes.Component) {
	Store(l.state.As32(), to.Field("state"))
	SUBQ(address(Param("blocks")), l.block)
	SHRQ(U8(blockShift), l.block)
	Store(l.block, to.Field("block"))
	MOVQ(l.from, scratch)
	SUBQ(address(Param("data")), scratch)
	TZCNTQ(l.bits, l.bits)
	LEAL(Mem{Base: l.bits, Index: scratch, Scale: 8}, scratch.As32())
	Store(scratch.As32(), to.Field("at"))
}
