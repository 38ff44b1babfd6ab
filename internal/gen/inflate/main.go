// Command inflate generates the kernels of internal/codec/inflate.
package main

//go:generate go run . -out ../../codec/inflate/kernels_amd64.s -stubs ../../codec/inflate/kernels_amd64.go -pkg inflate

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // Reads as assembly.
	"github.com/mmcloughlin/avo/reg"

	"github.com/tfshard/tfshard/internal/gen/vector"
)

func main() {
	ConstraintExpr("!noasm")
	decode()
	vector.Widely(decode)
	sum()
	vector.Widely(sumWide)
	Generate()
}

// The flags of a table entry. See huffman.go in internal/codec/inflate.
const isRare, isLiteral = 1 << 6, 1 << 7

// A decoder holds the registers of the symbol loop. Shifts read only the low 6
// bits of a count and BZHI the low 8, so a whole entry serves as its own width,
// and only the low 6 bits of count mean anything.
type decoder struct {
	in, bits, count, out, entry      reg.GPVirtual
	nextLiteral, nextDistance        reg.GPVirtual // What each table says of the code after entry's.
	literals, literalMask, distances reg.Register
	inLimit, outLimit, outStart      Mem
	distanceMask                     Mem
}

func decode() {
	vector.Function(vector.Name("decode"), "func(data []byte, next int, bits uint64, count uint, buffer []byte, n int, "+
		"literals *uint32, literalMask uint64, distances *uint32, distanceMask uint64) "+
		"(newNext int, newBits uint64, newCount uint, newN int)",
		vector.Name("decode")+" does the work of decodeCommonSymbols. It may write Slack bytes past buffer.")
	d := loadDecoder()
	d.refill()
	d.lookUp()

	// At the top, at least 56 bits are counted and entry is that of the next code.
	Label("ahead")
	d.lookAhead()
	Label("symbol")
	CMPQ(d.out, d.outLimit)
	JAE(LabelRef("done"))
	TESTB(U8(isLiteral), d.entry.As8())
	JZ(LabelRef("match"))
	for range 2 {
		d.literal()
		TESTB(U8(isLiteral), d.entry.As8())
		JZ(LabelRef("next"))
	}
	d.literal()
	Label("next")
	d.refill()
	JMP(LabelRef("symbol"))

	Label("match")
	d.match()

	Label("done")
	d.store()
	VZEROUPPER()
	RET()
}

func loadDecoder() *decoder {
	d := &decoder{
		in: GP64(), bits: GP64(), count: GP64(), out: GP64(), entry: GP64(), nextLiteral: GP64(), nextDistance: GP64(),
		inLimit: AllocLocal(8), outLimit: AllocLocal(8), outStart: AllocLocal(8), distanceMask: AllocLocal(8),
	}
	Load(Param("data").Base(), d.in)
	end := vector.Len("data")
	LEAQ(Mem{Base: d.in, Index: end, Scale: 1, Disp: -8}, end)
	MOVQ(end, d.inLimit)
	ADDQ(vector.Word("next"), d.in)

	Load(Param("buffer").Base(), d.out)
	MOVQ(d.out, d.outStart)
	end = vector.Len("buffer")
	ADDQ(d.out, end)
	MOVQ(end, d.outLimit)
	ADDQ(vector.Word("n"), d.out)

	Load(Param("bits"), d.bits)
	Load(Param("count"), d.count)
	MOVQ(vector.Word("distanceMask"), d.distanceMask)
	d.literals, d.literalMask, d.distances = vector.Word("literals"), vector.Word("literalMask"), vector.Word("distances")
	return d
}

func (d *decoder) store() {
	SUBQ(vector.Base("data"), d.in)
	Store(d.in, Return("newNext"))
	Store(d.bits, Return("newBits"))
	ANDQ(U8(63), d.count)
	Store(d.count, Return("newCount"))
	SUBQ(d.outStart, d.out)
	Store(d.out, Return("newN"))
}

// refill counts at least 56 bits, or leaves the loop near the input's end.
func (d *decoder) refill() {
	CMPQ(d.in, d.inLimit)
	JG(LabelRef("done"))
	word, room := GP64(), GP64()
	SHLXQ(d.count, Mem{Base: d.in}, word)
	ORQ(word, d.bits)
	MOVL(U32(56), room.As32())
	ANDNL(room.As32(), d.count.As32(), room.As32())
	SHRL(U8(3), room.As32())
	ADDQ(room, d.in)
	ORL(U8(56), d.count.As32())
}

func (d *decoder) lookUp() {
	MOVQ(d.bits, d.entry)
	ANDQ(d.literalMask, d.entry)
	MOVL(Mem{Base: d.literals, Index: d.entry, Scale: 4}, d.entry.As32())
}

