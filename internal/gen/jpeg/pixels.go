package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // Reads as assembly.

	"github.com/mmcloughlin/avo/reg"

	"github.com/tfshard/tfshard/internal/gen/vector"
)

// eachVector emits a loop over the parameter n, which is at least the size
// of a register, in steps of that. The last step goes back as far as it must to end at n.
func eachVector(body func(i reg.Register)) {
	i, last := GP64(), vector.Word("n")
	SUBQ(U8(vector.Size), last)
	MOVQ(I32(-vector.Size), i)
	Label("vector")
	ADDQ(U8(vector.Size), i)
	CMPQ(i, last)
	CMOVQGT(last, i)
	body(i)
	CMPQ(i, last)
	JLT(LabelRef("vector"))
	VZEROUPPER()
	RET()
}

func element(base, i reg.Register) Mem { return Mem{Base: base, Index: i, Scale: 1} }

// words returns a parameter in every 16-bit element.
func words(name string) Op {
	v := YMM()
	VMOVQ(vector.Word(name), v.AsX())
	VPBROADCASTW(v.AsX(), v)
	return v
}

func blendRows() {
	weights := vector.Repeat[int8]("nearAndFar", 3, 1)
	kernel("blendRowsAsm")
	out, near, far, rounding := vector.Word("out"), vector.Word("near"), vector.Word("far"), words("rounding")
	eachVector(func(i reg.Register) {
		blend := func(unpack any) Op {
			both := apply(unpack, element(far, i), vector.Loaded(element(near, i)))
			return apply(VPSRLW, U8(2), apply(VPADDW, rounding, apply(VPMADDUBSW, weights, both)))
		}
		VMOVDQU(apply(VPACKUSWB, blend(VPUNPCKHBW), blend(VPUNPCKLBW)), element(out, i))
	})
}

func blendAndDouble() {
	leftWeights := [2]Mem{vector.Repeat[int8]("nearLeft", 3, 9), vector.Repeat[int8]("farLeft", 1, 3)}
	rightWeights := [2]Mem{vector.Repeat[int8]("nearRight", 9, 3), vector.Repeat[int8]("farRight", 3, 1)}
	kernel("blendAndDoubleAsm")
	out, near, far := vector.Word("out"), vector.Word("near"), vector.Word("far")
	leftRounding, rightRounding := words("leftRounding"), words("rightRounding")
	eachVector(func(i reg.Register) {
		blend := func(offset int, weights [2]Mem, rounding Op) Op {
			a := apply(VPMADDUBSW, weights[0], vector.Loaded(element(near, i).Offset(offset)))
			b := apply(VPMADDUBSW, weights[1], vector.Loaded(element(far, i).Offset(offset)))
			return apply(VPSRLW, U8(4), apply(VPADDW, rounding, apply(VPADDW, a, b)))
		}
		// pixels returns the two pixels of every second sample.
		pixels := func(first int) Op {
			right := apply(VPSLLW, U8(8), blend(first+1, rightWeights, rightRounding))
			return apply(VPOR, right, blend(first, leftWeights, leftRounding))
		}
		even, odd := pixels(0), pixels(1)
		low, high := apply(VPUNPCKLWD, odd, even), apply(VPUNPCKHWD, odd, even)
		VMOVDQU(apply(VPERM2I128, U8(0x20), high, low), Mem{Base: out, Index: i, Scale: 2})
		VMOVDQU(apply(VPERM2I128, U8(0x31), high, low), Mem{Base: out, Index: i, Scale: 2, Disp: 32})
	})
}

// spread[part][channel] moves a channel's bytes to their places in one 16-byte third of 16 pixels.
var spread = func() (shuffles [3][3]Mem) {
	for part := range 3 {
		for channel := range 3 {
			shuffles[part][channel] = vector.Table[uint8](fmt.Sprintf("spread%d%c", part, "RGB"[channel]), 32, func(i int) int {
				if place := 16*part + i%16; place%3 == channel {
					return place / 3
				}
				return 0x80
			})
		}
	}
	return shuffles
}()

// wideSpread[part] picks one 64-byte third of 64 pixels from two registers of red and green. Blue has the same places as red.
var wideSpread = func() (picks [3]Mem) {
	for part := range picks {
		picks[part] = vector.Table[uint8](fmt.Sprint("wideSpread", part), 64, func(i int) int {
			place := 64*part + i
			return place/3 + place%3%2*64
		})
	}
	return picks
}()

