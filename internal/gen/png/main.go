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
	band := func() {
		transposition(vector.Name("rowsToColumns"), true)
		transposition(vector.Name("columnsToRows"), false)
		solve()
	}
	band()
	vector.Widely(band)
	subtract()
	Generate()
}

// transposition moves tiles of 16 bytes between a band's rows and 16 columns. Each
// lane of a register transposes 16 rows, which is the same work either way.
func transposition(name string, toColumns bool) {
	vector.Function(name, "func(columns [][32]byte, rows *byte, stride int)",
		name+" transposes a positive multiple of 16 columns.")
	columns, n, rows, stride := vector.Base("columns"), vector.Len("columns"), vector.Word("rows"), vector.Word("stride")
	size, spill, lanes := vector.Size, AllocLocal(8*vector.Size), make([]Mem, vector.Size/16)
	for i := range lanes {
		lanes[i] = Mem{Base: GP64()}
	}
	nextRow := func() {
		for _, lane := range lanes {
			ADDQ(stride, lane.Base)
		}
	}
	load := func(i int) reg.VecVirtual {
		if !toColumns {
			return vector.Loaded(Mem{Base: columns, Disp: size * i})
		}
		defer nextRow()
		return vector.Lanes(lanes...)
	}
	store := func(i int, v reg.VecVirtual) {
		if toColumns {
			vector.Move(v, Mem{Base: columns, Disp: size * i})
			return
		}
		VMOVDQU(v.AsX(), lanes[0])
		for i, lane := range lanes[1:] {
			if vector.Wide() {
				VEXTRACTI32X4(U8(i+1), v, lane)
			} else {
				VEXTRACTI128(U8(1), v, lane)
			}
		}
		nextRow()
	}

	Label("tile")
	MOVQ(rows, lanes[0].Base)
	for i, lane := range lanes[1:] {
		IMUL3Q(U8(16*(i+1)), stride, lane.Base)
		ADDQ(rows, lane.Base)
	}
	for i, v := range interleaveEight(load, 0) {
		vector.Move(v, spill.Offset(size*i))
	}
	for i, v := range interleaveEight(load, 8) {
		first := vector.Loaded(spill.Offset(size * i))
		store(2*i, apply(VPUNPCKLQDQ, v, first))
		store(2*i+1, apply(VPUNPCKHQDQ, v, first))
	}
	ADDQ(U8(16), rows)
	ADDQ(U32(16*size), columns)
	SUBQ(U8(16*size/32), n)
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
	zero, ones                            reg.VecVirtual
	// With AVX-512, these move each byte up by one, and leave the first alone.
	previous    reg.VecVirtual
	allButFirst reg.Register
}

// Offsets into the Go types laneMasks and strip, in columns.
const (
	usesLeft, usesAbove, isAverage = 0, 1, 2
	uppers                         = 8 + 128 // From a column to the bytes above it.
)

func solve() {
	vector.Function(vector.Name("solve"), "func(columns [][32]byte, above *byte, masks *byte, anyAverage bool, pixelBytes int)",
		vector.Name("solve")+" unfilters the columns of a strip. The row above the band starts at above.")
	s := solver{
		column: vector.Base("columns"), end: vector.Len("columns"), above: vector.Word("above"), masks: vector.Word("masks"),
		anyAverage: Load(Param("anyAverage"), GP8()), zero: vector.Zero(),
	}
	s.ones = vector.InEachLane(vector.Repeat[uint8](vector.Name("ones"), 1))
	if vector.Wide() {
		s.previous, s.allButFirst = vector.Loaded(vector.Table[uint8]("previous", 64, func(i int) int { return max(i-1, 0) })), K()
		KXNORQ(s.allButFirst, s.allButFirst, s.allButFirst)
		KSHIFTLQ(U8(1), s.allButFirst, s.allButFirst)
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
	size, and, xor := vector.Size, bitwise(VPAND, VPANDQ), bitwise(VPXOR, VPXORQ)
	recent := make([]reg.VecVirtual, pixelBytes)
	for i := range recent {
		recent[i] = vector.Loaded(Mem{Base: s.column, Disp: size * (i - pixelBytes)})
	}
	top, noAverage := fmt.Sprint("column", pixelBytes), fmt.Sprint("paeth", pixelBytes)
	Label(top)
	left, x := recent[0], vector.Loaded(Mem{Base: s.column})
	// Each lane takes the byte of the lane before, and the first that of the row above.
	up := vector.New()
	if vector.Wide() {
		VPBROADCASTB(Mem{Base: s.above}, up)
		VPERMB(left, s.previous, s.allButFirst, up)
	} else {
		VBROADCASTI128(Mem{Base: s.above, Disp: -15}, up)
		VINSERTI128(U8(1), left.AsX(), up, up)
		VPALIGNR(U8(15), up, left, up)
	}

	TESTB(s.anyAverage, s.anyAverage)
	JZ(LabelRef(noAverage))
	roundedUp := apply(and, s.ones, apply(xor, left, up))
	average := apply(VPSUBB, roundedUp, apply(VPAVGB, left, up))
	VPADDB(apply(and, Mem{Base: s.masks, Disp: size * isAverage}, average), x, x)
	Label(noAverage)

	b := apply(and, Mem{Base: s.masks, Disp: size * usesAbove}, up)
	vector.Move(b, Mem{Base: s.column, Disp: size * uppers})
	mask := vector.Loaded(Mem{Base: s.masks, Disp: size * usesLeft})
	a, c := apply(and, mask, left), apply(and, Mem{Base: s.column, Disp: size * (uppers - pixelBytes)}, mask)
	rise, fall := paeth(a, b, c, s.zero)
	VPADDB(c, x, x)
	VPADDB(rise, x, x)
	for i := range pixelBytes - 1 {
		vector.Move(recent[i+1], recent[i])
	}
	VPSUBB(fall, x, recent[pixelBytes-1])
	vector.Move(recent[pixelBytes-1], Mem{Base: s.column})

	INCQ(s.above)
	ADDQ(U8(size), s.column)
	CMPQ(s.column, s.end)
	JB(LabelRef(top))
	VZEROUPPER()
	RET()
}

// bitwise returns the form of an instruction that suits the current registers.
func bitwise(narrow, wide any) any {
	if vector.Wide() {
		return wide
	}
	return narrow
}

// paeth returns the predictor as c + rise - fall, without leaving 8 bits. The
// larger of a and b wins if it is at least twice as far above c as the smaller
// is below, and the other way round. Otherwise c wins.
func paeth(a, b, c, zero reg.VecVirtual) (rise, fall reg.VecVirtual) {
	rise = apply(VPSUBUSB, c, apply(VPMAXUB, a, b))
	fall = apply(VPSUBUSB, apply(VPMINUB, a, b), c)
	ifTwice := func(far, near reg.VecVirtual) reg.VecVirtual {
		if vector.Wide() {
			const atMost = 2
			twice, kept := K(), ZMM()
			VPCMPUB(U8(atMost), apply(VPSUBUSB, near, far), near, twice)
			VMOVDQU8_Z(far, twice, kept)
			return kept
		}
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
