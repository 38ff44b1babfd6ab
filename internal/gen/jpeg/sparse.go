package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // Reads as assembly.

	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/reg"
)

const (
	spacedBytes = 144
	headBytes   = 8
	finished    = 1 << 15 // A lane counts coefficients so as to reach this at the last one wanted.
)

var (
	out, entry = reg.R12, reg.R13
	toIndex    = reg.R14 // The shift that makes an index of a lane's bits.
	toCount    = reg.R15 // The shift that takes the count of coefficients from its progress.
)

// A blockLane decodes one block.
type blockLane struct {
	number int
	table  gotypes.Component
	// progress counts bits from data in its low 16 bits, and coefficients in its high 16.
	progress register
	data     Mem
}

func readFirst() {
	kernel("readFirstAsm")
	table, heads, left, start := pointee("t", reg.RBP), AllocLocal(8), AllocLocal(8), AllocLocal(8)
	var group [lanes]blockLane
	for i, progress := range []register{reg.RAX, reg.RBX, reg.RCX, reg.RDX} {
		group[i] = blockLane{i, table, progress, AllocLocal(8)}
	}
	Load(Param("out"), out)
	Load(table.Field("shift"), toIndex)
	MOVQ(U32(48), toCount)
	MOVQ(Load(Param("heads").Base(), scratch), heads)
	MOVQ(Load(Param("heads").Len(), scratch), left)
	MOVQ(U32(finished), scratch)
	SUBQ(address(Param("last")), scratch)
	SHLQ(U8(48), scratch)
	MOVQ(scratch, start)

	Label("group")
	MOVQ(heads, index)
	for i, lane := range group {
		lane.begin(Mem{Base: index, Disp: i * headBytes}, start)
	}
	finishGroup(group)
	ADDQ(U32(lanes*spacedBytes), out)
	ADDQ(U8(lanes*headBytes), heads)
	SUBQ(U8(lanes), left)
	JNZ(LabelRef("group"))
	VZEROUPPER()
	RET()

	for step := range stepsPerPeek {
		for _, lane := range group {
			lane.longStep(step)
		}
	}
}

// finishGroup steps the lanes until all have passed their last coefficient.
func finishGroup(group [lanes]blockLane) {
	Label("peek")
	for _, lane := range group {
		lane.peek()
	}
	for step := range stepsPerPeek {
		for _, lane := range group {
			lane.step(step)
		}
	}
	MOVQ(group[0].progress, scratch)
	for _, lane := range group[1:] {
		ANDQ(lane.progress, scratch)
	}
	JNS(LabelRef("peek"))
}

func (l blockLane) label(name string, step int) string { return fmt.Sprint(name, step, "_", l.number) }

func (l blockLane) block() Mem { return Mem{Base: out, Disp: l.number * spacedBytes} }

// begin stores a block's DC coefficient, and points the lane at the rest.
func (l blockLane) begin(head, start Mem) {
	MOVWLZX(head.Offset(4), scratch.As32())
	MOVW(scratch.As16(), l.block())
	MOVL(head, scratch.As32())
	MOVL(scratch.As32(), l.progress.As32())
	SHRL(U8(3), scratch.As32())
	ADDQ(address(Param("data")), scratch)
	MOVQ(scratch, l.data)
	ANDL(U8(7), l.progress.As32())
	ORQ(start, l.progress)
}

func (l blockLane) peek() {
	MOVWLZX(l.progress.As16(), scratch.As32())
	peek(l.number, l.data)
}

func (l blockLane) step(step int) {
	Commentf("Step %d of lane %d.", step, l.number)
	SHRXQ(toIndex, bits[l.number], index)
	l.storeCoefficient("entries", l.label("long", step))
	if step < stepsPerPeek-1 {
		SHLXQ(entry, bits[l.number], bits[l.number])
	}
	Label(l.label("next", step))
}

// longStep stands in for a step whose word is too long for the entries.
func (l blockLane) longStep(step int) {
	Label(l.label("long", step))
	SUBQ(entry, l.progress)
	l.peek()
	findWord(l.table, bits[l.number])
	l.storeCoefficient("words", "")
	l.peek()
	JMP(LabelRef(l.label("next", step)))
}

// storeCoefficient acts on the element at index of one of the table's arrays.
func (l blockLane) storeCoefficient(array, ifTooLong string) {
	element := l.table.Field(array).Index(0)
	MOVQ(address(element.Field("bits")).Idx(index, 8), entry)
	ADDQ(entry, l.progress)
	if ifTooLong != "" {
		JCS(LabelRef(ifTooLong))
	}
	value(element, bits[l.number])
	SHRXQ(toCount, l.progress, index)
	MOVBLZX(address(l.table.Field("places").Index(64)).Offset(-finished).Idx(index, 1), index.As32())
	MOVW(scratch.As16(), l.block().Idx(index, 2))
}

// value leaves in scratch the coefficient that starts the bits, by the element at index.
func value(element gotypes.Component, bits register) {
	MOVWLZX(address(element.Field("shift")).Idx(index, 8), scratch.As32())
	SHRXQ(scratch, bits, scratch)
	ADDW(address(element.Field("bias")).Idx(index, 8), scratch.As16())
}

// findWord leaves in index which of a table's words starts the bits. It finds
// the length by comparing with all sixteen limits at once.
func findWord(table gotypes.Component, bits register) {
	code, word, within := table.Field("code").Dereference(Load(table.Field("code"), entry)), YMM(), YMM()
	RORXQ(U8(48), bits, index)
	VMOVD(index.As32(), word.AsX())
	VPBROADCASTW(word.AsX(), word)
	VPMAXUW(array(code, "limits"), word, within)
	VPCMPEQW(word, within, word)
	VPMOVMSKB(word, scratch.As32())
	POPCNTL(scratch.As32(), scratch.As32())
	SHRL(U8(1), scratch.As32())
	ANDL(U8(15), scratch.As32()) // Now one less than the length.
	MOVBLZX(array(code, "offsets").Idx(scratch, 1), index.As32())

	// Take the word with the first bit of its value.
	MOVL(U32(62), entry.As32())
	SUBL(scratch.As32(), entry.As32())
	SHRXQ(entry, bits, entry)
	LEAL(Mem{Base: entry, Index: index, Scale: 2}, index.As32())
	ANDL(U32(511), index.As32())
}
