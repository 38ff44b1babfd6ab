package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // Reads as assembly.

	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/reg"
)

// A skipLane holds the fields of a lane while it runs.
type skipLane struct {
	number      int
	at, state   register
	mark, limit Mem // The mark is an address here.
}

func skipLanes() {
	kernel("skipLanesAsm")
	var group [lanes]skipLane
	saved := pointee("lanes", index)
	for i, state := range []register{reg.RAX, reg.RBX, reg.RCX, reg.RDX} {
		group[i] = skipLane{i, []register{reg.R12, reg.R13, reg.R14, reg.R15}[i], state, AllocLocal(8), AllocLocal(8)}
		group[i].load(saved.Index(i))
	}
	skipper := pointee("s", reg.RBP)

	Label("peek")
	for i, lane := range group {
		MOVL(lane.at.As32(), scratch.As32())
		peek(i, address(Param("data")))
	}
	for step := range stepsPerPeek {
		for i, lane := range group {
			Commentf("Step %d of lane %d.", step, i)
			lane.step(skipper)
			if step < stepsPerPeek-1 {
				SHLXQ(index, bits[i], bits[i])
				continue
			}
			// A word that is not in the table stalls every later step, so one test finds it.
			TESTL(index.As32(), index.As32())
			JZ(LabelRef(fmt.Sprint("stop", i)))
			CMPL(lane.at.As32(), lane.limit)
			JAE(LabelRef(fmt.Sprint("stop", i)))
		}
	}
	JMP(LabelRef("peek"))

	for i := range group {
		Label(fmt.Sprint("stop", i))
		MOVQ(U32(i), address(ReturnIndex(0)))
		JMP(LabelRef("save"))
	}
	Label("save")
	saved = pointee("lanes", index)
	for i, lane := range group {
		lane.save(saved.Index(i))
	}
	RET()
}

// step makes one skip, and leaves in index how many bits that takes.
func (l skipLane) step(skipper gotypes.Component) {
	state, skip := skipper.Field("states").Index(0), skipper.Field("skips").Index(0)
	MOVQ(address(skipper.Field("shift")), index)
	SHRXQ(index, bits[l.number], index)
	ADDL(address(state.Field("table")).Idx(l.state, 8), index.As32())
	MOVL(address(state.Field("same")).Idx(l.state, 8), l.state.As32())
	ADDB(address(skip.Field("advance")).Idx(index, 2), l.state.As8())
	MOVBLZX(address(skip.Field("bits")).Idx(index, 2), index.As32())
	ADDL(index.As32(), l.at.As32())

	// The position is always stored, but is kept only if a block starts there.
	MOVQ(l.mark, scratch)
	MOVL(l.at.As32(), Mem{Base: scratch})
	ADDQ(array(skipper, "marking").Idx(l.state, 8), scratch)
	MOVQ(scratch, l.mark)
}

func (l skipLane) load(from gotypes.Component) {
	Load(from.Field("at"), l.at.As32())
	Load(from.Field("state"), l.state.As32())
	MOVL(Load(from.Field("limit"), scratch.As32()), l.limit)
	SHLQ(U8(2), Load(from.Field("mark"), scratch))
	ADDQ(address(Param("marks")), scratch)
	MOVQ(scratch, l.mark)
}

func (l skipLane) save(to gotypes.Component) {
	Store(l.at.As32(), to.Field("at"))
	Store(l.state.As32(), to.Field("state"))
	MOVQ(l.mark, scratch)
	SUBQ(address(Param("marks")), scratch)
	SHRQ(U8(2), scratch)
	Store(scratch, to.Field("mark"))
}
