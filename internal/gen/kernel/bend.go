package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/reg"     //nolint:revive // Reads as assembly.

	"github.com/tfshard/tfshard/internal/gen/vector"
)

// The fields of a bendRow.
const bendSlopes, bendOrigins, bendLimits, bendBetween, bendBias, bendFraction, bendStride, bendPlane = 0, 12, 24, 32, 36, 40, 44, 48

const (
	droppedBits = 5
	noByte      = 0x80
)

var (
	firstColumns = vector.Table[int32]("firstColumns", 8, func(i int) int { return i })
	eightColumns = vector.Repeat[int32]("eightColumns", 8)
	wholePlace   = vector.Repeat[int32]("wholePlace", 1<<placeBits)
	placeScale   = vector.Repeat[int32]("placeScale", (127+placeBits)<<23) // The same as a float.
	halfLevel    = vector.Repeat[int32]("halfLevel", 1<<(2*placeBits-droppedBits-1))
)

// bend makes eight pixels at a time, and writes up to 32 bytes past the last. It loads
// each pixel's left and right neighbours together, which is faster than a gather.
func bend(name string, channels int) {
	vector.Function(name, "func(dst, src *uint8, n int, shifts, row *float32)")
	dst, row, shifts, plane, upperRow, lowerRow := word("dst"), word("row"), word("shifts"), GP64(), word("src"), GP64()
	MOVQ(at(row, bendPlane), plane)
	SHLQ(U8(2), plane)
	MOVLQSX(at(row, bendStride), lowerRow)
	ADDQ(upperRow, lowerRow)
	field := func(offset int) VecVirtual { return apply(VPBROADCASTD, at(row, offset)) }
	columns, offsets := loaded(firstColumns), AllocLocal(32)
	// lanes declares a shuffle that is the same in both lanes.
	lanes := func(what string, pick func(i int) int) Mem {
		return vector.Table[uint8](name+what, 32, func(i int) int { return pick(i % 16) })
	}
	// Of two pixels' 8 bytes, this puts the pairs of red and green of each first, and then those of blue.
	pairUp := lanes("PairUp", func(i int) int { return i/4%2*8 + min(i/8*2+i/2%2, channels-1) + i%2*channels })
	widen := func(what string, first int) Mem {
		return lanes(what, func(i int) int { return [4]int{i + first, noByte, i + first - 1, noByte}[i%4] })
	}
	firstPair, secondPair := widen("FirstPair", 0), widen("SecondPair", 2)
	compact := lanes("Compact", func(i int) int { return min(i/channels, 3)*4 + i%channels })

	sweep("pixels", word("n"), 8, func(Register) {
		x := apply(VCVTDQ2PS, columns)
		VPADDD(eightColumns, columns, columns)
		along := func(i int) VecVirtual {
			return apply(VADDPS, field(bendOrigins+4*i), apply(VMULPS, field(bendSlopes+4*i), x))
		}
		w := along(2)
		// place returns the whole pixels along an axis, and the pair of weights for them and the next.
		place := func(axis int, shifts Register) (whole, weights VecVirtual) {
			above := loaded(at(shifts, 0))
			change := apply(VSUBPS, above, loaded(Mem{Base: shifts, Index: plane, Scale: 2}))
			shift := apply(VADDPS, above, apply(VMULPS, field(bendBetween), change))
			free := apply(VADDPS, field(bendBias), apply(VADDPS, shift, apply(VDIVPS, w, along(axis))))
			fixed := apply(VCVTTPS2DQ, apply(VMULPS, placeScale, apply(VMINPS, field(bendLimits+4*axis), apply(VMAXPS, vector.Zero(), free))))
			fraction := apply(VPAND, field(bendFraction), fixed)
			return apply(VPSRLD, U8(placeBits), fixed), apply(VPSUBD, fraction, apply(VPOR, wholePlace, apply(VPSLLD, U8(16), fraction)))
		}
		shiftsDown := GP64()
		LEAQ(indexed(shifts, plane, 0), shiftsDown)
		column, across := place(0, shifts)
		line, down := place(1, shiftsDown)
		ADDQ(U8(32), shifts)
		if channels == 3 {
			VPADDD(apply(VPADDD, column, column), column, column)
		}
		VMOVDQU(apply(VPADDD, column, apply(VPMULLD, field(bendStride), line)), offsets)

		var loads [2][2]VecVirtual // For the upper and the lower row, pixels 0, 1, 4, 5 and pixels 2, 3, 6, 7.
		for i := range 8 {
			offset := GP64()
			MOVL(offsets.Offset(4*i), offset.As32())
			for k, source := range []Register{upperRow, lowerRow} {
				eight, into := apply(VPBROADCASTQ, indexed(source, offset, 0)), &loads[k][i/2%2]
				if slot := i/4*2 + i%2; slot > 0 {
					eight = apply(VPBLENDD, U8(3<<(2*slot)), eight, *into)
				}
				*into = eight
			}
		}
		var blended [2][3]VecVirtual
		for k, halves := range loads {
			low, high := apply(VPSHUFB, pairUp, halves[0]), apply(VPSHUFB, pairUp, halves[1])
			pairs := apply(VPUNPCKLQDQ, high, low)
			for c := range channels {
				if c == 2 {
					pairs = apply(VPUNPCKHQDQ, high, low)
				}
				blended[k][c] = apply(VPMADDWD, across, apply(VPSHUFB, []Mem{firstPair, secondPair}[c%2], pairs))
			}
		}
		var out VecVirtual
		for c := range channels {
			both := apply(VPBLENDW, U8(0xaa), apply(VPSLLD, U8(16-droppedBits), blended[1][c]), apply(VPSRLD, U8(droppedBits), blended[0][c]))
			level := apply(VPSRLD, U8(2*placeBits-droppedBits), apply(VPADDD, halfLevel, apply(VPMADDWD, down, both)))
			if c > 0 {
				level = apply(VPOR, out, apply(VPSLLD, U8(8*c), level))
			}
			out = level
		}
		VPSHUFB(compact, out, out)
		VMOVDQU(out.AsX(), at(dst, 0))
		VEXTRACTI128(U8(1), out, at(dst, 4*channels))
		ADDQ(U8(8*channels), dst)
	})
	finish()
}