// interleaver returns a function that gives the three registers of pixels that three channels make.
func interleaver() func(red, green, blue Op) [3]Op {
	if !vector.Wide() {
		return func(red, green, blue Op) (parts [3]Op) {
			for j, to := range spread {
				parts[j] = apply(VPOR, apply(VPOR, apply(VPSHUFB, to[0], red), apply(VPSHUFB, to[1], green)), apply(VPSHUFB, to[2], blue))
			}
			return [3]Op{apply(VPERM2I128, U8(0x20), parts[1], parts[0]), apply(VPBLENDD, U8(0xF0), parts[0], parts[2]), apply(VPERM2I128, U8(0x31), parts[2], parts[1])}
		}
	}
	var picks, blues [3]Op
	for j := range picks {
		everyThird := uint64(0x9249249249249249)
		mask := GP64()
		MOVQ(U64(everyThird<<(2-j)), mask)
		picks[j], blues[j] = vector.Loaded(wideSpread[j]), K()
		KMOVQ(mask, blues[j])
	}
	return func(red, green, blue Op) (parts [3]Op) {
		for j := range parts {
			parts[j] = apply(VMOVDQA64, red)
			VPERMT2B(green, picks[j], parts[j])
			VPERMB(blue, picks[j], blues[j], parts[j])
		}
		return parts
	}
}

// toRGB emits a loop that stores the channels which convert makes of three lines.
func toRGB(convert func(a, b, c Op) (r, g, bl Op)) {
	out, a, b, c, interleave := vector.Word("out"), vector.Word("a"), vector.Word("b"), vector.Word("c"), interleaver()
	eachVector(func(i reg.Register) {
		parts, offset := interleave(convert(vector.Loaded(element(a, i)), vector.Loaded(element(b, i)), vector.Loaded(element(c, i)))), GP64()
		LEAQ(Mem{Base: i, Index: i, Scale: 2}, offset)
		for j, part := range parts {
			vector.Move(part, element(out, offset).Offset(j*vector.Size))
		}
	})
}

func interleave() {
	kernel("interleaveAsm")
	toRGB(func(r, g, b Op) (_, _, _ Op) { return r, g, b })
}

// Each weight of the conversion is split into a whole number and a fraction that fits 16 bits.
var (
	centre, half              = vector.Repeat[int16]("centre", 128), vector.Repeat[int32]("half", 1<<15)
	redFraction, blueFraction = vector.Repeat[int16]("redFraction", 13173), vector.Repeat[int16]("blueFraction", 25297)
	greenFractions            = vector.Repeat[int16]("greenFractions", -22554, 65536-46802)
)

func convertYCC() {
	kernel(vector.Name("convertYCC"))
	centre, half, greenFractions := constant(centre), constant(half), constant(greenFractions)
	redFraction, blueFraction := constant(redFraction), constant(blueFraction)
	toRGB(func(luma, blue, red Op) (_, _, _ Op) {
		zero := vector.Zero()
		convert := func(unpack any) (r, g, b Op) {
			y := apply(unpack, zero, luma)
			cb, cr := apply(VPSUBW, centre, apply(unpack, zero, blue)), apply(VPSUBW, centre, apply(unpack, zero, red))
			green := func(unpack any) Op {
				return apply(VPSRAD, U8(16), apply(VPADDD, half, apply(VPMADDWD, greenFractions, apply(unpack, cr, cb))))
			}
			g = apply(VPADDW, apply(VPACKSSDW, green(VPUNPCKHWD), green(VPUNPCKLWD)), apply(VPSUBW, cr, y))
			r = apply(VPADDW, apply(VPMULHRSW, redFraction, cr), apply(VPADDW, cr, y))
			b = apply(VPADDW, apply(VPMULHRSW, blueFraction, cb), apply(VPADDW, cb, y))
			return r, g, b
		}
		r0, g0, b0 := convert(VPUNPCKLBW)
		r1, g1, b1 := convert(VPUNPCKHBW)
		return apply(VPACKUSWB, r1, r0), apply(VPACKUSWB, g1, g0), apply(VPACKUSWB, b1, b0)
	})
}
