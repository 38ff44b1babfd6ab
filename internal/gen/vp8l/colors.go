package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/reg"     //nolint:revive // Reads as assembly.

	"github.com/tfshard/tfshard/internal/gen/vector"
)

// The fields of a group. A code is a mask and the address of a table.
const green, red, blue, alpha, lengths = 0, 16, 32, 48, 80

const (
	rootBits, pairBits   = 10, 11
	isCached, unknown    = 0x40, 0x80
	firstCached, padding = 256 + 24, 8
)

// A colorReader holds the registers of the loop over pixels.
type colorReader struct {
	at, group, cache, out Register
	input, ahead, color   GPVirtual
	last, opaque          Mem      // The last place in the data that can be loaded, and the alpha that takes no bits.
	rare                  []func() // What goes after the loop, out of the way.
}

func readColors() {
	vector.Function("readColorsAVX2",
		"func(pixels []uint32, data []byte, at uint, group *uint64, zeros *uint8, cache *uint32, shift uint8) (done int, newAt uint)")
	r := colorReader{
		at: word("at"), group: word("group"), cache: word("cache"), out: vector.Base("pixels"),
		input: GP64(), ahead: GP64(), color: GP64(), last: AllocLocal(8), opaque: AllocLocal(8),
	}
	end, t := AllocLocal(8), GP64()
	LEAQ(Mem{Base: vector.Len("data"), Disp: -padding}, t)
	MOVQ(t, r.last)
	LEAQ(pixelAt(r.out, vector.Len("pixels")), t)
	MOVQ(t, end)
	MOVQ(r.field(alpha+8), t)
	MOVWLZX(Mem{Base: t}, t.As32())
	SHLL(U8(24-4), t.As32())
	MOVL(t.As32(), r.opaque)
	r.peek(r.input)

	// Images with no cache have a loop of their own.
	Label("choose")
	CMPB(vector.Address(Param("shift")), U8(32))
	JEQ(LabelRef("uncached"))
	advance := func(loop string) {
		MOVL(r.color.As32(), Mem{Base: r.out})
		ADDQ(U8(4), r.out)
		CMPQ(r.out, end)
		JB(LabelRef(loop))
	}
	for _, loop := range []string{"cached", "uncached"} {
		Label(loop)
		r.peek(r.ahead)
		r.readByLengths(loop == "cached")
		advance(loop)
		JMP(LabelRef("done"))
	}
	Label("singly")
	r.readSingly()
	advance("choose")

	Label("done")
	SUBQ(vector.Base("pixels"), r.out)
	SHRQ(U8(2), r.out)
	Store(r.out, Return("done"))
	Store(r.at, Return("newAt"))
	RET()
	for _, emit := range r.rare {
		emit()
	}
}

func (r *colorReader) field(offset int) Mem { return Mem{Base: r.group, Disp: offset} }

func (r *colorReader) peek(into Register) {
	place := GP64()
	MOVQ(r.at, into)
	SHRQ(U8(3), into)
	CMPQ(into, r.last)
	CMOVQHI(r.last, into)
	MOVQ(r.at, place)
	ANDL(U8(7), place.As32())
	SHRXQ(place, Mem{Base: vector.Base("data"), Index: into, Scale: 1}, into)
}

// root returns the entry for some input in the root of a code's table.
func (r *colorReader) root(code int, input Register) GPVirtual {
	table, entry := GP64(), GP64()
	MOVQ(r.field(code+8), table)
	MOVQ(r.field(code), entry)
	ANDQ(input, entry)
	MOVWLZX(Mem{Base: table, Index: entry, Scale: 2}, entry.As32())
	return entry
}

// slot returns the colour's place in the cache.
func (r *colorReader) slot() GPVirtual {
	hash := GP64()
	IMUL3L(U32(0x1e35a7bd), r.color.As32(), hash.As32())
	SHRXQ(Load(Param("shift"), GP64()), hash, hash)
	return hash
}

