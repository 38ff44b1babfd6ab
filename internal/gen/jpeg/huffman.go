package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive,staticcheck // Reads as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive,staticcheck // Reads as assembly.

	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/reg"

	"github.com/tfshard/tfshard/internal/gen/vector"
)

// Both kernels run four lanes that do not depend on each other. The lanes take
// turns in the code, and the processor overlaps the turns.
const (
	lanes        = 4
	stepsPerTurn = 3
)

// A register is a general-purpose one, named or virtual.
type register interface {
	reg.Register
	reg.GP
}

func label(name string, lane int) string { return fmt.Sprint(name, lane) }

// peek loads the bits from a position on. The address of the data is in memory.
func peek(bits, scratch, at register, data Mem) {
	MOVL(at.As32(), bits.As32())
	SHRL(U8(3), bits.As32())
	ADDQ(data, bits)
	MOVBEQQ(Mem{Base: bits}, bits)
	MOVL(at.As32(), scratch.As32())
	ANDL(U8(7), scratch.As32())
	SHLXQ(scratch, bits, bits)
}

// skipLanes takes all fifteen registers, so it names them itself.
func skipLanes() {
	kernel("skipLanesAVX2")
	at := [lanes]register{reg.R8, reg.R9, reg.R10, reg.R11}
	state := [lanes]register{reg.RAX, reg.RBX, reg.RCX, reg.RDX}
	mark := [lanes]register{reg.R12, reg.R13, reg.R14, reg.R15}
	bits, index := reg.RSI, reg.RDI
	data, marks, limits := address(Param("data")), address(Param("marks")), AllocLocal(4*lanes)

	saved := pointee("lanes", bits)
	for i := range lanes {
		lane := saved.Index(i)
		MOVL(address(lane.Field("at")), at[i].As32())
		MOVL(address(lane.Field("state")), state[i].As32())
		MOVQ(address(lane.Field("mark")), mark[i])
		SHLQ(U8(2), mark[i])
		ADDQ(marks, mark[i])
		MOVL(address(lane.Field("limit")), index.As32())
		MOVL(index.As32(), limits.Offset(4*i))
	}
	s := pointee("s", reg.RBP)

	Label("turns")
	for i := range lanes {
		Commentf("Lane %d.", i)
		peek(bits, index, at[i], data)
		for step := range stepsPerTurn {
			if step > 0 {
				SHLXQ(index, bits, bits)
			}
			skip(s, bits, index, state[i])
			ADDL(index.As32(), at[i].As32())
			// The position is always stored, but is kept only if a block starts there.
			MOVL(at[i].As32(), Mem{Base: mark[i]})
			ADDQ(array(s, "marking").Idx(state[i], 8), mark[i])
		}
		// A word that is not in the table stalls every later step too.
		TESTL(index.As32(), index.As32())
		JZ(LabelRef(label("stop", i)))
		CMPL(at[i].As32(), limits.Offset(4*i))
		JAE(LabelRef(label("stop", i)))
	}
	JMP(LabelRef("turns"))

	for i := range lanes {
		Label(label("stop", i))
		MOVQ(U32(i), index)
		JMP(LabelRef("save"))
	}
	Label("save")
	Store(index, ReturnIndex(0))
	saved = pointee("lanes", bits)
	for i := range lanes {
		lane := saved.Index(i)
		MOVL(at[i].As32(), address(lane.Field("at")))
		MOVL(state[i].As32(), address(lane.Field("state")))
		SUBQ(marks, mark[i])
		SHRQ(U8(2), mark[i])
		MOVQ(mark[i], address(lane.Field("mark")))
	}
	RET()
}

// skip moves to the next state, and leaves in index how many bits that takes.
func skip(s gotypes.Component, bits, index, state register) {
	current, skips := s.Field("states").Index(0), s.Field("skips").Index(0)
	MOVQ(address(s.Field("shift")), index)
	SHRXQ(index, bits, index)
	ADDL(address(current.Field("table")).Idx(state, 8), index.As32())
	MOVL(address(current.Field("same")).Idx(state, 8), state.As32())
	ADDB(address(skips.Field("advance")).Idx(index, 2), state.As8())
	MOVBLZX(address(skips.Field("bits")).Idx(index, 2), index.As32())
}

const (
	pairBytes = 288
	headBytes = 8
	longWords = 1 << 12 // Where a valueTable lists every word.
	finished  = 1 << 15 // A lane counts coefficients so as to reach this at the last one wanted.
)

// A blockReader holds the registers that the lanes of readBlocks share.
type blockReader struct {
	table       gotypes.Component
	out, places reg.Register
	shift       reg.Register
}

// A blockLane decodes one block.
type blockLane struct {
	// progress counts bits from data in its low 16 bits, and coefficients in the next 16.
	progress reg.GPVirtual
	data     Mem
	block    int // The offset of its coefficients from out.
}

