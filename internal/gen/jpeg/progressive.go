package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // Reads as assembly.

	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/reg"

	"github.com/tfshard/tfshard/internal/gen/vector"
)

const quickBits = 9

// A refiner holds what one block gains in a scan, as masks of its coefficients. It changes
// no memory before the block's end, so that it can leave any unusual block to the plain form.
type refiner struct {
	at, next           register // A position, and the bits from there on.
	zeros, waiting     register // The coefficients that are yet to be passed.
	fresh, positive    register
	corrections, count register // The first correction is the highest bit.
}

func refine() {
	byteOfBit := vector.Table[uint8]("byteOfBit", 64, func(i int) int { return 7 - i/8 })
	bitInByte := vector.Table[uint8]("bitInByte", 16, func(i int) int { return 0x80 >> (i % 8) })
	kernel("refineWideAsm")
	spread, bit, unit := vector.Loaded(byteOfBit), vector.InEachLane(bitInByte), vector.Broadcast(VPBROADCASTW, "unit")
	minusUnit, quick := apply(VPSUBW, unit, vector.Zero()), vector.Word("quick")
	reader := func() gotypes.Component { return pointee("r", GP64()) }
	nonzero, band, done := address(Param("nonzero")), address(Param("band")), address(Return("done"))
	r := refiner{GP64(), GP64(), GP64(), GP64(), GP64(), GP64(), GP64(), GP64()}
	emptyRun := AllocLocal(8)
	MOVQ(U32(0), done)
	Load(reader().Field("at"), r.at.As32())
	MOVL(Load(reader().Field("emptyRun"), GP32()), emptyRun)

	Label("block")
	MOVQ(Mem{Base: vector.Word("nonzero")}, r.waiting)
	ANDNQ(band, r.waiting, r.zeros)
	ANDQ(band, r.waiting)
	for _, mask := range []register{r.fresh, r.positive, r.corrections, r.count} {
		XORL(mask.As32(), mask.As32())
	}
	SUBL(U8(1), emptyRun)
	JCC(LabelRef("rest"))
	MOVL(U32(0), emptyRun)
	r.readWords(quick, emptyRun)

	Label("rest")
	r.peek()
	r.takeCorrections(r.waiting, 57)
	old, place := GP64(), vector.Word("nonzero")
	MOVQ(Mem{Base: place}, old)
	ORQ(r.fresh, Mem{Base: place})
	ANDQ(band, old)
	reversed := K()
	VPTESTMB(bit, apply(VPSHUFB, spread, apply(VPBROADCASTQ, r.corrections)), reversed)
	KMOVQ(reversed, r.corrections)
	PDEPQ(old, r.corrections, r.corrections)
	r.update(vector.Word("values"), unit, minusUnit)

	state, count := reader(), GP64()
	Store(r.at.As32(), state.Field("at"))
	MOVL(emptyRun, count.As32())
	Store(count.As32(), state.Field("emptyRun"))
	ADDQ(U8(8), nonzero)
	ADDQ(vector.Word("step"), address(Param("values")))
	INCQ(done)
	CMPL(r.at.As32(), address(state.Field("end")))
	JHI(LabelRef("leave"))
	DECQ(address(Param("n")))
	JNZ(LabelRef("block"))
	Label("leave")
	VZEROUPPER()
	RET()
}

