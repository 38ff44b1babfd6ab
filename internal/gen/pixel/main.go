// Command pixel generates the kernels of internal/kernel/pixel.
package main

//go:generate go run . -out ../../kernel/pixel/kernels_amd64.s -stubs ../../kernel/pixel/kernels_amd64.go -pkg pixel

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // Reads as assembly.
	"github.com/mmcloughlin/avo/reg"

	"github.com/tfshard/tfshard/internal/gen/vector"
)

var apply = vector.Apply

// block is the number of pixels in one step of a kernel.
const block = 16

// none makes VPSHUFB write a zero.
const none = -1

func main() {
	ConstraintExpr("!noasm")
	rgbToGray()
	vector.Widely(rgbToGrayWide)
	grayToRGB()
	grayAlphaToRGBA()
	flatten()
	narrow()
	fromBigEndian()
	fromBGRA()
	rescale()
	ramp()
	vector.Widely(lookUpRGBWide)
	weightedSum()
	Generate()
}

// eachBlock emits a loop over n pixels of the given sizes in bytes. Its last
// step overlaps the one before, so that no tail is left.
func eachBlock(dstSize, srcSize int, step func(dst, src Mem)) {
	eachBlockOf(block, dstSize, srcSize, step)
}

func eachBlockOf(block uint8, dstSize, srcSize int, step func(dst, src Mem)) {
	dst, src, last := vector.Word("dst"), vector.Word("src"), vector.Word("n")
	SUBQ(U8(block), last)
	x := GP64()
	XORL(x.As32(), x.As32())
	at := func(base reg.Register, size int) Mem {
		if size != 3 {
			return Mem{Base: base, Index: x, Scale: uint8(size)}
		}
		address := GP64()
		LEAQ(Mem{Base: base, Index: x, Scale: 2}, address)
		return Mem{Base: address, Index: x, Scale: 1}
	}
	Label("block")
	step(at(dst, dstSize), at(src, srcSize))
	ADDQ(U8(block), x)
	CMPQ(x, last)
	JLE(LabelRef("block"))
	SUBQ(U8(block), x)
	CMPQ(x, last)
	MOVQ(last, x)
	JL(LabelRef("block"))
	VZEROUPPER()
	RET()
}

// storeWords stores 16 words, none above 255, as bytes.
func storeWords(words reg.VecVirtual, dst Mem) {
	packed := XMM()
	VEXTRACTI128(U8(1), words, packed)
	VPACKUSWB(packed, words.AsX(), packed)
	VMOVDQU(packed, dst)
}

func rgbToGray() {
	vector.Function("rgbToGrayAsm", "func(dst, src *uint8, n int)")
	// Green's weight does not fit a signed word, so it is paired with both red and blue.
	weights := [2]reg.VecVirtual{
		vector.Loaded(vector.Repeat[int16]("redGreenWeights", 19595, 38470/2)),
		vector.Loaded(vector.Repeat[int16]("greenBlueWeights", 38470/2, 7471)),
	}
	half := vector.Loaded(vector.Repeat[int32]("half", 1<<15))
	pairs := func(name string, first int) reg.VecVirtual {
		return vector.Loaded(vector.Table[int8](name, 32, func(i int) int {
			if i%2 == 1 {
				return none
			}
			return first + i%16/4*3 + i%4/2
		}))
	}
	early := [2]reg.VecVirtual{pairs("earlyRedGreen", 0), pairs("earlyGreenBlue", 1)}
	late := [2]reg.VecVirtual{pairs("lateRedGreen", 4), pairs("lateGreenBlue", 5)}
	eachBlock(1, 3, func(dst, src Mem) {
		gray := func(offset int, shuffles [2]reg.VecVirtual) reg.VecVirtual {
			rgb, sum := vector.Halves(src.Offset(offset), src.Offset(offset+24)), half
			for i := range 2 {
				sum = apply(VPADDD, sum, apply(VPMADDWD, weights[i], apply(VPSHUFB, shuffles[i], rgb)))
			}
			return apply(VPSRLD, U8(16), sum)
		}
		storeWords(apply(VPACKUSDW, gray(8, late), gray(0, early)), dst)
	})
}

