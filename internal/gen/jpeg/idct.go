package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // Reads as assembly.

	"github.com/mmcloughlin/avo/reg"

	"github.com/tfshard/tfshard/internal/gen/vector"
)

// Each 16-byte lane of a register works on one block, four lines at a time.
// A 32-bit element holds two frequencies of a line, ready for VPMADDWD.

// A pass is the transform in one direction.
type pass struct {
	rounding                Op
	shift                   U8
	evenWeights, oddWeights []Op
}

var (
	columnRounding = vector.Repeat[int32]("columnRounding", 1<<10)
	rowRounding    = vector.Repeat[int32]("rowRounding", 1<<17+128<<18)

	evenWeights = weights("evenWeights", 8192, 8192, 8192, -8192, 10703, 4433, 4433, -10704)
	oddWeights  = weights("oddWeights",
		11363, 9633, 6437, 2260,
		9633, -2259, -11362, -6436,
		6437, -11362, 2261, 9633,
		2260, -6436, 9633, -11363)
	transpose4x4 = vector.Table[uint8]("transpose4x4", 32, func(i int) int { return i%4*4 + i%16/4 })
)

// weights defines a vector for each two values.
func weights(name string, values ...int) (vectors []Mem) {
	for i := 0; i < len(values); i += 2 {
		vectors = append(vectors, vector.Repeat[int16](fmt.Sprint(name, i/2), values[i], values[i+1]))
	}
	return vectors
}

// passes returns the transforms down the columns and along the rows.
func passes() (columns, rows pass) {
	var even, odd []Op
	for i := range evenWeights {
		even, odd = append(even, constant(evenWeights[i])), append(odd, constant(oddWeights[2*i]), constant(oddWeights[2*i+1]))
	}
	return pass{constant(columnRounding), 11, even, odd}, pass{constant(rowRounding), 18, even, odd}
}

// even returns the four samples that the even frequencies give, before scaling.
func (p pass) even(in []Op) [4]Op {
	sum := apply(VPADDD, p.rounding, apply(VPMADDWD, p.evenWeights[0], in[0]))
	difference := apply(VPADDD, p.rounding, apply(VPMADDWD, p.evenWeights[1], in[0]))
	outer, inner := apply(VPMADDWD, p.evenWeights[2], in[1]), apply(VPMADDWD, p.evenWeights[3], in[1])
	first, last := butterfly(sum, outer)
	second, third := butterfly(difference, inner)
	return [4]Op{first, second, third, last}
}

// transform4 returns samples 0 and 1, and then 2 and 3, as words.
func (p pass) transform4(in ...Op) (_, _ Op) {
	even := p.even(in)
	return p.pack(even[0], even[1]), p.pack(even[2], even[3])
}

// transform8 returns samples 0 and 1, 2 and 3, and so on, as words.
func (p pass) transform8(in ...Op) (out [4]Op) {
	even := p.even(in)
	mirrored := func(i int) (_, _ Op) {
		odd := apply(VPMADDWD, p.oddWeights[2*i], in[2])
		vector.AddProducts(odd, p.oddWeights[2*i+1], in[3])
		return butterfly(even[i], odd)
	}
	for i := range 2 {
		first, last := mirrored(2 * i)
		second, penultimate := mirrored(2*i + 1)
		out[i], out[3-i] = p.pack(first, second), p.pack(penultimate, last)
	}
	return out
}

func butterfly(a, b Op) (sum, difference Op) { return apply(VPADDD, b, a), apply(VPSUBD, b, a) }

func (p pass) pack(a, b Op) Op {
	return apply(VPACKSSDW, apply(VPSRAD, p.shift, b), apply(VPSRAD, p.shift, a))
}

// turn takes four rows of four columns, and returns each two columns as the input of a pass.
func turn(upper, lower Op) []Op {
	return []Op{apply(VSHUFPS, U8(0x88), lower, upper), apply(VSHUFPS, U8(0xDD), lower, upper)}
}

// toRows takes four columns of four rows, and returns the rows as bytes.
func toRows(left, right Op) Op {
	return apply(VPSHUFB, constant(transpose4x4), apply(VPACKUSWB, right, left))
}