// lookAhead looks up the code after entry's in both tables. It comes before the
// branch on entry, so the loads go on while a wrong guess at that branch is undone.
func (d *decoder) lookAhead() {
	SHRXQ(d.entry, d.bits, d.nextLiteral)
	MOVQ(d.distanceMask, d.nextDistance)
	ANDQ(d.nextLiteral, d.nextDistance)
	ANDQ(d.literalMask, d.nextLiteral)
	MOVL(Mem{Base: d.literals, Index: d.nextLiteral, Scale: 4}, d.nextLiteral.As32())
	MOVL(Mem{Base: d.distances, Index: d.nextDistance, Scale: 4}, d.nextDistance.As32())
}

// detail returns bits 8 to 15 of an entry, with garbage above them.
func detail(entry reg.GPVirtual) reg.GPVirtual {
	v := GP64()
	RORXL(U8(8), entry.As32(), v.As32())
	return v
}

// literal writes the one or two literals of entry, and moves on to the next code.
func (d *decoder) literal() {
	SHRXQ(d.entry, d.bits, d.bits)
	SUBL(d.entry.As32(), d.count.As32())
	n := detail(d.entry)
	SHRL(U8(16), d.entry.As32())
	MOVW(d.entry.As16(), Mem{Base: d.out})
	ANDL(U8(3), n.As32())
	ADDQ(n, d.out)
	MOVL(d.nextLiteral.As32(), d.entry.As32())
	d.lookAhead()
}

// number returns the length or distance of the entry for the code at the bottom of bits.
func number(entry, bits reg.GPVirtual) reg.GPVirtual {
	n := GP64()
	BZHIQ(entry, bits, n)
	base := detail(entry)
	SHRXQ(base, n, n)
	MOVL(entry.As32(), base.As32())
	SHRL(U8(16), base.As32())
	ADDQ(base, n)
	return n
}

// match consumes nothing until the whole match is known to be valid.
func (d *decoder) match() {
	TESTB(U8(isRare), d.entry.As8())
	JNZ(LabelRef("done"))
	rest, second := GP64(), d.nextDistance
	SHRXQ(d.entry, d.bits, rest)
	TESTB(U8(isRare), second.As8())
	JNZ(LabelRef("done"))
	distance, from := number(second, rest), GP64()
	MOVQ(d.out, from)
	SUBQ(distance, from)
	CMPQ(from, d.outStart)
	JL(LabelRef("done"))

	SUBL(second.As32(), d.count.As32())
	SHRXQ(second, rest, rest)
	length := number(d.entry, d.bits)
	SUBL(d.entry.As32(), d.count.As32())
	MOVQ(rest, d.bits)
	d.lookUp()
	to := GP64()
	MOVQ(d.out, to)
	ADDQ(length, d.out)
	if vector.Wide() {
		d.permuteMatch(from, to, distance)
	} else {
		d.copyMatch(from, to, distance)
	}
}

// permuteMatch is copyMatch with no branch on the distance, which cannot be predicted. Each vector goes through
// a permutation that repeats its first bytes if the match is near, and changes nothing if it is 64 or more away.
func (d *decoder) permuteMatch(from, to, distance reg.GPVirtual) {
	patterns := vector.Table[uint8]("widePatterns", 64*64, func(i int) int { return i % 64 % (i/64 + 1) })
	steps := vector.Table[uint8]("wideSteps", 64, func(i int) int { return 64 - 64%(i+1) })
	step, period, pattern := GP64(), GP64(), ZMM()
	MOVL(U32(64), period.As32())
	CMPQ(distance, period)
	CMOVQCS(distance, period)
	LEAQ(steps, step)
	MOVBQZX(Mem{Base: step, Index: period, Scale: 1, Disp: -1}, step)
	LEAQ(patterns, distance)
	SHLQ(U8(6), period)
	VMOVDQU64(Mem{Base: distance, Index: period, Scale: 1, Disp: -64}, pattern)
	SHRQ(U8(12), period)
	SHLQ(U8(6), period) // Now how far the source moves each time: 64 for a far match, and 0 for a near one.

	Label("copy")
	for range 2 {
		VMOVDQU64(vector.Apply(VPERMB, Mem{Base: from}, pattern), Mem{Base: to})
		ADDQ(period, from)
		ADDQ(step, to)
	}
	CMPQ(to, d.out)
	JB(LabelRef("copy"))
	d.refill()
	JMP(LabelRef("ahead"))
}