func rgbToGrayWide() {
	vector.Function("rgbToGrayWideAsm", "func(dst, src *uint8, n int)")
	constant := func(name string, element func(i int) int) reg.VecVirtual {
		return vector.Loaded(vector.Table[int16]("wide"+name, 32, element))
	}
	weights := [2]reg.VecVirtual{
		constant("RedGreenWeights", func(i int) int { return [2]int{19595, 38470 / 2}[i%2] }),
		constant("GreenBlueWeights", func(i int) int { return [2]int{38470 / 2, 7471}[i%2] }),
	}
	// The high byte of each word comes from byte 63 of the source, which the masked load clears.
	pairs := [2]reg.VecVirtual{
		constant("RedGreen", func(i int) int { return 63<<8 + i/2*3 + i%2 }),
		constant("GreenBlue", func(i int) int { return 63<<8 + i/2*3 + i%2 + 1 }),
	}
	half := vector.Loaded(vector.Table[int32]("wideHalf", block, func(int) int { return 1 << 15 }))
	thirdBytes := vector.Loaded(vector.Table[uint8]("thirdBytes", 64, func(i int) int { return i%block*4 + 2 }))
	bits, pixels := GP32(), K()
	MOVL(U32(1<<(3*block/4)-1), bits)
	KMOVW(bits, pixels)
	eachBlock(1, 3, func(dst, src Mem) {
		rgb, sum := apply(VMOVDQU32_Z, src, pixels), apply(VMOVDQA64, half)
		for i := range 2 {
			vector.AddProducts(sum, weights[i], apply(VPERMB, rgb, pairs[i]))
		}
		VMOVDQU(apply(VPERMB, sum, thirdBytes).AsX(), dst)
	})
}

func grayToRGB() {
	vector.Function("grayToRGBAsm", "func(dst, src *uint8, n int)")
	thrice := vector.Table[uint8]("thrice", 48, func(i int) int { return i / 3 })
	eachBlock(3, 1, func(dst, src Mem) {
		gray := apply(VBROADCASTI128, src)
		VMOVDQU(apply(VPSHUFB, thrice, gray), dst)
		VPSHUFB(thrice.Offset(32), gray.AsX(), gray.AsX())
		VMOVDQU(gray.AsX(), dst.Offset(32))
	})
}

func grayAlphaToRGBA() {
	vector.Function("grayAlphaToRGBAAsm", "func(dst, src *uint8, n int)")
	spread := vector.Loaded(vector.Table[uint8]("spread", 32, func(i int) int { return i/4*2 + i%4/3 }))
	eachBlock(4, 2, func(dst, src Mem) {
		for i := range 2 {
			VMOVDQU(apply(VPSHUFB, spread, apply(VBROADCASTI128, src.Offset(16*i))), dst.Offset(32*i))
		}
	})
}

