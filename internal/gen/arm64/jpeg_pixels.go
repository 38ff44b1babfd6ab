package main

import . "github.com/tfshard/tfshard/internal/gen/neon" //nolint:revive,staticcheck // Reads as assembly.

// threeToOne weighs a half of near by three, and adds that of far.
func threeToOne(three, near, far Reg, h int) Reg {
	return H8.Of("VUADDW", far.Half(h), H8.Of("VUMULL", three.Half(h), near.Half(h)))
}

func blendRows() {
	Kernel("blendRowsAsm", "(out, near, far *byte, n, rounding int)", func() {
		out, near, far, three, rounding := Arg("out"), Arg("near"), Arg("far"), B16.Of("VMOVI", 3), H8.Splat(Arg("rounding"))
		Cover(Arg("n"), 16, []Cursor{out.By(1), near.By(1), far.By(1)}, func() {
			a, b, blend := B16.Read(1, near)[0], B16.Read(1, far)[0], B16.New()
			for h := range 2 {
				Do("VSHRN", 2, H8.Of("VADD", rounding, threeToOne(three, a, b, h)), blend.Half(h))
			}
			Write(out, blend)
		})
	})
}

func blendAndDouble() {
	Kernel("blendAndDoubleAsm", "(out, near, far *byte, n, leftRounding, rightRounding int)", func() {
		out, near, far, three := Arg("out"), Arg("near"), Arg("far"), B16.Of("VMOVI", 3)
		roundings := []Reg{H8.Splat(Arg("leftRounding")), H8.Splat(Arg("rightRounding"))}
		Cover(Arg("n"), 16, []Cursor{out.By(2), near.By(1), far.By(1)}, func() {
			var a, b [3]Reg // The samples to the left, in the middle and to the right.
			for i := range a {
				a[i], b[i] = B16.Load(At(near, i)), B16.Load(At(far, i))
			}
			pixels := B16.List(2)
			for h := range 2 {
				middle := threeToOne(three, a[1], b[1], h)
				Do("VADD", H8.Of("VSHL", 1, middle), middle, middle)
				for i, rounding := range roundings {
					sum := H8.Of("VADD", middle, threeToOne(three, a[2*i], b[2*i], h))
					Do("VSHRN", 4, H8.Of("VADD", rounding, sum), pixels[i].Half(h))
				}
			}
			WriteChannels(out, pixels)
			Do("ADD", 16, near)
			Do("ADD", 16, far)
		})
	})
}

func interleaveLines() {
	Kernel("interleaveAsm", "(out, a, b, c *byte, n int)", func() { interleave(Arg("out"), Arg("n"), Arg("a"), Arg("b"), Arg("c")) })
}

// convertYCC splits each weight into a whole number and a fraction that fits 16 bits.
func convertYCC() {
	Kernel("convertYCCAsm", "(out, a, b, c *byte, n int)", func() {
		out, lumas, blues, reds, centre := Arg("out"), Arg("a"), Arg("b"), Arg("c"), B16.Of("VMOVI", 128)
		fractions := Lanes(13173, 25297, -22554, 65536-46802)
		Cover(Arg("n"), 16, []Cursor{out.By(3), lumas.By(1), blues.By(1), reds.By(1)}, func() {
			luma, blue, red, rgb := B16.Read(1, lumas)[0], B16.Read(1, blues)[0], B16.Read(1, reds)[0], B16.List(3)
			for h := range 2 {
				cb, cr, green := H8.Of("VUSUBL", centre.Half(h), blue.Half(h)), H8.Of("VUSUBL", centre.Half(h), red.Half(h)), H8.New()
				for quarter := range 2 {
					sum := S4.Of("VSMULL", fractions[2], cb.Half(quarter))
					Do("VSMLAL", fractions[3], cr.Half(quarter), sum)
					Do("VRSHRN", 16, sum, green.Half(quarter))
				}
				for c, change := range []Reg{
					H8.Of("VADD", cr, H8.Of("VSQRDMULH", fractions[0], cr)),
					H8.Of("VSUB", cr, green),
					H8.Of("VADD", cb, H8.Of("VSQRDMULH", fractions[1], cb)),
				} {
					Do("VSQXTUN", H8.Of("VUADDW", luma.Half(h), change), rgb[c].Half(h))
				}
			}
			WriteChannels(out, rgb)
		})
	})
}

// unstuff copies 16 bytes a step. At a stuffed zero, it copies again from the byte after that.
func unstuff() {
	Kernel("unstuffAsm", "(dst *byte, src []byte) (read, written int)", func() {
		dst, src, ones := Arg("dst"), Base("src"), B16.Of("VMOVI", 255)
		last := X.Of("SUB", 17, X.Of("ADD", Len("src"), src))
		step := Loop()
		Do("CMP", last, src)
		Do("BGT", "done")
		v := B16.Read(1, src)[0]
		Write(dst, v)
		found := X.Of("FMOVD", B8.Of("VSHRN", 4, B16.Of("VCMEQ", ones, v).As(H8)).As(D)) // Four bits for each byte.
		Do("CBZ", found, step)
		back := X.Of("SUB", 16, X.Of("LSR", 2, trailingZeros(found)))
		Do("ADD", back, src)
		Do("ADD", back, dst)
		Do("CBNZ", X.Of("MOVBU", At(src, 1)), "done")
		Do("ADD", 2, src)
		Do("ADD", 1, dst)
		Do("B", step)

		Label("done")
		Return("read", X.Of("SUB", Base("src"), src))
		Return("written", X.Of("SUB", Arg("dst"), dst))
	})
}
