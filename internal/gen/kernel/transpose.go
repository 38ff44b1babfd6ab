package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/reg"     //nolint:revive // Reads as assembly.

	"github.com/tfshard/tfshard/internal/gen/vector"
)

// zip is one round of a transposition: it zips the first half of the
// registers with the second. After log2(len(rows)) rounds, rows are columns.
func zip(rows []VecVirtual, low, high any) (zipped []VecVirtual) {
	half := len(rows) / 2
	for i := range half {
		zipped = append(zipped, apply(low, rows[half+i], rows[i]), apply(high, rows[half+i], rows[i]))
	}
	return zipped
}

// transposeGray turns a tile of 16x16 bytes. Its upper rows go in the low lanes.
func transposeGray() {
	vector.Function("transposeGrayAsm", "func(dst, src *uint8, dstStride, srcStride int)")
	dst, src, dstStride, srcStride := word("dst"), word("src"), word("dstStride"), word("srcStride")
	rows := make([]VecVirtual, 8)
	for i := range rows {
		rows[i] = vector.Halves(at(src, 0), Mem{Base: src, Index: srcStride, Scale: 8})
		ADDQ(srcStride, src)
	}
	for range 3 {
		rows = zip(rows, VPUNPCKLBW, VPUNPCKHBW)
	}
	for _, columns := range rows {
		VPERMQ(U8(0b11_01_10_00), columns, columns)
		VMOVDQU(columns.AsX(), at(dst, 0))
		VEXTRACTI128(U8(1), columns, indexed(dst, dstStride, 0))
		LEAQ(Mem{Base: dst, Index: dstStride, Scale: 2}, dst)
	}
	finish()
}

// transposeRGB turns a tile of 8x8 pixels, four columns at a time, with each pixel widened to 32 bits.
func transposeRGB() {
	widen := table("widenRGB", 0, 1, 2, 0, 3, 4, 5, 0, 6, 7, 8, 0, 9, 10, 11, 0,
		4, 5, 6, 0, 7, 8, 9, 0, 10, 11, 12, 0, 13, 14, 15, 0)
	vector.Function("transposeRGBAsm", "func(dst, src *uint8, dstStride, srcStride int)")
	dst, dstStride, srcStride := word("dst"), word("dstStride"), word("srcStride")
	store := rgbStorer()
	for side := range 2 {
		src, mask, rows := word("src"), YMM(), make([]VecVirtual, 4)
		VBROADCASTI128(widen.Offset(16*side), mask)
		for i := range rows {
			rows[i] = apply(VPSHUFB, mask, vector.Halves(at(src, 8*side), Mem{Base: src, Index: srcStride, Scale: 4, Disp: 8 * side}))
			ADDQ(srcStride, src)
		}
		for _, column := range zip(zip(rows, VPUNPCKLDQ, VPUNPCKHDQ), VPUNPCKLDQ, VPUNPCKHDQ) {
			store(column, at(dst, 0))
			ADDQ(dstStride, dst)
		}
	}
	finish()
}

var (
	narrowRGB = table("narrowRGB", 0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0)
	joinRGB   = table("joinRGB", 0, 1, 2, 4, 5, 6, 0, 0)
)

// rgbStorer returns a function that stores eight 32-bit pixels as exactly 24 bytes.
func rgbStorer() func(pixels VecVirtual, dst Mem) {
	narrow, join := YMM(), apply(VPMOVZXBD, joinRGB)
	VBROADCASTI128(narrowRGB, narrow)
	return func(pixels VecVirtual, dst Mem) {
		packed := apply(VPERMD, apply(VPSHUFB, narrow, pixels), join)
		VMOVDQU(packed.AsX(), dst)
		VEXTRACTI128(U8(1), packed, packed.AsX())
		VMOVQ(packed.AsX(), dst.Offset(16))
	}
}