func flatten() {
	vector.Function("flattenAsm", "func(dst, src *uint8, n int, background uint64)",
		"flattenAsm takes the background as 16-bit red, green and blue, from the low end.")
	background := YMM()
	VMOVQ(vector.Word("background"), background.AsX())
	VPBROADCASTQ(background.AsX(), background)
	alphas := vector.Loaded(vector.Repeat[int8]("alphas",
		6, none, 6, none, 6, none, 6, none, 14, none, 14, none, 14, none, 14, none))
	dropAlpha := vector.Loaded(vector.Repeat[int8]("dropAlpha", 0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, none, none, none, none))
	closeGap := vector.Loaded(vector.Repeat[int32]("closeGap", 0, 1, 2, 4, 5, 6, 3, 7))
	opaque, zero := vector.Loaded(vector.Repeat[int16]("opaque", 255)), vector.Zero()
	// (v + 128) · 257 >> 16 equals (v + 127) / 255.
	bias, reciprocal := vector.Loaded(vector.Repeat[int16]("bias", 128)), vector.Loaded(vector.Repeat[int16]("reciprocal", 257))
	allAlpha := vector.Repeat[int32]("allAlpha", -1<<24)
	blend := func(words reg.VecVirtual) reg.VecVirtual {
		alpha := apply(VPSHUFB, alphas, words)
		behind := apply(VPMULLW, background, apply(VPXOR, opaque, alpha))
		sum := apply(VPADDW, behind, apply(VPMULLW, alpha, words))
		return apply(VPMULHUW, reciprocal, apply(VPADDW, bias, sum))
	}
	eachBlock(3, 4, func(dst, src Mem) {
		halves := [2]reg.VecVirtual{vector.Loaded(src), vector.Loaded(src.Offset(32))}
		VPTEST(allAlpha, apply(VPAND, halves[0], halves[1]))
		JCS(LabelRef("opaque"))
		for _, rgba := range halves {
			VPACKUSWB(blend(apply(VPUNPCKHBW, zero, rgba)), blend(apply(VPUNPCKLBW, zero, rgba)), rgba)
		}
		Label("opaque")
		for i, flat := range halves {
			rgb := apply(VPERMD, apply(VPSHUFB, dropAlpha, flat), closeGap)
			VMOVDQU(rgb.AsX(), dst.Offset(24*i))
			VEXTRACTI128(U8(1), rgb, rgb.AsX())
			VMOVQ(rgb.AsX(), dst.Offset(24*i+16))
		}
	})
}

func narrow() {
	vector.Function("narrowAsm", "func(dst *uint8, src *uint16, n int)")
	eachBlock(1, 2, func(dst, src Mem) { storeWords(apply(VPSRLW, U8(8), vector.Loaded(src)), dst) })
}

func fromBigEndian() {
	vector.Function("fromBigEndianAsm", "func(dst *uint16, src *uint8, n int)")
	swap := vector.Loaded(vector.Table[uint8]("swap", 32, func(i int) int { return i%16 ^ 1 }))
	eachBlock(2, 2, func(dst, src Mem) { VMOVDQU(apply(VPSHUFB, swap, vector.Loaded(src)), dst) })
}

func fromBGRA() {
	vector.Function("fromBGRAAsm", "func(dst, src *uint8, n int, alpha uint32)")
	order := vector.Loaded(vector.Table[uint8]("redFirst", 32, func(i int) int { return i&12 + (2-i)&3 }))
	alpha := vector.Broadcast(VBROADCASTSS, "alpha")
	eachBlock(4, 4, func(dst, src Mem) {
		for i := range 2 {
			VMOVDQU(apply(VPOR, alpha, apply(VPSHUFB, order, vector.Loaded(src.Offset(32*i)))), dst.Offset(32*i))
		}
	})
}

func rescale() {
	vector.Function("rescaleAsm", "func(dst *float32, src *uint8, n int, mask, sign int32, slope, intercept float64)")
	mask, sign := vector.Broadcast(VBROADCASTSS, "mask"), vector.Broadcast(VBROADCASTSS, "sign")
	slope, intercept := vector.Broadcast(VBROADCASTSD, "slope"), vector.Broadcast(VBROADCASTSD, "intercept")
	eachBlock(4, 2, func(dst, src Mem) {
		for i := range 2 {
			v := apply(VPSUBD, sign, apply(VPXOR, sign, apply(VPAND, mask, apply(VPMOVZXWD, src.Offset(16*i)))))
			for k, half := range []reg.VecVirtual{v, apply(VPERMQ, U8(0b11_10), v)} {
				values := XMM()
				VCVTPD2PSY(apply(VADDPD, intercept, apply(VMULPD, slope, apply(VCVTDQ2PD, half.AsX()))), values)
				VMOVUPS(values, dst.Offset(32*i+16*k))
			}
		}
	})
}

