package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/reg"     //nolint:revive // Reads as assembly.

	"github.com/tfshard/tfshard/internal/gen/vector"
)

// The codes of a group, each a mask and the address of a table.
const green, red, blue, alpha = 0, 16, 32, 48

const rootBits, firstCached, padding = 10, 256 + 24, 8

// A colorReader holds the registers of the loop over pixels.
type colorReader struct {
	data, last, at, group Register
	input, entry, length  GPVirtual
	rare                  []func() // What goes after the loop, out of the way.
}

func (r *colorReader) peek(into Register) {
	place := GP64()
	MOVQ(r.at, into)
	SHRQ(U8(3), into)
	CMPQ(into, r.last)
	CMOVQHI(r.last, into)
	MOVQ(r.at, place)
	ANDL(U8(7), place.As32())
	SHRXQ(place, Mem{Base: r.data, Index: into, Scale: 1}, into)
}

// symbol leaves the next symbol of a code in entry, and its length in length.
func (r *colorReader) symbol(name string, code int) {
	table, index := GP64(), GP64()
	fetch := func() {
		MOVWLZX(Mem{Base: table, Index: index, Scale: 2}, r.length.As32())
		RORXL(U8(4), r.length.As32(), r.entry.As32())
		MOVWLZX(r.entry.As16(), r.entry.As32())
		ANDL(U8(15), r.length.As32())
	}
	MOVQ(Mem{Base: r.group, Disp: code + 8}, table)
	MOVQ(Mem{Base: r.group, Disp: code}, index)
	ANDQ(r.input, index)
	fetch()
	CMPQ(r.length, U8(rootBits))
	JA(LabelRef(name + "Long"))
	Label(name + "Found")
	r.rare = append(r.rare, func() {
		Label(name + "Long")
		BZHIQ(r.length, r.input, index)
		SHRQ(U8(rootBits), index)
		ADDQ(r.entry, index)
		fetch()
		JMP(LabelRef(name + "Found"))
	})
}

// consume moves past the symbol, which starts at the bottom of from.
func (r *colorReader) consume(from Register) {
	SHRXQ(r.length, from, r.input)
	ADDQ(r.length, r.at)
}

func readColors() {
	vector.Function("readColorsAVX2",
		"func(pixels []uint32, data []byte, at uint, group *uint64, cache *uint32, shift uint8) (done int, newAt uint)")
	r := colorReader{
		data: vector.Base("data"), last: vector.Len("data"), at: word("at"), group: word("group"),
		input: GP64(), entry: GP64(), length: GP64(),
	}
	i, color, ahead := GP64(), GP64(), GP64()
	merge := func(shift int) {
		SHLL(U8(shift), r.entry.As32())
		ORL(r.entry.As32(), color.As32())
	}
	SUBQ(U8(padding), r.last)
	XORL(i.As32(), i.As32())
	r.peek(r.input)

	Label("pixel")
	r.peek(ahead)
	r.symbol("green", green)
	CMPQ(r.entry, U32(256))
	JAE(LabelRef("notLiteral"))
	r.consume(ahead)
	RORXL(U8(24), r.entry.As32(), color.As32())
	r.symbol("red", red)
	r.consume(r.input)
	merge(16)
	r.peek(ahead)
	r.symbol("blue", blue)
	r.consume(ahead)
	merge(0)
	CMPQ(Mem{Base: r.group, Disp: alpha}, U8(0))
	JNE(LabelRef("alpha"))
	MOVQ(Mem{Base: r.group, Disp: alpha + 8}, r.entry)
	MOVWLZX(Mem{Base: r.entry}, r.entry.As32())
	merge(24 - 4)

	Label("store")
	MOVL(color.As32(), pixelAt(vector.Base("pixels"), i))
	hash := GP64()
	IMUL3L(U32(0x1e35a7bd), color.As32(), hash.As32())
	SHRXQ(Load(Param("shift"), GP64()), hash, hash)
	MOVL(color.As32(), pixelAt(word("cache"), hash))
	INCQ(i)
	CMPQ(i, vector.Len("pixels"))
	JLT(LabelRef("pixel"))
	Label("done")
	Store(i, Return("done"))
	Store(r.at, Return("newAt"))
	RET()

	Label("notLiteral")
	SUBQ(U32(firstCached), r.entry)
	JB(LabelRef("done"))
	r.consume(ahead)
	MOVL(pixelAt(word("cache"), r.entry), color.As32())
	JMP(LabelRef("store"))

	Label("alpha")
	r.symbol("alpha", alpha)
	r.consume(r.input)
	merge(24)
	JMP(LabelRef("store"))
	for _, emit := range r.rare {
		emit()
	}
}