func readBlocks() {
	kernel("readBlocksAVX2")
	r := blockReader{table: pointee("t", GP64()), out: vector.Word("out"), places: vector.Word("places"), shift: GP64()}
	MOVQ(address(r.table.Field("shift")), r.shift)
	heads, end, start := vector.Base("heads"), AllocLocal(8), AllocLocal(8)
	n := vector.Len("heads")
	LEAQ(Mem{Base: heads, Index: n, Scale: headBytes}, n)
	MOVQ(n, end)
	count := GP64()
	MOVQ(U32(finished), count)
	SUBQ(address(Param("last")), count)
	SUBQ(count, r.places)
	SHLQ(U8(16), count)
	MOVQ(count, start)

	Label("group")
	var group [lanes]blockLane
	for i := range group {
		group[i] = r.begin(Mem{Base: heads, Disp: i * headBytes}, start, i/2*pairBytes+i%2*16)
	}
	Label("turns")
	for i, lane := range group {
		Commentf("Lane %d.", i)
		bits := lane.peek()
		for range stepsPerTurn {
			index := GP64()
			SHRXQ(r.shift, bits, index)
			bits = r.step(lane, bits, index, label("long", i))
		}
		Label(label("next", i))
	}
	all := GP32()
	MOVL(group[0].progress.As32(), all)
	for _, lane := range group[1:] {
		ANDL(lane.progress.As32(), all)
	}
	JNS(LabelRef("turns"))
	ADDQ(U32(lanes/2*pairBytes), r.out)
	ADDQ(U8(lanes*headBytes), heads)
	CMPQ(heads, end)
	JB(LabelRef("group"))
	VZEROUPPER()
	RET()

	for i, lane := range group {
		Label(label("long", i))
		bits := lane.peek()
		r.step(lane, bits, findLong(bits), "")
		JMP(LabelRef(label("next", i)))
	}
}

// begin stores a block's DC coefficient, and points a lane at the rest.
func (r *blockReader) begin(head, start Mem, block int) blockLane {
	lane, scratch := blockLane{GP64(), AllocLocal(8), block}, GP64()
	MOVWLZX(head.Offset(4), scratch.As32())
	MOVW(scratch.As16(), Mem{Base: r.out, Disp: block})
	MOVL(head, scratch.As32())
	MOVL(scratch.As32(), lane.progress.As32())
	SHRL(U8(3), scratch.As32())
	ADDQ(address(Param("data")), scratch)
	MOVQ(scratch, lane.data)
	ANDL(U8(7), lane.progress.As32())
	ORL(start, lane.progress.As32())
	return lane
}

func (l blockLane) peek() reg.GPVirtual {
	bits, at := GP64(), GP64()
	MOVWLZX(l.progress.As16(), at.As32())
	peek(bits, at, at, l.data)
	return bits
}

// step decodes one coefficient by an entry of the table, and returns the bits after it.
func (r *blockReader) step(lane blockLane, bits, index reg.GPVirtual, ifEmpty string) reg.GPVirtual {
	step, rest, place := GP64(), GP64(), GP64()
	MOVL(array(r.table, "steps").Idx(index, 4), step.As32())
	if ifEmpty != "" {
		TESTL(step.As32(), step.As32())
		JZ(LabelRef(ifEmpty))
	}
	ADDL(step.As32(), lane.progress.As32())
	SHLXQ(step, bits, rest)
	NEGL(step.As32())
	SHRXQ(step, bits, bits)
	ADDW(array(r.table, "biases").Idx(index, 2), bits.As16())
	MOVL(lane.progress.As32(), place.As32())
	SHRL(U8(16), place.As32())
	MOVBLZX(Mem{Base: r.places, Index: place, Scale: 1}, place.As32())
	MOVW(bits.As16(), Mem{Base: r.out, Index: place, Scale: 2, Disp: lane.block})
	return rest
}

// findLong returns the entry of a word of any length. It finds that length by
// comparing with all sixteen limits at once.
func findLong(bits reg.GPVirtual) reg.GPVirtual {
	index, length, shift, word := GP64(), GP64(), GP64(), YMM()
	c := pointee("c", shift)
	RORXQ(U8(48), bits, index)
	VMOVD(index.As32(), word.AsX())
	VPBROADCASTW(word.AsX(), word)
	VPCMPEQW(word, apply(VPMAXUW, array(c, "limits"), word), word)
	VPMOVMSKB(word, length.As32())
	POPCNTL(length.As32(), length.As32())
	SHRL(U8(1), length.As32())
	ANDL(U8(15), length.As32()) // Now one less than the length.
	MOVBLZX(array(c, "offsets").Idx(length, 1), index.As32())

	Comment("Take the word, and the first bit of its value.")
	MOVL(U32(62), shift.As32())
	SUBL(length.As32(), shift.As32())
	SHRXQ(shift, bits, shift)
	LEAL(Mem{Base: shift, Index: index, Scale: 2}, index.As32())
	ANDL(U32(511), index.As32())
	ADDL(U32(longWords), index.As32())
	return index
}
