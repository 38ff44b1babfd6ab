package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/reg"     //nolint:revive // Reads as assembly.

	"github.com/tfshard/tfshard/internal/gen/median"
	"github.com/tfshard/tfshard/internal/gen/vector"
)

var network = median.Network[VecVirtual]{
	Least:    func(a, b VecVirtual) VecVirtual { return apply(VPMINUB, a, b) },
	Greatest: func(a, b VecVirtual) VecVirtual { return apply(VPMAXUB, a, b) },
}

func median3() { descend("median3Asm", network.Sorted, network.OfSorted) }

// median5 stores the upper row last, since a lone row is passed as both.
func median5() {
	vector.Function("median5Asm", "func(upper, lower, band *uint8, n, stride, step int)")
	band, stride, step := word("band"), word("stride"), word("step")
	cover(word("n"), 32, func(i Register) {
		network.OfFives(func(y int) func() VecVirtual {
			sample := GP64()
			IMUL3Q(U8(y), stride, sample)
			ADDQ(band, sample)
			return func() VecVirtual {
				defer ADDQ(step, sample)
				return loaded(indexed(sample, i, 0))
			}
		}, func(y int, v VecVirtual) { VMOVDQU(v, indexed(word([]string{"upper", "lower"}[y]), i, 0)) })
	})
	finish()
}

// countsSize is the number of bytes in a columnCounts.
const countsSize = 256

// recount moves the counts of n columns down by a row.
func recount() {
	// From v bytes before its middle, this has a one for each value that v does not exceed.
	ramp := vector.Table[uint8]("ramp", 2*countsSize, func(i int) int { return i / countsSize })
	vector.Function("recountAsm", "func(columns, entering, leaving *uint8, n, step int)")
	columns, entering, leaving, step := word("columns"), word("entering"), word("leaving"), word("step")
	middle := GP64()
	LEAQ(ramp.Offset(countsSize), middle)
	repeat("column", word("n"), func() {
		ones := func(sample Register) Register {
			v := GP64()
			MOVBQZX(at(sample, 0), v)
			ADDQ(step, sample)
			NEGQ(v)
			return v
		}
		added, removed := ones(entering), ones(leaving)
		for k := 0; k < countsSize; k += 32 {
			counts := apply(VPADDB, indexed(middle, added, k), loaded(at(columns, k)))
			VMOVDQU(apply(VPSUBB, indexed(middle, removed, k), counts), at(columns, k))
		}
		ADDQ(U32(countsSize), columns)
	})
	finish()
}

// medianAcross keeps the window's counts less the number that the median needs.
// The median is then the number of values whose total is negative.
func medianAcross() {
	vector.Function("medianAcrossAsm", "func(dst, columns *uint8, n, size, needed, step int)")
	dst, leaving, n, step := word("dst"), word("columns"), word("n"), word("step")
	totals, span, x := GP64(), word("size"), GP64()
	LEAQ(AllocLocal(2*countsSize+32).Offset(31), totals)
	ANDQ(I8(-32), totals)
	MOVQ(U32(1), x)
	SUBQ(span, x)
	IMUL3Q(U32(countsSize), span, span)
	start, signs, zeros := YMM(), splat(0xff01ff01), vector.Zero()
	VMOVQ(word("needed"), start.AsX())
	VPSUBW(apply(VPBROADCASTW, start.AsX()), zeros, start)
	for k := 0; k < 2*countsSize; k += 32 {
		VMOVDQA(start, at(totals, k))
	}

	Label("column")
	negatives := vector.Zero()
	for k := 0; k < countsSize; k += 32 {
		in, out := loaded(indexed(leaving, span, k)), loaded(at(leaving, k))
		var halves [2]VecVirtual
		for h, unpack := range []any{VPUNPCKLBW, VPUNPCKHBW} {
			halves[h] = apply(VPADDW, at(totals, 2*k+32*h), apply(VPMADDUBSW, signs, apply(unpack, out, in)))
			VMOVDQA(halves[h], at(totals, 2*k+32*h))
		}
		VPSUBB(apply(VPCMPGTB, apply(VPACKSSWB, halves[0], halves[1]), zeros), negatives, negatives)
	}
	ADDQ(U32(countsSize), leaving)
	INCQ(x)
	JLE(LabelRef("column")) // The window is not full yet.
	VPEXTRB(U8(0), addQuarters(apply(VPSADBW, zeros, negatives)), at(dst, 0))
	ADDQ(step, dst)
	CMPQ(x, n)
	JLT(LabelRef("column"))
	finish()
}
