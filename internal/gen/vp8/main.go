// Command vp8 generates the kernels of internal/codec/vp8. The Go form beside each
// call says what the kernel computes.
package main

//go:generate go run . -out ../../codec/vp8/kernels_amd64.s -stubs ../../codec/vp8/kernels_amd64.go -pkg vp8

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/reg"     //nolint:revive // Reads as assembly.

	"github.com/tfshard/tfshard/internal/gen/vector"
)

var apply, word, broadcast = vector.Apply, vector.Word, vector.Broadcast

func main() {
	ConstraintExpr("!noasm")
	walk()
	invert()
	paintStrip()
	paintSubblocks()
	smooth("smoothColumnsAVX2", columns)
	smooth("smoothRowsAVX2", rows)
	convertRow()
	Generate()
}

func at(base Register, offset int) Mem { return Mem{Base: base, Disp: offset} }

func copyOf(r Op) GPVirtual {
	c := GP64()
	MOVQ(r, c)
	return c
}

// walk has a chain of eight cycles from one bit to the next. It multiplies the
// span by the whole edge, whose low fields stay below the product's top two
// bytes, and does so before the span is shifted.
func walk() {
	vector.Function("walkAVX2", "func(reader, graph *uint64, e uint64, out *int16) uint64")
	reader, graph, e, out := word("reader"), word("graph"), copyOf(word("e")), word("out")
	value, span, count := copyOf(at(reader, 0)), copyOf(at(reader, 8)), copyOf(at(reader, 16))
	number, one, topByte := GP64(), GP64(), GP64()
	XORL(number.As32(), number.As32())
	MOVQ(U64(1<<56), one)
	MOVQ(U64(255<<56), topByte)

	Label("refill")
	next := copyOf(at(reader, 24))
	place, loaded := copyOf(at(reader, 40)), GP64()
	CMPQ(next, place)
	CMOVQLT(next, place)
	ADDQ(at(reader, 32), place)
	MOVQ(at(place, 0), loaded)
	BSWAPQ(loaded)
	SHRXQ(count, loaded, loaded)
	ORQ(loaded, value)
	room := copyOf(count)
	XORQ(U8(63), room)
	SHRQ(U8(3), room)
	ADDQ(room, next)
	MOVQ(next, at(reader, 24))
	ORQ(U8(56), count)

	Label("bit")
	fork, shift, product := GP64(), GP64(), copyOf(span)
	IMULQ(e, product)
	MOVWLZX(e.As16(), fork.As32())
	LZCNTL(span.As32(), shift.As32())
	SUBL(U8(24), shift.As32())
	rest := copyOf(one)
	SUBQ(e, rest)
	for _, r := range []Register{product, span, value} {
		SHLXQ(shift, r, r)
	}
	SUBQ(shift, count)
	ADDQ(rest, product)
	split, lowered := copyOf(product), copyOf(value)
	SHRQ(U8(56), split)
	ANDQ(topByte, product)
	SUBQ(split, span)
	MOVQ(Mem{Base: graph, Index: fork, Scale: 8, Disp: 8}, e)
	SUBQ(product, lowered)
	CMOVQCS(Mem{Base: graph, Index: fork, Scale: 8}, e)
	CMOVQCS(split, span)
	CMOVQCC(lowered, value)

	field := func(bit int, extend func(_, _ Op)) GPVirtual {
		r := GP64()
		RORXQ(U8(bit), e, r)
		extend(r.As8(), r.As32())
		return r
	}
	IMULL(field(24, MOVBLSX).As32(), number.As32())
	ADDL(field(32, MOVBLSX).As32(), number.As32())
	MOVW(number.As16(), Mem{Base: out, Index: field(16, MOVBLZX), Scale: 2})
	TESTW(e.As16(), e.As16())
	JZ(LabelRef("done"))
	CMPQ(count, U8(15))
	JAE(LabelRef("bit"))
	JMP(LabelRef("refill"))

	Label("done")
	for i, r := range []Register{value, span, count} {
		MOVQ(r, at(reader, 8*i))
	}
	Store(e, ReturnIndex(0))
	RET()
}
