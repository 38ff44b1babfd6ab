package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/reg"     //nolint:revive // Reads as assembly.

	"github.com/tfshard/tfshard/internal/gen/vector"
)

var broadcast = vector.Broadcast

func cut() {
	vector.Function("cutAsm", "func(dst, src *uint8, n int, least, set, flip uint8)")
	dst, src := word("dst"), word("src")
	least, set, flip := broadcast(VPBROADCASTB, "least"), broadcast(VPBROADCASTB, "set"), broadcast(VPBROADCASTB, "flip")
	cover(word("n"), 32, func(i Register) {
		v := loaded(indexed(src, i, 0))
		kept := apply(VPCMPEQB, v, apply(VPMAXUB, least, v))
		VPOR(set, v, v)
		VPAND(kept, v, v)
		VMOVDQU(apply(VPXOR, flip, v), indexed(dst, i, 0))
	})
	finish()
}

func mix() {
	vector.Function("mixAsm", "func(dst, src, base *uint8, n int, factor float32)")
	dst, src, base := word("dst"), word("src"), word("base")
	factor, order := broadcast(VBROADCASTSS, "factor"), apply(VPMOVZXBD, unzipLanes)
	cover(word("n"), 32, func(i Register) {
		var results sums
		for k := range results {
			from, to := apply(VPMOVZXBD, indexed(base, i, 8*k)), apply(VPMOVZXBD, indexed(src, i, 8*k))
			change := apply(VMULPS, factor, apply(VCVTDQ2PS, apply(VPSUBD, from, to)))
			results[k] = apply(VCVTTPS2DQ, apply(VADDPS, change, apply(VCVTDQ2PS, from)))
		}
		VMOVDQU(apply(VPERMD, results.bytes(0), order), indexed(dst, i, 0))
	})
	finish()
}

// mixWide is mix for AVX-512.
func mixWide() {
	vector.Function("mixWideAsm", "func(dst, src, base *uint8, n int, factor float32)")
	dst, src, base, factor, zeros := word("dst"), word("src"), word("base"), ZMM(), ZMM()
	VBROADCASTSS(broadcast(VBROADCASTSS, "factor").AsX(), factor)
	VPXORD(zeros, zeros, zeros)
	cover(word("n"), 32, func(i Register) {
		for k := range 2 {
			from, v := ZMM(), ZMM()
			VPMOVZXBD(indexed(base, i, 16*k), from)
			VPMOVZXBD(indexed(src, i, 16*k), v)
			VPSUBD(from, v, v)
			VCVTDQ2PS(v, v)
			VCVTDQ2PS(from, from)
			VMULPS(factor, v, v)
			VADDPS(from, v, v)
			VCVTTPS2DQ(v, v)
			VPMAXSD(zeros, v, v)
			VPMOVUSDB(v, indexed(dst, i, 16*k))
		}
	})
	finish()
}

// sum adds n bytes, a multiple of 32.
func sum() {
	vector.Function("sumAsm", "func(src *uint8, n int) int")
	src, zeros, totals := word("src"), vector.Zero(), vector.Zero()
	sweep("block", word("n"), 32, func(i Register) {
		VPADDQ(apply(VPSADBW, indexed(src, i, 0), zeros), totals, totals)
	})
	total := GP64()
	VMOVQ(addQuarters(totals), total)
	Store(total, ReturnIndex(0))
	finish()
}

// addQuarters returns a register that starts with the sum of four 64-bit values.
func addQuarters(v VecVirtual) Register {
	halves := apply(VPADDQ, apply(VPERMQ, U8(0b01_00_11_10), v), v)
	return apply(VPADDQ, apply(VPSRLDQ, U8(8), halves), halves).AsX()
}

// hue turns eight pixels at a time, with 32 bits for each sample.
func hue() {
	const hueBits = 12
	// The high lane is loaded from the eighth byte, so its first pixel starts at its fourth.
	var picks [3]Mem
	for c, name := range []string{"red", "green", "blue"} {
		picks[c] = vector.Table[int32](name, 8, func(x int) int { return -0x100 | (3*x - x/4*8 + c) })
	}
	vector.Function("hueAsm", "func(dst, src *uint8, n int, sixths int32)")
	dst, src := word("dst"), word("src")
	sixths, half, store := broadcast(VBROADCASTSS, "sixths"), splat(1<<(hueBits-1)), rgbStorer()
	add := func(a, b VecVirtual) VecVirtual { return apply(VPADDD, b, a) }
	sub := func(a, b VecVirtual) VecVirtual { return apply(VPSUBD, b, a) }
	cover(word("n"), 24, func(i Register) {
		pixels := vector.Halves(indexed(src, i, 0), indexed(src, i, 8))
		r, g, b := apply(VPSHUFB, picks[0], pixels), apply(VPSHUFB, picks[1], pixels), apply(VPSHUFB, picks[2], pixels)
		top := apply(VPMAXSD, r, apply(VPMAXSD, g, b))
		chroma := sub(top, apply(VPMINSD, r, apply(VPMINSD, g, b)))
		twice := add(chroma, chroma)
		four := add(twice, twice)
		wheel := add(four, twice)
		wrap := func(v VecVirtual) VecVirtual { return apply(VPMINUD, v, sub(v, wheel)) }

		angle := add(four, sub(r, g))
		VPBLENDVB(apply(VPCMPEQD, top, g), add(twice, sub(b, r)), angle, angle)
		VPBLENDVB(apply(VPCMPEQD, top, r), add(wheel, sub(g, b)), angle, angle)
		turn := apply(VPSRLD, U8(hueBits), add(apply(VPMADDWD, sixths, chroma), half))
		k := wrap(add(wrap(add(wrap(angle), turn)), chroma))

		var result VecVirtual
		for c := range 3 { // Blue first, so that it is shifted furthest.
			drop := apply(VPMINSD, chroma, apply(VPMINSD, k, sub(four, k)))
			sample := apply(VPMINSD, top, sub(top, drop))
			if c > 0 {
				sample = add(sample, apply(VPSLLD, U8(8), result))
			}
			if result = sample; c < 2 {
				k = wrap(add(k, twice))
			}
		}
		store(result, indexed(dst, i, 0))
	})
	finish()
}

// window works in float64, as its plain form does, on eight values at a time.
func window() {
	vector.Function("windowAsm", "func(dst *uint8, src *float32, n int, center, span, half, white float64, flip uint8)")
	dst, src, flip, zeros := word("dst"), word("src"), broadcast(VPBROADCASTB, "flip"), vector.Zero()
	center, span := broadcast(VBROADCASTSD, "center"), broadcast(VBROADCASTSD, "span")
	half, white := broadcast(VBROADCASTSD, "half"), broadcast(VBROADCASTSD, "white")
	cover(word("n"), 8, func(i Register) {
		shades := [2]VecVirtual{XMM(), XMM()}
		for k, shade := range shades {
			v := apply(VSUBPD, center, apply(VCVTPS2PD, Mem{Base: src, Index: i, Scale: 4, Disp: 16 * k}))
			v = apply(VMULPD, white, apply(VADDPD, half, apply(VDIVPD, span, v)))
			VCVTTPD2DQY(apply(VMINPD, white, apply(VMAXPD, zeros, v)), shade) // NaN gives zero.
			VPSRLD(U8(8), shade, shade)
		}
		VPACKSSDW(shades[1], shades[0], shades[0])
		VPACKUSWB(shades[0], shades[0], shades[0])
		VPXOR(flip.AsX(), shades[0], shades[0])
		VMOVQ(shades[0], indexed(dst, i, 0))
	})
	finish()
}