// readWords reads up to the end of the band, or to an end of block.
func (r refiner) readWords(quick reg.Register, emptyRun Mem) {
	length, symbol, target := GP64(), GP64(), GP64()
	findTarget := func() {
		SHRL(U8(4), symbol.As32())
		MOVL(U32(1), target.As32())
		SHLXQ(symbol, target, target)
		PDEPQ(r.zeros, target, target)
		TESTQ(target, target)
		JZ(LabelRef("leave"))
	}
	r.peek()
	Label("word")
	RORXQ(U8(64-quickBits), r.next, symbol)
	ANDL(U32(1<<quickBits-1), symbol.As32())
	MOVBLZX(Mem{Base: quick, Index: symbol, Scale: 2}, length.As32())
	MOVBLZX(Mem{Base: quick, Index: symbol, Scale: 2, Disp: 1}, symbol.As32())
	LEAL(Mem{Base: symbol, Disp: -1}, target.As32())
	TESTL(U32(15), target.As32())
	JNZ(LabelRef("noValue"))
	LEAL(Mem{Base: r.at, Index: length, Scale: 1, Disp: 1}, r.at.As32())
	findTarget()
	SHLXQ(length, r.next, r.next)
	SARQ(U8(63), r.next)
	ANDQ(target, r.next)
	ORQ(r.next, r.positive)
	ORQ(target, r.fresh)

	Label("pass")
	r.peek()
	BLSMSKQ(target, target)
	MOVQ(r.waiting, symbol)
	ANDQ(target, symbol)
	r.takeCorrections(symbol, 57-quickBits-1)
	ANDNQ(r.zeros, target, r.zeros)
	ANDNQ(r.waiting, target, r.waiting)
	MOVQ(r.zeros, target)
	ORQ(r.waiting, target)
	JNZ(LabelRef("word"))
	JMP(LabelRef("rest"))

	Label("noValue")
	TESTL(length.As32(), length.As32())
	JZ(LabelRef("leave"))
	TESTL(U32(15), symbol.As32())
	JNZ(LabelRef("leave"))
	ADDL(length.As32(), r.at.As32())
	CMPL(symbol.As32(), U32(0xF0))
	JNE(LabelRef("endOfBlock"))
	findTarget()
	JMP(LabelRef("pass"))

	Label("endOfBlock")
	SHRL(U8(4), symbol.As32())
	r.peek()
	ADDL(symbol.As32(), r.at.As32())
	SHRQ(U8(1), r.next) // The length of the run has an unwritten leading 1.
	BTSQ(U8(63), r.next)
	NOTL(symbol.As32())
	SHRXQ(symbol, r.next, r.next)
	DECL(r.next.As32())
	MOVL(r.next.As32(), emptyRun)
}

func (r refiner) peek() {
	offset := GP64()
	RORXL(U8(3), r.at.As32(), r.next.As32())
	ANDL(U32(1<<29-1), r.next.As32())
	ADDQ(address(Param("data")), r.next)
	MOVBEQQ(Mem{Base: r.next}, r.next)
	MOVL(r.at.As32(), offset.As32())
	ANDL(U8(7), offset.As32())
	SHLXQ(offset, r.next, r.next)
}

// takeCorrections takes a bit for each of some coefficients, and leaves the kernel if they are more than limit.
func (r refiner) takeCorrections(of register, limit int) {
	POPCNTQ(of, of)
	CMPL(of.As32(), U8(limit))
	JHI(LabelRef("leave"))
	later := GP64()
	MOVQ(I32(-1), later)
	SHRXQ(r.count, later, later)
	ANDNQ(r.corrections, later, r.corrections)
	SHRXQ(r.count, r.next, later)
	ORQ(later, r.corrections)
	ADDL(of.As32(), r.count.As32())
	ADDL(of.As32(), r.at.As32())
	SHLXQ(of, r.next, r.next)
}

// update applies the masks to a block's values.
func (r refiner) update(values reg.Register, unit, minusUnit Op) {
	for half := range 2 {
		mask := func(bits register) Op {
			k := K()
			KMOVD(bits.As32(), k)
			SHRQ(U8(32), bits)
			return k
		}
		at := Mem{Base: values, Disp: 64 * half}
		v := vector.Loaded(at)
		sign := apply(VPSRAW, U8(15), v)
		VPADDW(apply(VPSUBW, sign, apply(VPXORD, sign, unit)), v, mask(r.corrections), v)
		VMOVDQU16(minusUnit, mask(r.fresh), v)
		VMOVDQU16(unit, mask(r.positive), v)
		vector.Move(v, at)
	}
}

// arrange moves each block's coefficients from zigzag order to their places.
func arrange() {
	kernel("arrangeWideAsm")
	out, values, nonzero, n := vector.Word("out"), vector.Word("values"), vector.Base("nonzero"), vector.Len("nonzero")
	sources := [2]Op{vector.Loaded(Mem{Base: vector.Word("sources")}), vector.Loaded(Mem{Base: vector.Word("sources"), Disp: 64})}
	Label("block")
	bits, halves := GP64(), [2]reg.VecVirtual{ZMM(), ZMM()}
	MOVQ(Mem{Base: nonzero}, bits)
	ORQ(U8(1), bits)
	for i, half := range halves {
		mask := K()
		KMOVD(bits.As32(), mask)
		SHRQ(U8(32), bits)
		VMOVDQU16_Z(Mem{Base: values, Disp: 64 * i}, mask, half)
	}
	for i, source := range sources {
		placed := apply(VMOVDQA64, source)
		VPERMI2W(halves[1], halves[0], placed)
		vector.Move(placed, Mem{Base: out, Disp: 64 * i})
	}
	SUBQ(I8(-128), out)
	SUBQ(I8(-128), values)
	ADDQ(U8(8), nonzero)
	DECQ(n)
	JNZ(LabelRef("block"))
	VZEROUPPER()
	RET()
}
