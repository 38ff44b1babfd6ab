// Command png generates the kernels of internal/codec/png. See band.go there
// for the method.
package main

//go:generate go run . -out ../../codec/png/kernels_amd64.s -stubs ../../codec/png/kernels_amd64.go -pkg png

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // Reads as assembly.
	"github.com/mmcloughlin/avo/reg"

	"github.com/tfshard/tfshard/internal/gen/vector"
)

var apply = vector.Apply

func main() {
	ConstraintExpr("!noasm")
	transposition("rowsToColumnsAsm", true)
	transposition("columnsToRowsAsm", false)
	solve()
	subtract()
	Generate()
}

// transposition moves tiles of 16 bytes between 32 rows and 16 columns. Each
// half of a register transposes 16 rows, which is the same work either way.
func transposition(name string, toColumns bool) {
	vector.Function(name, "func(columns [][32]byte, rows *byte, stride int)",
		name+" transposes a positive multiple of 16 columns.")
	columns, n, rows, stride := vector.Base("columns"), vector.Len("columns"), vector.Word("rows"), vector.Word("stride")
	spill, low, high := AllocLocal(8*32), GP64(), GP64()
	nextRow := func() {
		ADDQ(stride, low)
		ADDQ(stride, high)
	}
	load := func(i int) reg.VecVirtual {
		if !toColumns {
			return vector.Loaded(Mem{Base: columns, Disp: 32 * i})
		}
		defer nextRow()
		return vector.Halves(Mem{Base: low}, Mem{Base: high})
	}
	store := func(i int, v reg.VecVirtual) {
		if toColumns {
			VMOVDQU(v, Mem{Base: columns, Disp: 32 * i})
			return
		}
		VMOVDQU(v.AsX(), Mem{Base: low})
		VEXTRACTI128(U8(1), v, Mem{Base: high})
		nextRow()
	}

	Label("tile")
	MOVQ(rows, low)
	IMUL3Q(U8(16), stride, high)
	ADDQ(rows, high)
	for i, v := range interleaveEight(load, 0) {
		VMOVDQU(v, spill.Offset(32*i))
	}
	for i, v := range interleaveEight(load, 8) {
		first := vector.Loaded(spill.Offset(32 * i))
		store(2*i, apply(VPUNPCKLQDQ, v, first))
		store(2*i+1, apply(VPUNPCKHQDQ, v, first))
	}
	ADDQ(U8(16), rows)
	ADDQ(U32(16*32), columns)
	SUBQ(U8(16), n)
	JA(LabelRef("tile"))
	VZEROUPPER()
	RET()
}

// interleaveEight returns, for each i, bytes 2i and then bytes 2i+1 of eight vectors.
func interleaveEight(load func(int) reg.VecVirtual, first int) []reg.VecVirtual {
	stages := [][2]any{{VPUNPCKLBW, VPUNPCKHBW}, {VPUNPCKLWD, VPUNPCKHWD}, {VPUNPCKLDQ, VPUNPCKHDQ}}
	var merge func(first, stage int) []reg.VecVirtual
	merge = func(first, stage int) (merged []reg.VecVirtual) {
		if stage < 0 {
			return []reg.VecVirtual{load(first)}
		}
		a, b := merge(first, stage-1), merge(first+1<<stage, stage-1)
		for i := range a {
			merged = append(merged, apply(stages[stage][0], b[i], a[i]), apply(stages[stage][1], b[i], a[i]))
		}
		return merged
	}
	return merge(first, 2)
}

// A solver holds what the loops for all pixel sizes share.
type solver struct {
	column, end, above, masks, anyAverage reg.Register
	zero                                  reg.VecVirtual
	ones                                  Mem
}

// Offsets into the Go types laneMasks and strip.
const (
	usesLeft, usesAbove, isAverage = 0, 32, 64
	uppers                         = (8 + 128) * 32 // From a column to the bytes above it.
)

func solve() {
	vector.Function("solveAsm", "func(columns [][32]byte, above *byte, masks *byte, anyAverage bool, pixelBytes int)",
		"solveAsm unfilters the columns of a strip. The row above the band starts at above.")
	s := solver{
		column: vector.Base("columns"), end: vector.Len("columns"), above: vector.Word("above"), masks: vector.Word("masks"),
		anyAverage: Load(Param("anyAverage"), GP8()), zero: vector.Zero(), ones: vector.Repeat[uint8]("ones", 1),
	}
	SHLQ(U8(5), s.end)
	ADDQ(s.column, s.end)
	pixelBytes := vector.Word("pixelBytes")
	for _, size := range []int{1, 2, 3, 4, 6} {
		other := fmt.Sprint("above", size)
		CMPQ(pixelBytes, U8(size))
		JA(LabelRef(other))
		s.loop(size)
		Label(other)
	}
	s.loop(8)
}

