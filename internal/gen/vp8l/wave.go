package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/reg"     //nolint:revive // Reads as assembly.

	"github.com/tfshard/tfshard/internal/gen/vector"
)

const waveRows, waveStart = 16, 31

// wave holds a pixel of each row in a vector. It transposes squares of 16 pixels into scratch, predicts
// them column by column, and transposes them back. It works on complements, which VPAVGB rounds down.
func wave() {
	lanes := func(name string, element func(k int) int) Mem { return vector.Table[int32](name, waveRows, element) }
	all, places := lanes("all", func(int) int { return -1 }), lanes("places", func(k int) int { return waveStart - 2*k })
	ownMode := vector.Table[uint8]("ownMode", 64, func(i int) int { return i&12 + i/16 })
	zips := [2]Mem{
		lanes("zipLow", func(k int) int { return k%2*waveRows + k/2 }),
		lanes("zipHigh", func(k int) int { return k%2*waveRows + k/2 + waveRows/2 }),
	}
	vector.Function("waveWideAsm", "func(first *uint32, width, steps int, modes *uint32, bits int, scratch *uint32)")
	first, width, steps, scratch, slant := word("first"), word("width"), word("steps"), word("scratch"), GP64()
	LEAQ(Mem{Base: width, Disp: -2}, slant) // From a pixel to the one of the next row.
	above := GP64()
	IMUL3Q(I32(-4), width, above)
	ADDQ(first, above)
	offsets := apply(VPMULLD, lanes("rows", func(k int) int { return k }), apply(VPBROADCASTD, slant.As32()))
	gather := func(from Mem) VecVirtual {
		v, every := vector.Zero(), K()
		KXNORW(every, every, every)
		VPGATHERDD(from.Idx(offsets, 4), every, v)
		return apply(VPXORD, all, v)
	}
	left, corner, top := gather(Mem{Base: first, Disp: -4}), gather(Mem{Base: above, Disp: -4}), gather(Mem{Base: above})
	// transpose moves a square from the rows to scratch, or back.
	transpose := func(back bool) {
		row, square := GP64(), make([]VecVirtual, waveRows)
		place := func(k int, inRows bool) Mem {
			switch {
			case !inRows:
				return Mem{Base: scratch, Disp: 64 * k}
			case k == 0:
				MOVQ(first, row)
			default:
				LEAQ(pixelAt(row, slant), row)
			}
			return Mem{Base: row}
		}
		for k := range square {
			square[k] = vector.Loaded(place(k, !back))
		}
		for range 4 {
			zipped := make([]VecVirtual, waveRows)
			for k := range zipped {
				zipped[k] = vector.Loaded(zips[k%2])
				VPERMI2D(square[k/2+waveRows/2], square[k/2], zipped[k])
			}
			square = zipped
		}
		for k, v := range square {
			vector.Move(v, place(k, back))
		}
	}
	x, done, shift := vector.Loaded(places), GP64(), apply(VPBROADCASTD, word("bits").(GPVirtual).As32())
	XORL(done.As32(), done.As32())

	Label("square")
	transpose(false)
	column, i := GP64(), GP64()
	SHRXQ(word("bits"), done, column)
	modes, firstColumn := vector.Loaded(pixelAt(word("modes"), column)), apply(VPBROADCASTD, column.As32())
	XORL(i.As32(), i.As32())
	Label("step")
	mode := apply(VPSHUFB, ownMode, apply(VPERMD, modes, apply(VPSUBD, firstColumn, apply(VPSRLVD, shift, x))))
	right := apply(VALIGND, U8(waveRows-1), apply(VPXORD, all, apply(VPBROADCASTD, Mem{Base: above, Disp: 4})), left)
	cell := Mem{Base: scratch, Index: i, Scale: 1}
	VPSUBB(cell, guessWide(mode, left, corner, top, right), left)
	vector.Move(apply(VPXORD, all, left), cell)
	VMOVDQA64(top, corner)
	VMOVDQA64(right, top)
	VPSUBD(all, x, x)
	ADDQ(U8(4), above)
	ADDQ(U8(64), i)
	CMPQ(i, U32(64*waveRows))
	JB(LabelRef("step"))
	transpose(true)
	ADDQ(U8(4*waveRows), first)
	ADDQ(U8(waveRows), done)
	CMPQ(done, steps)
	JB(LabelRef("square"))
	VZEROUPPER()
	RET()
}

// guessWide works out every mode's guess and keeps the one whose number fills each pixel's bytes. The slowest come last.
func guessWide(mode, left, corner, top, right VecVirtual) VecVirtual {
	numbers := vector.Table[uint8]("numbers", 64, func(i int) int { return i / 4 })
	guess := apply(VPBROADCASTD, vector.Table[int32]("notBlack", 2, func(int) int { return 1<<24 - 1 }))
	offer := func(number int, v VecVirtual) {
		chosen := K()
		VPCMPEQD_BCST(numbers.Offset(4*number), mode, chosen)
		VMOVDQA32(v, chosen, guess)
	}
	mean := func(a, b VecVirtual) VecVirtual { return apply(VPAVGB, a, b) }
	distance := func(v VecVirtual) VecVirtual {
		sum := vector.Zero()
		VPDPBUSD_BCST(numbers.Offset(4), apply(VPORD, excess(v, corner), excess(corner, v)), sum)
		return sum
	}
	offer(2, top)
	offer(4, corner)
	offer(8, mean(corner, top))
	offer(1, left)
	offer(6, mean(left, corner))
	offer(7, mean(left, top))
	offer(12, gradient(left, corner, top))
	offer(3, right)
	offer(9, mean(top, right))
	offer(5, mean(mean(left, right), top))
	offer(10, mean(mean(left, corner), mean(top, right)))
	further := K()
	VPCMPGTD(distance(top), distance(left), further)
	offer(11, apply(VPBLENDMD, left, top, further))
	offer(13, halfGradient(mean(left, top), corner, vector.Zero()))
	return guess
}