// copyMatch copies from from to to, until to reaches out.
func (d *decoder) copyMatch(from, to, distance reg.GPVirtual) {
	repeat := func(label string) {
		CMPQ(to, d.out)
		JB(LabelRef(label))
		d.refill()
		JMP(LabelRef("ahead"))
	}
	copyBy := func(label string, v reg.VecVirtual) {
		Label(label)
		for i := range 2 {
			VMOVDQU(Mem{Base: from, Disp: i * int(v.Size())}, v)
			VMOVDQU(v, Mem{Base: to, Disp: i * int(v.Size())})
		}
		ADDQ(U8(2*v.Size()), from)
		ADDQ(U8(2*v.Size()), to)
		repeat(label)
	}
	CMPQ(distance, U8(32))
	JB(LabelRef("near"))
	copyBy("far", YMM())

	Label("near")
	CMPQ(distance, U8(16))
	JBE(LabelRef("pattern"))
	copyBy("halves", XMM())

	// The bytes repeat within a vector, which is stored at whole periods.
	Label("pattern")
	patterns := vector.Table[uint8]("patterns", 16*32, func(i int) int { return i % 32 % (i/32 + 1) })
	steps := vector.Table[uint8]("steps", 16, func(i int) int { return 32 - 32%(i+1) })
	step, pattern := GP64(), YMM()
	VBROADCASTI128(Mem{Base: from}, pattern)
	LEAQ(steps, step)
	MOVBQZX(Mem{Base: step, Index: distance, Scale: 1, Disp: -1}, step)
	LEAQ(patterns, from)
	SHLQ(U8(5), distance)
	VPSHUFB(Mem{Base: from, Index: distance, Scale: 1, Disp: -32}, pattern, pattern)
	Label("fill")
	VMOVDQU(pattern, Mem{Base: to})
	VMOVDQU(pattern, Mem{Base: to, Index: step, Scale: 1})
	LEAQ(Mem{Base: to, Index: step, Scale: 2}, to)
	repeat("fill")
}

func sum() {
	vector.Function("sumAsm", "func(data []byte) (plain, weighted uint32)",
		"sumAsm does the work of sumVectors for a positive multiple of 64 bytes.")
	data, n := vector.Base("data"), vector.Len("data")
	weights := vector.Table[uint8]("weights", 64, func(i int) int { return 64 - i })
	ones, zero := vector.Loaded(vector.Repeat[int16]("ones", 1)), vector.Zero()
	// earlier adds up plain as it was before each step, which weighs 64 more each time.
	plain, earlier, weighted := vector.Zero(), vector.Zero(), vector.Zero()

	Label("step")
	VPADDD(plain, earlier, earlier)
	var sums, products [2]reg.VecVirtual
	for i := range 2 {
		v := vector.Loaded(Mem{Base: data, Disp: 32 * i})
		sums[i] = vector.Apply(VPSADBW, zero, v)
		products[i] = vector.Apply(VPMADDWD, ones, vector.Apply(VPMADDUBSW, weights.Offset(32*i), v))
	}
	VPADDD(vector.Apply(VPADDD, sums[0], sums[1]), plain, plain)
	VPADDD(vector.Apply(VPADDD, products[0], products[1]), weighted, weighted)
	ADDQ(U8(64), data)
	SUBQ(U8(64), n)
	JA(LabelRef("step"))

	VPADDD(vector.Apply(VPSLLD, U8(6), earlier), weighted, weighted)
	returnSums(plain, weighted)
}

func sumWide() {
	vector.Function("sumWideAsm", "func(data []byte) (plain, weighted uint32)")
	data, n := vector.Base("data"), vector.Len("data")
	weights, zero := vector.Loaded(vector.Table[uint8]("wideWeights", 64, func(i int) int { return 64 - i })), vector.Zero()
	ones := vector.Loaded(vector.Table[int16]("wideOnes", 32, func(int) int { return 1 }))
	plain, earlier, weighted := vector.Zero(), vector.Zero(), vector.Zero()

	Label("step")
	v := vector.Loaded(Mem{Base: data})
	VPADDD(plain, earlier, earlier)
	VPADDD(vector.Apply(VPSADBW, zero, v), plain, plain)
	VPADDD(vector.Apply(VPMADDWD, ones, vector.Apply(VPMADDUBSW, weights, v)), weighted, weighted)
	ADDQ(U8(64), data)
	SUBQ(U8(64), n)
	JA(LabelRef("step"))

	VPADDD(vector.Apply(VPSLLD, U8(6), earlier), weighted, weighted)
	fold := func(v reg.VecVirtual) reg.VecVirtual {
		half := YMM()
		VEXTRACTI64X4(U8(1), v, half)
		VPADDD(v.AsY(), half, half)
		return half
	}
	returnSums(fold(plain), fold(weighted))
}

// returnSums adds up the eight numbers in each register, and returns the totals.
func returnSums(plain, weighted reg.VecVirtual) {
	total, upper, result := YMM(), XMM(), GP32()
	VPHADDD(weighted, plain, total)
	VPHADDD(total, total, total)
	VEXTRACTI128(U8(1), total, upper)
	VPADDD(total.AsX(), upper, upper)
	for i, name := range []string{"plain", "weighted"} {
		VPEXTRD(U8(i), upper, result)
		Store(result, Return(name))
	}
	VZEROUPPER()
	RET()
}
