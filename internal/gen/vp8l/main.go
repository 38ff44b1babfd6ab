// Command vp8l generates the kernels of internal/codec/vp8l. The Go form beside each
// call says what the kernel computes.
package main

//go:generate go run . -out ../../codec/vp8l/kernels_amd64.s -stubs ../../codec/vp8l/kernels_amd64.go -pkg vp8l

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/reg"     //nolint:revive // Reads as assembly.

	"github.com/tfshard/tfshard/internal/gen/vector"
)

var apply, word = vector.Apply, vector.Word

// none makes VPSHUFB write a zero.
const none = -1

func main() {
	ConstraintExpr("!noasm")
	readColors()
	uncross()
	unpredict()
	vector.Widely(wave)
	Generate()
}

func pixelAt(base, x Register) Mem { return Mem{Base: base, Index: x, Scale: 4} }

// uncross works on n pixels, eight at a time. No block is narrower than four.
func uncross() {
	vector.Function("uncrossAVX2", "func(row *uint32, n int, factors *uint32, bits int)")
	row, n, factors, bits := word("row"), word("n"), word("factors"), word("bits")
	// raised returns a shuffle that puts two bytes of each pixel at the top of its two words.
	raised := func(name string, low, high int) VecVirtual {
		return vector.Loaded(vector.Table[int8](name, 32, func(i int) int {
			if pick := []int{none, low, none, high}[i%4]; pick != none {
				return i&12 + pick
			}
			return none
		}))
	}
	greens, ofGreen, red := raised("greens", 1, 1), raised("ofGreen", 1, 0), raised("red", 2, none)
	lowBytes, x, block := vector.Loaded(vector.Repeat[int16]("lowBytes", 255)), GP64(), GP64()
	XORL(x.As32(), x.As32())
	Label("pixels")
	factorsAt := func(offset int) VecVirtual {
		LEAQ(Mem{Base: x, Disp: offset}, block)
		SHRXQ(bits, block, block)
		return apply(VPBROADCASTD, pixelAt(factors, block))
	}
	v, f := vector.Loaded(pixelAt(row, x)), apply(VPBLENDD, U8(0xf0), factorsAt(4), factorsAt(0))
	for _, picks := range [][2]VecVirtual{{greens, ofGreen}, {red, red}} {
		shares := apply(VPMULHW, apply(VPSHUFB, picks[0], v), apply(VPSRAW, U8(5), apply(VPSHUFB, picks[1], f)))
		VPADDB(apply(VPAND, lowBytes, shares), v, v)
	}
	VMOVDQU(v, pixelAt(row, x))
	ADDQ(U8(8), x)
	CMPQ(x, n)
	JLT(LabelRef("pixels"))
	VZEROUPPER()
	RET()
}

// unpredict does the pixels of a row from one that is not its first, with a loop for each mode.
// A pixel takes the low four bytes of a vector, and the next four stay zero.
func unpredict() {
	vector.Function("unpredictAVX2", "func(row, above *uint32, from, to int, modes *uint32, bits int)")
	row, above, to, modes, bits := word("row"), word("above"), word("to"), word("modes"), word("bits")
	x, end, mode := word("from"), GP64(), GP64()
	load := func(from Mem) VecVirtual {
		v := YMM()
		VMOVD(from, v.AsX())
		return v
	}
	left, zero, ones := load(pixelAt(row, x).Offset(-4)), vector.Zero(), vector.Loaded(vector.Repeat[int8]("ones", -1))
	black := vector.Loaded(vector.Repeat[int32]("black", -1<<24, 0))

	Label("block")
	SHRXQ(bits, x, end)
	MOVBLZX(pixelAt(modes, end).Offset(1), mode.As32())
	ANDL(U8(15), mode.As32())
	INCQ(end)
	SHLXQ(bits, end, end)
	CMPQ(end, to)
	CMOVQGT(to, end)

	neighbour := func(offset int) func() VecVirtual {
		return func() VecVirtual { return load(pixelAt(above, x).Offset(4 * offset)) }
	}
	corner, top, right := neighbour(-1), neighbour(0), neighbour(1)
	not := func(v VecVirtual) VecVirtual { return apply(VPXOR, ones, v) }
	// VPAVGB rounds up, so it rounds complements down.
	mean := func(a, b VecVirtual) VecVirtual { return not(apply(VPAVGB, not(a), not(b))) }
	guesses := []func() VecVirtual{
		func() VecVirtual { return black }, func() VecVirtual { return left }, top, right, corner,
		func() VecVirtual { return not(apply(VPAVGB, not(top()), apply(VPAVGB, not(left), not(right())))) },
		func() VecVirtual { return mean(left, corner()) },
		func() VecVirtual { return mean(left, top()) },
		func() VecVirtual { return mean(corner(), top()) },
		func() VecVirtual { return mean(top(), right()) },
		func() VecVirtual {
			return not(apply(VPAVGB, not(mean(top(), right())), apply(VPAVGB, not(left), not(corner()))))
		},
		func() VecVirtual {
			t, c := top(), corner()
			return apply(VPBLENDVB, apply(VPCMPGTD, apply(VPSADBW, t, c), apply(VPSADBW, left, c)), left, t)
		},
		func() VecVirtual { return gradient(left, corner(), top()) },
		func() VecVirtual { return halfGradient(mean(left, top()), corner(), zero) },
	}
	for i := len(guesses) - 1; i > 0; i-- {
		CMPQ(mode, U8(i))
		JEQ(LabelRef(fmt.Sprint("mode", i)))
	}
	for i, guess := range guesses {
		Label(fmt.Sprint("mode", i))
		VPADDB(guess(), load(pixelAt(row, x)), left)
		VMOVD(left.AsX(), pixelAt(row, x))
		INCQ(x)
		CMPQ(x, end)
		JLT(LabelRef(fmt.Sprint("mode", i)))
		JMP(LabelRef("next"))
	}
	Label("next")
	CMPQ(x, to)
	JLT(LabelRef("block"))
	VZEROUPPER()
	RET()
}

func excess(a, b VecVirtual) VecVirtual { return apply(VPSUBUSB, b, a) }

func moved(v, up, down VecVirtual) VecVirtual { return excess(apply(VPADDUSB, up, v), down) }

// gradient is the guess of mode 12.
func gradient(left, corner, top VecVirtual) VecVirtual {
	return moved(left, excess(top, corner), excess(corner, top))
}

// halfGradient is the guess of mode 13.
func halfGradient(middle, corner, zero VecVirtual) VecVirtual {
	half := func(v VecVirtual) VecVirtual { return apply(VPSUBB, apply(VPAVGB, zero, v), v) }
	return moved(middle, half(excess(middle, corner)), half(excess(corner, middle)))
}
