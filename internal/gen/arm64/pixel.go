package main

import . "github.com/tfshard/tfshard/internal/gen/neon" //nolint:revive,staticcheck // Reads as assembly.

func pixelKernels() {
	rgbToGray()
	flatten()
	rescale()
	ramp()
	weightedSum()
	Kernel("grayToRGBAsm", "(dst, src *uint8, n int)", func() { pickChannels(1, 0, 0, 0) })
	Kernel("grayAlphaToRGBAAsm", "(dst, src *uint8, n int)", func() { pickChannels(2, 0, 0, 0, 1) })
	Kernel("narrowAsm", "(dst *uint8, src *uint16, n int)", func() { pickChannels(2, 1) })
	Kernel("fromBigEndianAsm", "(dst *uint16, src *uint8, n int)", func() { pickChannels(2, 1, 0) })
	Kernel("fromBGRAAsm", "(dst, src *uint8, n int, alpha uint32)", func() {
		alpha := B16.Splat(X.Of("LSR", 24, Arg("alpha")))
		eachBlock(4, 4, func(rgba, bgra List) {
			for c := range 3 {
				Do("VMOV", bgra[2-c], rgba[c])
			}
			Do("VORR", alpha, bgra[3], rgba[3])
		})
	})
}

// eachBlock emits a loop over n pixels of the given sizes in bytes. Its body
// works on 16 pixels, with a vector for each of their bytes.
func eachBlock(dstSize, srcSize int, body func(out, in List)) {
	dst, src := Arg("dst"), Arg("src")
	Cover(Arg("n"), 16, []Cursor{dst.By(dstSize), src.By(srcSize)}, func() {
		out := B16.List(dstSize)
		body(out, B16.ReadChannels(srcSize, src))
		WriteChannels(dst, out)
	})
}

// pickChannels makes each pixel of some bytes of its source.
func pickChannels(srcSize int, picks ...int) {
	eachBlock(len(picks), srcSize, func(out, in List) {
		for c, pick := range picks {
			Do("VMOV", in[pick], out[c])
		}
	})
}

func rgbToGray() {
	Kernel("rgbToGrayAsm", "(dst, src *uint8, n int)", func() {
		weights := Lanes(19595, 38470, 7471)
		eachBlock(1, 3, func(gray, rgb List) {
			words := H8.List(2)
			for i, out := range words {
				r, g, b := H8.Of("VUXTL", rgb[0].Half(i)), H8.Of("VUXTL", rgb[1].Half(i)), H8.Of("VUXTL", rgb[2].Half(i))
				for h := range 2 {
					sum := S4.Of("VUMULL", weights[0], r.Half(h))
					Do("VUMLAL", weights[1], g.Half(h), sum)
					Do("VUMLAL", weights[2], b.Half(h), sum)
					Do("VRSHRN", 16, sum, out.Half(h))
				}
			}
			Do("VUZP1", words[1].As(B16), words[0].As(B16), gray[0])
		})
	})
}

func flatten() {
	Kernel("flattenAsm", "(dst, src *uint8, n int, background uint64)", func() {
		var background [3]Reg
		for c := range background {
			background[c] = B16.Splat(X.Of("LSR", 16*c, Arg("background")))
		}
		opaque := B16.Of("VMOVI", 255)
		eachBlock(3, 4, func(rgb, rgba List) {
			open := B16.Of("VEOR", opaque, rgba[3])
			for c, out := range rgb {
				for h := range 2 {
					sum := H8.Of("VUMULL", rgba[3].Half(h), rgba[c].Half(h))
					Do("VUMLAL", open.Half(h), background[c].Half(h), sum)
					// Two rounding shifts divide by 255.
					Do("VURSRA", 8, sum, sum)
					Do("VRSHRN", 8, sum, out.Half(h))
				}
			}
		})
	})
}

func rescale() {
	Kernel("rescaleAsm", "(dst *float32, src *uint8, n int, mask, sign int32, slope, intercept float64)", func() {
		dst, src, mask, sign := Arg("dst"), Arg("src"), H4.Splat(Arg("mask")), H4.Splat(Arg("sign"))
		slope, intercept := D2.Splat(Arg("slope")), D2.Splat(Arg("intercept"))
		Cover(Arg("n"), 4, []Cursor{dst.By(4), src.By(2)}, func() {
			biased := B8.Of("VEOR", sign.As(B8), B8.Of("VAND", mask.As(B8), B8.Read(1, src)[0]))
			samples, values := S4.Of("VUSUBL", sign, biased.As(H4)), S4.New()
			for h := range 2 {
				v := D2.Of("VSCVTF", D2.Of("VSSHLL", 0, samples.Half(h)))
				Do("VFCVTN", D2.Of("VFADD", intercept, D2.Of("VFMUL", slope, v)), values.Half(h))
			}
			Write(dst, values)
		})
	})
}

func ramp() {
	Kernel("rampAsm", "(dst, src *uint8, n int, step, start uint32, mask, sign, low, high, fine uint16, flip uint8)", func() {
		words := func(name string) Reg { return H8.Splat(Arg(name)) }
		mask, sign, low, high, fine := words("mask"), words("sign"), words("low"), words("high"), words("fine")
		dst, src, step, start, flip := Arg("dst"), Arg("src"), S4.Splat(Arg("step")), S4.Splat(Arg("start")), B8.Splat(Arg("flip"))
		Cover(Arg("n"), 8, []Cursor{dst.By(1), src.By(2)}, func() {
			biased := B16.Of("VEOR", sign.As(B16), B16.Of("VAND", mask.As(B16), B16.Read(1, src)[0]))
			ranks, tops := H8.Of("VUMIN", high, H8.Of("VUMAX", low, biased.As(H8))), H8.New()
			for h := range 2 {
				rise := S4.Of("VMUL", step, S4.Of("VUXTL", ranks.Half(h)))
				Do("VUSRA", 16, S4.Of("VUMULL", fine.Half(h), ranks.Half(h)), rise)
				Do("VADDHN", start, rise, tops.Half(h))
			}
			Write(dst, B8.Of("VEOR", flip, B8.Of("VSQSHRUN", 22-16, tops)))
		})
	})
}

func weightedSum() {
	Kernel("weightedSumAsm", "(dst, src *float32, n int, own, rest float32)", func() {
		dst, src, own, rest := Arg("dst"), Arg("src"), S4.Splat(Arg("own")), S4.Splat(Arg("rest"))
		old := Arg("dst")
		Cover(Arg("n"), 16, []Cursor{dst.By(4), old.By(4), src.By(4)}, func() {
			sums, others := S4.Read(4, old), S4.Read(4, src)
			for i, sum := range sums {
				Do("VFADD", S4.Of("VFMUL", own, sum), S4.Of("VFMUL", rest, others[i]), sum)
			}
			Write(dst, sums...)
		})
	})
}
