package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/tfshard/tfshard/internal/gen/vector"
)

// broadcast returns a register filled with a parameter, by the instruction for its size.
func broadcast(instruction any, name string) VecVirtual {
	parameter, err := Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return vector.Apply(instruction, parameter.Addr)
}

func cut() {
	vector.Function("cutAVX2", "func(dst, src *uint8, n int, least, set, flip uint8)")
	dst, src := vector.Word("dst"), vector.Word("src")
	least, set, flip := broadcast(VPBROADCASTB, "least"), broadcast(VPBROADCASTB, "set"), broadcast(VPBROADCASTB, "flip")
	cover(vector.Word("n"), 32, func(i Register) {
		v := vector.Loaded(indexed(src, i, 0))
		kept := vector.Apply(VPCMPEQB, v, vector.Apply(VPMAXUB, least, v))
		VPOR(set, v, v)
		VPAND(kept, v, v)
		VMOVDQU(vector.Apply(VPXOR, flip, v), indexed(dst, i, 0))
	})
	finish()
}

func mix() {
	vector.Function("mixAVX2", "func(dst, src, base *uint8, n int, factor float32)")
	dst, src, base := vector.Word("dst"), vector.Word("src"), vector.Word("base")
	factor, order := broadcast(VBROADCASTSS, "factor"), vector.Apply(VPMOVZXBD, unzipLanes)
	cover(vector.Word("n"), 32, func(i Register) {
		var results sums
		for k := range results {
			from, to := vector.Apply(VPMOVZXBD, indexed(base, i, 8*k)), vector.Apply(VPMOVZXBD, indexed(src, i, 8*k))
			change := vector.Apply(VMULPS, factor, vector.Apply(VCVTDQ2PS, vector.Apply(VPSUBD, from, to)))
			results[k] = vector.Apply(VCVTTPS2DQ, vector.Apply(VADDPS, change, vector.Apply(VCVTDQ2PS, from)))
		}
		VMOVDQU(vector.Apply(VPERMD, results.bytes(0), order), indexed(dst, i, 0))
	})
	finish()
}

// sum adds n bytes, a multiple of 32.
func sum() {
	vector.Function("sumAVX2", "func(src *uint8, n int) int")
	src, zeros, totals := vector.Word("src"), vector.Zero(), vector.Zero()
	sweep("block", vector.Word("n"), 32, func(i Register) {
		VPADDQ(vector.Apply(VPSADBW, indexed(src, i, 0), zeros), totals, totals)
	})
	total := GP64()
	VMOVQ(addQuarters(totals), total)
	Store(total, ReturnIndex(0))
	finish()
}

// addQuarters returns a register that starts with the sum of four 64-bit values.
func addQuarters(v VecVirtual) Register {
	halves := vector.Apply(VPADDQ, vector.Apply(VPERMQ, U8(0b01_00_11_10), v), v)
	return vector.Apply(VPADDQ, vector.Apply(VPSRLDQ, U8(8), halves), halves).AsX()
}

// hue turns eight pixels at a time, with 32 bits for each sample.
func hue() {
	const hueBits = 12
	// The high lane is loaded from the eighth byte, so its first pixel starts at its fourth.
	var picks [3]Mem
	for c, name := range []string{"red", "green", "blue"} {
		picks[c] = vector.Table[int32](name, 8, func(x int) int { return -0x100 | (3*x - x/4*8 + c) })
	}
	vector.Function("hueAVX2", "func(dst, src *uint8, n int, sixths int32)")
	dst, src := vector.Word("dst"), vector.Word("src")
	sixths, half, store := broadcast(VBROADCASTSS, "sixths"), splat(1<<(hueBits-1)), rgbStorer()
	add := func(a, b VecVirtual) VecVirtual { return vector.Apply(VPADDD, b, a) }
	sub := func(a, b VecVirtual) VecVirtual { return vector.Apply(VPSUBD, b, a) }
	cover(vector.Word("n"), 24, func(i Register) {
		pixels := vector.Halves(indexed(src, i, 0), indexed(src, i, 8))
		r, g, b := vector.Apply(VPSHUFB, picks[0], pixels), vector.Apply(VPSHUFB, picks[1], pixels), vector.Apply(VPSHUFB, picks[2], pixels)
		top := vector.Apply(VPMAXSD, r, vector.Apply(VPMAXSD, g, b))
		chroma := sub(top, vector.Apply(VPMINSD, r, vector.Apply(VPMINSD, g, b)))
		twice := add(chroma, chroma)
		four := add(twice, twice)
		wheel := add(four, twice)
		wrap := func(v VecVirtual) VecVirtual { return vector.Apply(VPMINUD, v, sub(v, wheel)) }

		angle := add(four, sub(r, g))
		VPBLENDVB(vector.Apply(VPCMPEQD, top, g), add(twice, sub(b, r)), angle, angle)
		VPBLENDVB(vector.Apply(VPCMPEQD, top, r), add(wheel, sub(g, b)), angle, angle)
		turn := vector.Apply(VPSRLD, U8(hueBits), add(vector.Apply(VPMADDWD, sixths, chroma), half))
		k := wrap(add(wrap(add(wrap(angle), turn)), chroma))

		var result VecVirtual
		for c := range 3 { // Blue first, so that it is shifted furthest.
			drop := vector.Apply(VPMINSD, chroma, vector.Apply(VPMINSD, k, sub(four, k)))
			sample := vector.Apply(VPMINSD, top, sub(top, drop))
			if c > 0 {
				sample = add(sample, vector.Apply(VPSLLD, U8(8), result))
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
	vector.Function("windowAVX2", "func(dst *uint8, src *float32, n int, center, span, half, white float64, flip uint8)")
	dst, src, flip, zeros := vector.Word("dst"), vector.Word("src"), broadcast(VPBROADCASTB, "flip"), vector.Zero()
	center, span := broadcast(VBROADCASTSD, "center"), broadcast(VBROADCASTSD, "span")
	half, white := broadcast(VBROADCASTSD, "half"), broadcast(VBROADCASTSD, "white")
	cover(vector.Word("n"), 8, func(i Register) {
		shades := [2]VecVirtual{XMM(), XMM()}
		for k, shade := range shades {
			v := vector.Apply(VSUBPD, center, vector.Apply(VCVTPS2PD, Mem{Base: src, Index: i, Scale: 4, Disp: 16 * k}))
			v = vector.Apply(VMULPD, white, vector.Apply(VADDPD, half, vector.Apply(VDIVPD, span, v)))
			VCVTTPD2DQY(vector.Apply(VMINPD, white, vector.Apply(VMAXPD, zeros, v)), shade) // NaN gives zero.
			VPSRLD(U8(8), shade, shade)
		}
		VPACKSSDW(shades[1], shades[0], shades[0])
		VPACKUSWB(shades[0], shades[0], shades[0])
		VPXOR(flip.AsX(), shades[0], shades[0])
		VMOVQ(shades[0], indexed(dst, i, 0))
	})
	finish()
}