// readByLengths has a chain of twelve cycles from one pixel to the next. It has no branch
// between literal and cached colours, which would often be mispredicted.
func (r *colorReader) readByLengths(cached bool) {
	table, first, second, rest := GP64(), GP64(), GP64(), GP64()
	length := func(bits int, input Register, into GPVirtual) {
		MOVQ(input, into)
		ANDL(U32(1<<bits-1), into.As32())
		MOVBLZX(Mem{Base: table, Index: into, Scale: 1}, into.As32())
	}
	MOVQ(r.field(lengths), table)
	length(rootBits, r.input, first)
	SHRXQ(first, r.input, rest)
	ADDQ(U32(1<<rootBits), table)
	if cached {
		TESTB(U8(isCached), first.As8())
		CMOVQNE(vector.Address(Param("zeros")), table)
	}
	length(pairBits, rest, second)
	MOVQ(first, table)
	ORL(second.As32(), table.As32())
	TESTB(U8(unknown), table.As8())
	JNZ(LabelRef("singly"))
	symbol := r.root(green, r.input)
	SHRXQ(first, r.ahead, r.ahead)
	SHRXQ(second, r.ahead, r.input)
	ANDL(U8(15), first.As32())
	ADDQ(first, r.at)
	ADDQ(second, r.at)

	reds := r.root(red, rest)
	MOVL(reds.As32(), first.As32())
	ANDL(U8(15), first.As32())
	SHRXQ(first, rest, rest)
	blues := r.root(blue, rest)
	SHRL(U8(4), symbol.As32())
	RORXL(U8(24), symbol.As32(), r.color.As32())
	ANDL(U32(0xff0), reds.As32())
	SHLL(U8(16-4), reds.As32())
	SHRL(U8(4), blues.As32())
	ORL(r.opaque, blues.As32())
	ORL(reds.As32(), r.color.As32())
	ORL(blues.As32(), r.color.As32())
	if !cached {
		return
	}

	// A cached colour goes back where it came from, so that no later pixel waits for its hash.
	to, from := r.slot(), GP64()
	MOVQ(I32(-1), from)
	SUBQ(U32(firstCached), symbol)
	CMOVQCC(symbol, from)
	CMOVQCC(symbol, to)
	CMOVLCC(pixelAt(r.cache, from), r.color.As32())
	MOVL(r.color.As32(), pixelAt(r.cache, to))
	// Only a zero from a place that was never filled has another hash, which is 0.
	XORL(to.As32(), to.As32())
	TESTQ(from, from)
	SETLE(to.As8())
	ORL(r.color.As32(), to.As32())
	JZ(LabelRef("remember"))
}

// readSingly reads a pixel symbol by symbol, and stops at a copy.
func (r *colorReader) readSingly() {
	// consume moves past a symbol, which starts at the bottom of from.
	consume := func(length, from Register) {
		SHRXQ(length, from, r.input)
		ADDQ(length, r.at)
	}
	channel := func(name string, code, shift int, from Register) {
		value, length := r.symbol(name, code)
		consume(length, from)
		SHLL(U8(shift), value.As32())
		ORL(value.As32(), r.color.As32())
	}
	value, length := r.symbol("green", green)
	CMPQ(value, U32(256))
	JB(LabelRef("literal"))
	SUBQ(U32(firstCached), value)
	JB(LabelRef("done"))
	consume(length, r.ahead)
	MOVL(pixelAt(r.cache, value), r.color.As32())
	JMP(LabelRef("remember"))

	Label("literal")
	consume(length, r.ahead)
	RORXL(U8(24), value.As32(), r.color.As32())
	channel("red", red, 16, r.input)
	r.peek(r.ahead)
	channel("blue", blue, 0, r.ahead)
	CMPQ(r.field(alpha), U8(0))
	JEQ(LabelRef("opaque"))
	channel("alpha", alpha, 24, r.input)
	JMP(LabelRef("remember"))
	Label("opaque")
	ORL(r.opaque, r.color.As32())
	Label("remember")
	MOVL(r.color.As32(), pixelAt(r.cache, r.slot()))
}

// symbol returns the next symbol of a code, and its length.
func (r *colorReader) symbol(name string, code int) (value, length GPVirtual) {
	value, length = GP64(), r.root(code, r.input)
	split := func() {
		MOVL(length.As32(), value.As32())
		SHRL(U8(4), value.As32())
		ANDL(U8(15), length.As32())
	}
	split()
	CMPQ(length, U8(rootBits))
	JA(LabelRef(name + "Long"))
	Label(name + "Found")
	r.rare = append(r.rare, func() {
		Label(name + "Long")
		table := GP64()
		MOVQ(r.field(code+8), table)
		BZHIQ(length, r.input, length)
		SHRQ(U8(rootBits), length)
		ADDQ(value, length)
		MOVWLZX(Mem{Base: table, Index: length, Scale: 2}, length.As32())
		split()
		JMP(LabelRef(name + "Found"))
	})
	return value, length
}
