package main

import . "github.com/tfshard/tfshard/internal/gen/neon" //nolint:revive,staticcheck // Reads as assembly.

func toneKernels() {
	cut()
	mix()
	sumBytes()
	hue()
	window()
}

// bytesAt returns the cursors of pointers that move on by a byte for each element.
func bytesAt(pointers ...Reg) (cursors []Cursor) {
	for _, p := range pointers {
		cursors = append(cursors, p.By(1))
	}
	return cursors
}

func cut() {
	Kernel("cutAsm", "(dst, src *uint8, n int, least, set, flip uint8)", func() {
		dst, src, least, set, flip := Arg("dst"), Arg("src"), B16.Splat(Arg("least")), B16.Splat(Arg("set")), B16.Splat(Arg("flip"))
		Cover(Arg("n"), 16, bytesAt(dst, src), func() {
			v := B16.Read(1, src)[0]
			Write(dst, B16.Of("VEOR", flip, B16.Of("VAND", B16.Of("VCMHS", least, v), B16.Of("VORR", set, v))))
		})
	})
}

func mix() {
	Kernel("mixAsm", "(dst, src, base *uint8, n int, factor float32)", func() {
		dst, src, base, factor := Arg("dst"), Arg("src"), Arg("base"), S4.Splat(Arg("factor"))
		Cover(Arg("n"), 8, bytesAt(dst, src, base), func() {
			bases := B8.Read(1, base)[0]
			from, changes, words := H8.Of("VUXTL", bases), H8.Of("VUSUBL", bases, B8.Read(1, src)[0]), H8.New()
			for h := range 2 {
				float := func(v Reg) Reg { return S4.Of("VSCVTF", S4.Of("VSSHLL", 0, v.Half(h))) }
				Do("VSQXTUN", S4.Of("VFCVTZS", S4.Of("VFADD", float(from), S4.Of("VFMUL", factor, float(changes)))), words.Half(h))
			}
			Write(dst, B8.Of("VUQXTN", words))
		})
	})
}

func sumBytes() {
	Kernel("sumAsm", "(src *uint8, n int) (total int)", func() {
		src, totals := Arg("src"), D2.Zero()
		Repeat(Arg("n"), 32, func() {
			v := B16.Read(2, src)
			words := H8.Of("VUADDLP", v[0])
			Do("VUADALP", v[1], words)
			Do("VUADALP", S4.Of("VUADDLP", words), totals)
		})
		Return("total", X.Of("VMOV", D2.Of("VADDP", totals, totals).Lane(0)))
	})
}

// hue turns eight pixels at a time, with 16 bits for each sample.
func hue() {
	const hueBits = 12
	Kernel("hueAsm", "(dst, src *uint8, n int, sixths int32)", func() {
		dst, src, sixths := Arg("dst"), Arg("src"), H8.Splat(Arg("sixths"))
		add := func(a, b Reg) Reg { return H8.Of("VADD", b, a) }
		sub := func(a, b Reg) Reg { return H8.Of("VSUB", b, a) }
		Cover(Arg("n"), 24, bytesAt(dst, src), func() {
			in := B8.ReadChannels(3, src)
			r, g, b := H8.Of("VUXTL", in[0]), H8.Of("VUXTL", in[1]), H8.Of("VUXTL", in[2])
			top := H8.Of("VUMAX", r, H8.Of("VUMAX", g, b))
			chroma := sub(top, H8.Of("VUMIN", r, H8.Of("VUMIN", g, b)))
			twice := add(chroma, chroma)
			four := add(twice, twice)
			wheel := add(four, twice)
			wrap := func(v Reg) Reg { return H8.Of("VUMIN", v, sub(v, wheel)) }

			angle, turn := add(four, sub(r, g)), H8.New()
			Do("VBIT", H8.Of("VCMEQ", top, g).As(B16), add(twice, sub(b, r)).As(B16), angle.As(B16))
			Do("VBIT", H8.Of("VCMEQ", top, r).As(B16), add(wheel, sub(g, b)).As(B16), angle.As(B16))
			for h := range 2 {
				Do("VRSHRN", hueBits, S4.Of("VUMULL", sixths.Half(h), chroma.Half(h)), turn.Half(h))
			}
			k, out := wrap(add(wrap(add(wrap(angle), turn)), chroma)), B8.List(3)
			for c := 2; c >= 0; c-- {
				Do("VUQXTN", sub(top, H8.Of("VUMIN", chroma, H8.Of("VUMIN", k, H8.Of("VUQSUB", k, four)))), out[c])
				if c > 0 {
					k = wrap(add(k, twice))
				}
			}
			WriteChannels(dst, out)
		})
	})
}

func window() {
	Kernel("windowAsm", "(dst *uint8, src *float32, n int, center, span, half, white float64, flip uint8)", func() {
		dst, src, flip := Arg("dst"), Arg("src"), B8.Splat(Arg("flip"))
		center, span, half, white := D2.Splat(Arg("center")), D2.Splat(Arg("span")), D2.Splat(Arg("half")), D2.Splat(Arg("white"))
		Cover(Arg("n"), 8, []Cursor{dst.By(1), src.By(4)}, func() {
			words := H8.New()
			for i, values := range S4.Read(2, src) {
				levels := S4.New()
				for h := range 2 {
					share := D2.Of("VFDIV", span, D2.Of("VFSUB", center, D2.Of("VFCVTL", values.Half(h))))
					// The conversion gives zero for NaN, and the narrowing clamps.
					Do("VSQXTUN", D2.Of("VFCVTZS", D2.Of("VFMUL", white, D2.Of("VFADD", half, share))), levels.Half(h))
				}
				Do("VUQXTN", levels, words.Half(i))
			}
			Write(dst, B8.Of("VEOR", flip, B8.Of("VSHRN", 8, words)))
		})
	})
}
