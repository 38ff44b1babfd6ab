package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/reg"     //nolint:revive // Reads as assembly.

	"github.com/tfshard/tfshard/internal/gen/vector"
)

// The fields of a walk, and its size.
const walkStart, walkWeight, walkAbove, walkLeft, walkOut, walkFollows, walkSize = 0, 1, 2, 3, 4, 6, 8

// A reader holds the registers that go from one bit to the next.
type reader struct {
	value, span, count, e, number, out GPVirtual
	graph                              Register
	one, topByte                       Mem // In units of a top byte.
}

func loadByte(from Mem) GPVirtual {
	r := GP64()
	MOVBLZX(from, r.As32())
	return r
}

// follow cannot predict where a walk ends. So it looks up the next walk's context during
// this one, and has little left to do when the processor has recovered from its wrong guess.
func follow() {
	vector.Function("followAVX2", "func(reader, graph *uint64, walk, last, above, left *uint8, out *int16) (results uint32)")
	state := word("reader")
	r := reader{
		copyOf(at(state, 0)), copyOf(at(state, 8)), copyOf(at(state, 16)), GP64(), GP64(), GP64(), word("graph"),
		ConstData("one", U64(1<<56)), ConstData("topByte", U64(255<<56)),
	}
	last, results, ways, follows := vector.Address(Param("last")), vector.Address(Return("results")), GP64(), AllocLocal(8)
	context := func(w Register, side string, field int) Mem { return at(word(side), 0).Idx(loadByte(at(w, field)), 1) }
	// findWays points ways at the edge that a walk starts with if the walk before it gives 0.
	findWays := func(w Register) {
		index, mask := loadByte(context(w, "above", walkAbove)), loadByte(at(w, walkFollows))
		IMULQ(loadByte(at(w, walkWeight)), index)
		ADDQ(loadByte(at(w, walkStart)), index)
		MOVQ(mask, follows)
		ANDNQ(loadByte(context(w, "left", walkLeft)), mask, mask)
		ADDQ(mask, index)
		LEAQ(Mem{Base: r.graph, Index: index, Scale: 8}, ways)
	}
	XORL(r.number.As32(), r.number.As32())
	MOVL(U32(0), results)
	findWays(word("walk"))
	MOVQ(at(ways, 0), r.e)
	r.refill()

	Label("walk")
	MOVWLZX(at(word("walk"), walkOut), r.out.As32())
	LEAQ(Mem{Base: word("out"), Index: r.out, Scale: 2}, r.out)
	r.readBit()
	next := word("walk")
	ADDQ(U8(walkSize), next)
	CMPQ(next, last)
	CMOVQHI(last, next)
	findWays(next)
	r.refill()
	TESTW(r.e.As16(), r.e.As16())
	JZ(LabelRef("stop"))

	Label("bit")
	r.readBit()
	TESTW(r.e.As16(), r.e.As16())
	JZ(LabelRef("stop"))
	CMPQ(r.count, U8(15+7)) // Enough for a bit, and for the first of the next walk.
	JAE(LabelRef("bit"))
	r.refill()
	JMP(LabelRef("bit"))

	Label("stop")
	result, w := GP64(), word("walk")
	RORXQ(U8(40), r.e, result)
	way := copyOf(result)
	ANDQ(follows, way)
	MOVQ(Mem{Base: ways, Index: way, Scale: 8}, r.e)
	MOVBLZX(result.As8(), result.As32())
	MOVB(result.As8(), context(w, "above", walkAbove))
	MOVB(result.As8(), context(w, "left", walkLeft))
	ADDL(results, result.As32())
	ADDL(result.As32(), results)
	ADDQ(U8(walkSize), vector.Address(Param("walk")))
	CMPQ(w, last)
	JB(LabelRef("walk"))

	state = word("reader")
	for i, field := range []Register{r.value, r.span, r.count} {
		MOVQ(field, at(state, 8*i))
	}
	RET()
}

// refill leaves at least 56 bits in value.
func (r reader) refill() {
	state := word("reader")
	next, place := copyOf(at(state, 24)), copyOf(at(state, 40))
	CMPQ(next, place)
	CMOVQLT(next, place)
	ADDQ(at(state, 32), place)
	MOVBEQQ(at(place, 0), place)
	SHRXQ(r.count, place, place)
	ORQ(place, r.value)
	room := copyOf(r.count)
	XORQ(U8(63), room)
	SHRQ(U8(3), room)
	ADDQ(room, next)
	MOVQ(next, at(state, 24))
	ORQ(U8(56), r.count)
}

// readBit has a chain of eight cycles from one bit to the next. It multiplies the
// span by the whole edge, whose low fields stay below the product's top two
// bytes, and does so before the span is shifted.
func (r reader) readBit() {
	fork, shift, product := GP64(), GP64(), copyOf(r.span)
	IMULQ(r.e, product)
	MOVWLZX(r.e.As16(), fork.As32())
	LZCNTL(r.span.As32(), shift.As32())
	SUBL(U8(24), shift.As32())
	rest := copyOf(r.one)
	SUBQ(r.e, rest)
	for _, shifted := range []Register{product, r.span, r.value} {
		SHLXQ(shift, shifted, shifted)
	}
	SUBQ(shift, r.count)
	ADDQ(rest, product)
	split, lowered := copyOf(product), copyOf(r.value)
	SHRQ(U8(56), split)
	ANDQ(r.topByte, product)
	SUBQ(split, r.span)
	MOVQ(Mem{Base: r.graph, Index: fork, Scale: 8, Disp: 8}, r.e)
	SUBQ(product, lowered)
	CMOVQCS(Mem{Base: r.graph, Index: fork, Scale: 8}, r.e)
	CMOVQCS(split, r.span)
	CMOVQCC(lowered, r.value)
	SBBQ(I8(-1), fork)

	// field loads a byte of the chosen edge, which takes less work than cutting it out of e.
	field := func(offset int, extend func(_, _ Op)) GPVirtual {
		f := GP64()
		extend(Mem{Base: r.graph, Index: fork, Scale: 8, Disp: offset}, f.As32())
		return f
	}
	IMULL(field(3, MOVBLSX).As32(), r.number.As32())
	ADDL(field(4, MOVBLSX).As32(), r.number.As32())
	MOVW(r.number.As16(), Mem{Base: r.out, Index: field(2, MOVBLZX), Scale: 2})
}
