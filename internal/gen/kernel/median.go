package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/reg"     //nolint:revive // Reads as assembly.

	"github.com/tfshard/tfshard/internal/gen/vector"
)

func least(a, b VecVirtual) VecVirtual    { return apply(VPMINUB, a, b) }
func greatest(a, b VecVirtual) VecVirtual { return apply(VPMAXUB, a, b) }

func middleOf(a, b, c VecVirtual) VecVirtual { return greatest(least(a, b), least(greatest(a, b), c)) }

// median3 sorts each row of three. The median is then the middle of the greatest
// low, the middle middle and the least high.
func median3() {
	descend("median3Asm", func(a, b, c VecVirtual) []VecVirtual {
		low, high := least(a, b), greatest(a, b)
		return []VecVirtual{least(low, c), greatest(low, least(high, c)), greatest(high, c)}
	}, func(a, b, c []VecVirtual) VecVirtual {
		return middleOf(greatest(greatest(a[0], b[0]), c[0]), middleOf(a[1], b[1], c[1]), least(least(a[2], b[2]), c[2]))
	})
}

// median5 holds just over half of a window in registers. Neither their least nor
// their greatest can be the median, so both make way for one more sample, until
// one is left. Two rows share the work on the four rows that their windows share.
func median5() {
	const size = 5
	vector.Function("median5Asm", "func(upper, lower, band *uint8, n, stride, step int)")
	band, stride, step := word("band"), word("stride"), word("step")
	cover(word("n"), 32, func(i Register) {
		// take adds a row of the window to what is held of the samples seen so far.
		take := func(held []VecVirtual, seen, y int) []VecVirtual {
			sample := GP64()
			IMUL3Q(U8(y), stride, sample)
			ADDQ(band, sample)
			for x := range size {
				if held = append(slices.Clone(held), loaded(indexed(sample, i, 0))); seen+x > size*size/2 {
					held = dropExtremes(held)
				}
				ADDQ(step, sample)
			}
			return held
		}
		var shared []VecVirtual
		for y := range size - 1 {
			shared = take(shared, y*size, 1+y)
		}
		// The upper row goes last, since a lone row is passed as both.
		VMOVDQU(take(shared, size*(size-1), size)[0], indexed(word("lower"), i, 0))
		VMOVDQU(take(shared, size*(size-1), 0)[0], indexed(word("upper"), i, 0))
	})
	finish()
}

// dropExtremes returns all but the least and the greatest of each column of bytes.
func dropExtremes(v []VecVirtual) []VecVirtual {
	order := func(low, high int) { v[low], v[high] = least(v[low], v[high]), greatest(v[low], v[high]) }
	last := len(v) - 1
	for i := range len(v) / 2 {
		order(i, last-i)
	}
	// The least is now in the first half, and the greatest in the second. Both have any middle.
	for i := 1; i < last/2; i++ {
		order(0, i)
		order(last-i, last)
	}
	v[last/2] = greatest(v[0], v[last/2])
	v[last-last/2] = least(v[last], v[last-last/2])
	return v[1:last]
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