// eachGroup emits the loop of a transform, over as many blocks at a time as a register has lanes. Its
// body reads dequantized vectors through in, and calls nextRow for the address of each row of samples.
func eachGroup(side int, body func(in func(i int) Op, nextRow func() Mem)) {
	out, stride, steps := vector.Word("out"), vector.Word("stride"), vector.Word("steps")
	blocks, n, group := vector.Base("blocks"), vector.Len("blocks"), make([]Mem, vector.Size/16)
	Label("group")
	for i := range group {
		group[i].Base = GP64()
		MOVQ(Mem{Base: blocks, Disp: 8 * i}, group[i].Base)
	}
	var row reg.Register
	body(func(i int) Op {
		var parts []Mem
		for _, block := range group {
			parts = append(parts, block.Offset(16*i))
		}
		return apply(VPMULLW, vector.InEachLane(Mem{Base: steps, Disp: 16 * i}), vector.Lanes(parts...))
	}, func() Mem {
		if row == nil {
			row = GP64()
			MOVQ(out, row)
		} else {
			ADDQ(stride, row)
		}
		return Mem{Base: row}
	})
	ADDQ(U8(8*len(group)), blocks)
	ADDQ(U8(side*len(group)), out)
	SUBQ(U8(len(group)), n)
	JNZ(LabelRef("group"))
	VZEROUPPER()
	RET()
}

var evensFirst = vector.Table[uint8]("evensFirst", 8, func(i int) int { return i%4*2 + i/4 })

func inverse8x8() {
	kernel(vector.Name("inverse8x8"))
	columns, rows := passes()
	eachGroup(8, func(in func(int) Op, nextRow func() Mem) {
		left := columns.transform8(in(0), in(2), in(4), in(6))
		right := columns.transform8(in(1), in(3), in(5), in(7))
		for i := 0; i < 4; i += 2 {
			x := rows.transform8(append(turn(left[i], left[i+1]), turn(right[i], right[i+1])...)...)
			first, second := toRows(x[0], x[1]), toRows(x[2], x[3])
			storeTwoRows(apply(VPUNPCKLDQ, second, first), nextRow)
			storeTwoRows(apply(VPUNPCKHDQ, second, first), nextRow)
		}
	})
}

// storeTwoRows takes eight samples of each of two rows in every lane.
func storeTwoRows(samples Op, nextRow func() Mem) {
	if vector.Wide() {
		both := apply(VPERMQ, samples, apply(VPMOVZXBQ, evensFirst))
		VMOVDQU64(both.AsY(), nextRow())
		VEXTRACTI64X4(U8(1), both, nextRow())
		return
	}
	both := apply(VPERMQ, U8(0xD8), samples)
	VMOVDQU(both.AsX(), nextRow())
	VEXTRACTI128(U8(1), both, nextRow())
}

func inverse4x4() {
	sideBySide := vector.Repeat[int32]("sideBySide", 0, 4, 1, 5, 2, 6, 3, 7)
	kernel("inverse4x4Asm")
	columns, rows := passes()
	eachGroup(4, func(in func(int) Op, nextRow func() Mem) {
		samples := toRows(rows.transform4(turn(columns.transform4(in(0), in(1)))...))
		fourRows, lower := apply(VPERMD, samples, vector.Loaded(sideBySide)), XMM()
		VEXTRACTI128(U8(1), fourRows, lower)
		for _, twoRows := range []Op{fourRows.AsX(), lower} {
			VMOVQ(twoRows, nextRow())
			VMOVHPS(twoRows, nextRow())
		}
	})
}

func inverse2x2() {
	// The signs of the left and of the right coefficients in each of the four samples.
	leftSigns := vector.Repeat[int16]("leftSigns", 1, 1, 1, 1, 1, -1, 1, -1)
	rightSigns := vector.Repeat[int16]("rightSigns", 1, 1, -1, -1, 1, -1, -1, 1)
	rounding := vector.Repeat[int32]("rounding2x2", 4+128<<3)
	kernel("inverse2x2Asm")
	eachGroup(2, func(in func(int) Op, nextRow func() Mem) {
		both := in(0)
		left := apply(VPMADDWD, leftSigns, apply(VPSHUFD, U8(0x00), both))
		right := apply(VPMADDWD, rightSigns, apply(VPSHUFD, U8(0x55), both))
		sums, second := apply(VPSRAD, U8(3), apply(VPADDD, rounding, apply(VPADDD, left, right))), XMM()
		samples := sums.AsX()
		VEXTRACTI128(U8(1), sums, second)
		VPACKSSDW(second, samples, samples)
		VPSHUFD(U8(0xD8), samples, samples)
		VPACKUSWB(samples, samples, samples)
		VMOVD(samples, nextRow())
		VPEXTRD(U8(1), samples, nextRow())
	})
}