func ramp() {
	vector.Function("rampAsm", "func(dst, src *uint8, n int, step, start uint32, mask, sign, low, high, fine uint16, flip uint8)")
	words := func(name string) Op { return vector.Broadcast(VPBROADCASTW, name) }
	mask, sign, low, high, fine, zero := words("mask"), words("sign"), words("low"), words("high"), words("fine"), vector.Zero()
	step, start, flip := vector.Broadcast(VBROADCASTSS, "step"), vector.Broadcast(VBROADCASTSS, "start"), vector.Broadcast(VPBROADCASTB, "flip")
	eachBlock(1, 2, func(dst, src Mem) {
		ranks := apply(VPMINUW, high, apply(VPMAXUW, low, apply(VPXOR, sign, apply(VPAND, src, mask))))
		shades := func(unpack any) Op {
			wide := apply(unpack, zero, ranks)
			rise := apply(VPADDD, apply(VPMULLD, step, wide), apply(VPMULHUW, fine, wide))
			return apply(VPSRAD, U8(22), apply(VPADDD, start, rise))
		}
		both, packed := apply(VPACKSSDW, shades(VPUNPCKHWD), shades(VPUNPCKLWD)), XMM()
		VEXTRACTI128(U8(1), both, packed)
		VPACKUSWB(packed, both.AsX(), packed)
		VPXOR(flip.AsX(), packed, packed)
		VMOVDQU(packed, dst)
	})
}

// lookUpRGBWide keeps each channel of the palette in four registers, and does 64 pixels in a step.
func lookUpRGBWide() {
	vector.Function("lookUpRGBWideAsm", "func(dst, src *uint8, n int, table *uint8)")
	// picker returns a function that takes 64 of the 192 bytes in three registers.
	picker := func(name string, place func(i int) int) func(from [3]reg.VecVirtual) reg.VecVirtual {
		places := vector.Table[uint8](name, 64, place)
		inThird := topBits(vector.Loaded(places))
		return func(from [3]reg.VecVirtual) reg.VecVirtual {
			picked := vector.Loaded(places)
			VPERMI2B(from[1], from[0], picked)
			VPERMB(from[2], vector.Loaded(places), inThird, picked)
			return picked
		}
	}
	var quarters [3][4]reg.VecVirtual
	table := Mem{Base: vector.Word("table")}
	for c := range quarters {
		channel := picker(fmt.Sprint("channel", c), func(i int) int { return 3*i + c })
		for q := range 4 {
			colors := table.Offset(192 * q)
			quarters[c][q] = channel([3]reg.VecVirtual{vector.Loaded(colors), vector.Loaded(colors.Offset(64)), vector.Loaded(colors.Offset(128))})
		}
	}
	var thirds [3]func([3]reg.VecVirtual) reg.VecVirtual
	for t := range thirds {
		thirds[t] = picker(fmt.Sprint("third", t), func(i int) int { return (64*t+i)%3*64 + (64*t+i)/3 })
	}
	eachBlockOf(64, 3, 1, func(dst, src Mem) {
		indexes := vector.Loaded(src)
		late := topBits(indexes)
		var channels [3]reg.VecVirtual
		for c, q := range quarters {
			channels[c] = apply(VMOVDQA64, indexes)
			VPERMI2B(q[3], q[2], late, channels[c])
			early := apply(VMOVDQA64, indexes)
			VPERMI2B(q[1], q[0], early)
			VPBLENDMB(channels[c], early, late, channels[c])
		}
		for t, third := range thirds {
			vector.Move(third(channels), dst.Offset(64*t))
		}
	})
}

// topBits returns a mask of the bytes that are 128 or more.
func topBits(v reg.VecVirtual) Op {
	mask := K()
	VPMOVB2M(v, mask)
	return mask
}

func weightedSum() {
	vector.Function("weightedSumAsm", "func(dst, src *float32, n int, own, rest float32)", "weightedSumAsm takes whole blocks.")
	own, rest := vector.Broadcast(VBROADCASTSS, "own"), vector.Broadcast(VBROADCASTSS, "rest")
	eachBlock(4, 4, func(dst, src Mem) {
		for offset := 0; offset < 4*block; offset += 32 {
			VMOVUPS(apply(VADDPS, apply(VMULPS, dst.Offset(offset), own), apply(VMULPS, src.Offset(offset), rest)), dst.Offset(offset))
		}
	})
}
