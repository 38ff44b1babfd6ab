package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/reg"     //nolint:revive // Reads as assembly.

	"github.com/tfshard/tfshard/internal/gen/vector"
)

const (
	cornerBits = 24
	placeBits  = 12
)

// The fields of a runAxis, and of runs.
const (
	fieldCorner, fieldStep, fieldLimit, fieldOffsets, axisSize = 0, 8, 16, 24, 40

	fieldLength, fieldHeight, fieldStride, fieldFraction = 2 * axisSize, 2*axisSize + 8, 2*axisSize + 16, 2*axisSize + 24
)

var (
	// topWord repeats the first 32-bit value's upper half through each lane.
	topWord    = vector.Repeat[uint8]("topWord", 2, 3)
	bothBytes  = vector.Repeat[int16]("bothBytes", 0x0101)
	nextByte   = vector.Repeat[int16]("nextByte", 0x0100)
	oneWord    = vector.Repeat[int16]("oneWord", 1)
	leftOnly   = vector.Repeat[int8]("leftOnly", 64, 0)
	difference = vector.Repeat[int8]("difference", -64, 64)
	dropExtra  = vector.Repeat[int16]("dropExtra", 1<<15/64)
)

// A cursor follows the corners of runs along one axis: whole in a general
// register, and their fractions in the two lanes of a vector.
type cursor struct {
	fields         Mem
	corner         Register
	fractions, two VecVirtual
}

func newCursor(fields Mem) cursor {
	c := cursor{fields: fields, corner: GP64()}
	MOVQ(fields.Offset(fieldCorner), c.corner)
	fraction := func(field int) VecVirtual {
		return apply(VPSLLD, U8(32-cornerBits), apply(VPBROADCASTD, fields.Offset(field)))
	}
	first, step := fraction(fieldCorner), fraction(fieldStep)
	c.fractions, c.two = apply(VPBLENDD, U8(0xf0), apply(VPADDD, step, first), first), apply(VPADDD, step, step)
	return c
}

// nextPixel returns the clamped pixel of the next run's corner.
func (c cursor) nextPixel(zero Register) Register {
	pixel := copyOf(c.corner)
	ADDQ(c.fields.Offset(fieldStep), c.corner)
	SARQ(U8(cornerBits), pixel)
	CMOVQMI(zero, pixel)
	CMPQ(pixel, c.fields.Offset(fieldLimit))
	CMOVQGT(c.fields.Offset(fieldLimit), pixel)
	return pixel
}

// nextPlaces returns, for each pixel of two runs, the whole pixels from its corner and the fraction in units of 2^-15.
func (c cursor) nextPlaces(mask VecVirtual) (whole, fraction VecVirtual) {
	places := apply(VPSRLW, U8(16-placeBits), apply(VPSHUFB, topWord, c.fractions))
	VPADDW(apply(VBROADCASTI128, c.fields.Offset(fieldOffsets)), places, places)
	VPADDD(c.two, c.fractions, c.fractions)
	return apply(VPSRLW, U8(placeBits), places), apply(VPSLLW, U8(15-placeBits), apply(VPAND, mask, places))
}

// warp makes two runs at a time, one in each lane. From each source row that they
// may read, it shuffles out every pixel's left and right neighbours, and keeps
// them if that is the pixel's upper or lower row.
func warp() {
	vector.Function("warpAsm", "func(dst, src *uint8, n int, runs *int64)")
	dst, runs, end, zero, stride := word("dst"), word("runs"), word("n"), GP64(), GP64()
	ADDQ(dst, end)
	XORQ(zero, zero)
	MOVQ(at(runs, fieldStride), stride)
	x, y, mask := newCursor(at(runs, 0)), newCursor(at(runs, axisSize)), apply(VPBROADCASTW, at(runs, fieldFraction))

	Label("runs")
	var corners [2]Register
	for i := range corners {
		corners[i] = y.nextPixel(zero)
		IMULQ(stride, corners[i])
		ADDQ(x.nextPixel(zero), corners[i])
		ADDQ(word("src"), corners[i])
	}
	columns, across := x.nextPlaces(mask)
	rows, down := y.nextPlaces(mask)
	shuffle := apply(VPADDW, nextByte, apply(VPMULLW, bothBytes, columns))
	nextRow := func() VecVirtual {
		defer ADDQ(stride, corners[0])
		defer ADDQ(stride, corners[1])
		return apply(VPSHUFB, shuffle, vector.Halves(at(corners[0], 0), at(corners[1], 0)))
	}
	upper, lower, further := nextRow(), nextRow(), GP64()
	MOVQ(at(runs, fieldHeight), further)
	SUBQ(U8(2), further)
	JZ(LabelRef("blend"))
	repeat("row", further, func() {
		arrived := apply(VPCMPEQW, vector.Zero(), rows)
		VPBLENDVB(arrived, upper, lower, upper)
		VPBLENDVB(arrived, lower, nextRow(), lower)
		VPSUBUSW(oneWord, rows, rows)
	})

	Label("blend")
	between := func(pairs VecVirtual) VecVirtual {
		change := apply(VPMULHRSW, across, apply(VPMADDUBSW, difference, pairs))
		return apply(VPADDW, change, apply(VPMADDUBSW, leftOnly, pairs))
	}
	upper, lower = between(upper), between(lower)
	VPADDW(apply(VPMULHRSW, down, apply(VPSUBW, upper, lower)), upper, upper)
	VPMULHRSW(dropExtra, upper, upper)
	VPACKUSWB(upper, upper, upper)
	VMOVQ(upper.AsX(), at(dst, 0))
	ADDQ(at(runs, fieldLength), dst)
	VEXTRACTI128(U8(1), upper, upper.AsX())
	VMOVQ(upper.AsX(), at(dst, 0))
	ADDQ(at(runs, fieldLength), dst)
	CMPQ(dst, end)
	JCS(LabelRef("runs"))
	finish()
}

// interleave makes n RGB pixels, 16 at a time.
func interleave() {
	// For each third of the result and each channel, the bytes that come from that channel.
	picks := vector.Table[uint8]("interleaving", 9*16, func(i int) int {
		if sample := i/48*16 + i%16; sample%3 == i/16%3 {
			return sample / 3
		}
		return 0x80
	})
	vector.Function("interleaveAsm", "func(dst, rows *uint8, n, stride int)")
	dst, red, green, blue := word("dst"), word("rows"), word("stride"), GP64()
	LEAQ(Mem{Base: red, Index: green, Scale: 2}, blue)
	ADDQ(red, green)
	cover(word("n"), 16, func(i Register) {
		out := GP64()
		LEAQ(Mem{Base: i, Index: i, Scale: 2}, out)
		for third := range 3 {
			joined := vector.Zero().AsX()
			for c, row := range []Register{red, green, blue} {
				part := XMM()
				VMOVDQU(indexed(row, i, 0), part)
				VPSHUFB(picks.Offset(48*third+16*c), part, part)
				VPOR(part, joined, joined)
			}
			VMOVDQU(joined, indexed(dst, out, 16*third))
		}
	})
	finish()
}