// loop keeps the last pixel's columns in registers, since each result waits for them.
func (s solver) loop(pixelBytes int) {
	recent := make([]reg.VecVirtual, pixelBytes)
	for i := range recent {
		recent[i] = vector.Loaded(Mem{Base: s.column, Disp: 32 * (i - pixelBytes)})
	}
	top, noAverage := fmt.Sprint("column", pixelBytes), fmt.Sprint("paeth", pixelBytes)
	Label(top)
	left, x := recent[0], vector.Loaded(Mem{Base: s.column})
	// Each lane takes the byte of the lane before, and the first that of the row above.
	up := YMM()
	VBROADCASTI128(Mem{Base: s.above, Disp: -15}, up)
	VINSERTI128(U8(1), left.AsX(), up, up)
	VPALIGNR(U8(15), up, left, up)

	TESTB(s.anyAverage, s.anyAverage)
	JZ(LabelRef(noAverage))
	roundedUp := apply(VPAND, s.ones, apply(VPXOR, left, up))
	average := apply(VPSUBB, roundedUp, apply(VPAVGB, left, up))
	VPADDB(apply(VPAND, Mem{Base: s.masks, Disp: isAverage}, average), x, x)
	Label(noAverage)

	b := apply(VPAND, Mem{Base: s.masks, Disp: usesAbove}, up)
	VMOVDQU(b, Mem{Base: s.column, Disp: uppers})
	mask := vector.Loaded(Mem{Base: s.masks, Disp: usesLeft})
	a, c := apply(VPAND, mask, left), apply(VPAND, Mem{Base: s.column, Disp: uppers - 32*pixelBytes}, mask)
	rise, fall := paeth(a, b, c, s.zero)
	VPADDB(c, x, x)
	VPADDB(rise, x, x)
	for i := range pixelBytes - 1 {
		VMOVDQA(recent[i+1], recent[i])
	}
	VPSUBB(fall, x, recent[pixelBytes-1])
	VMOVDQU(recent[pixelBytes-1], Mem{Base: s.column})

	INCQ(s.above)
	ADDQ(U8(32), s.column)
	CMPQ(s.column, s.end)
	JB(LabelRef(top))
	VZEROUPPER()
	RET()
}

// paeth returns the predictor as c + rise - fall, without leaving 8 bits. The
// larger of a and b wins if it is at least twice as far above c as the smaller
// is below, and the other way round. Otherwise c wins.
func paeth(a, b, c, zero reg.VecVirtual) (rise, fall reg.VecVirtual) {
	rise = apply(VPSUBUSB, c, apply(VPMAXUB, a, b))
	fall = apply(VPSUBUSB, apply(VPMINUB, a, b), c)
	ifTwice := func(far, near reg.VecVirtual) reg.VecVirtual {
		shortfall := apply(VPSUBUSB, apply(VPSUBUSB, near, far), near)
		return apply(VPAND, far, apply(VPCMPEQB, zero, shortfall))
	}
	return ifTwice(rise, fall), ifTwice(fall, rise)
}

func subtract() {
	vector.Function("subtractAsm", "func(dst, row, left, above, corner *byte, n int) int",
		"subtractAsm does the work of subtractPrediction for a positive multiple of 32 bytes.")
	i := vector.Word("n")
	at := func(name string) Mem { return Mem{Base: vector.Word(name), Index: i, Scale: 1} }
	dst, row, left, above, corner := at("dst"), at("row"), at("left"), at("above"), at("corner")
	zero, cost := vector.Zero(), vector.Zero()

	Label("step")
	SUBQ(U8(32), i)
	c := vector.Loaded(corner)
	rise, fall := paeth(vector.Loaded(left), vector.Loaded(above), c, zero)
	difference := apply(VPSUBB, apply(VPADDB, c, rise), apply(VPADDB, row, fall))
	VMOVDQU(difference, dst)
	VPADDQ(apply(VPSADBW, zero, apply(VPABSB, difference)), cost, cost)
	JA(LabelRef("step"))

	VPADDQ(apply(VPERMQ, U8(0b01001110), cost), cost, cost)
	VPADDQ(apply(VPUNPCKHQDQ, cost, cost), cost, cost)
	VMOVQ(cost.AsX(), i)
	Store(i, ReturnIndex(0))
	VZEROUPPER()
	RET()
}
