package main

import (
	"github.com/tfshard/tfshard/internal/gen/median"
	. "github.com/tfshard/tfshard/internal/gen/neon" //nolint:revive,staticcheck // Reads as assembly.
)

var network = median.Network[Reg]{
	Least:    func(a, b Reg) Reg { return B16.Of("VUMIN", a, b) },
	Greatest: func(a, b Reg) Reg { return B16.Of("VUMAX", a, b) },
}

func blurKernels() {
	gaussianDown()
	gaussianAcross()
	gaussian3()
	descend("median3Asm", network.Sorted, network.OfSorted)
	median5()
	recount()
	medianAcross()
}

// strided loads n vectors, and moves the pointer on by a register.
func strided(shape Shape, n int, pointer, stride Reg) List {
	list := shape.List(n)
	Do("VLD1.P", Indexed(pointer, stride), list)
	return list
}

// eachTap runs body with each weight of a Gaussian in all elements. It leaves out the zero that completes the last pair.
func eachTap(shape Shape, size int, body func(weight Reg)) {
	weights := Arg("weights")
	Repeat(X.Of("SUB", 1, X.Of("LSL", 1, Arg("pairs"))), 1, func() {
		weight := shape.List(1)
		Do("VLD1R.P", At(weights, size), weight)
		body(weight[0])
	})
}

func gaussianDown() {
	Kernel("gaussianDownAsm", "(sums *int16, band *uint8, n, stride int, weights *uint8, pairs int)", func() {
		dst, band, stride := Arg("sums"), Arg("band"), Arg("stride")
		start := H8.Splat(128 * 256).As(B16) // The weights add up to 256, so this takes 128 from each sample.
		Repeat(Arg("n"), 32, func() {
			row, sums := X.Of("MOVD", band), H8.List(4)
			for _, sum := range sums {
				Do("VMOV", start, sum.As(B16))
			}
			eachTap(B16, 1, func(weight Reg) {
				samples := strided(B16, 2, row, stride)
				for i, sum := range sums {
					Do("VUMLAL", weight.Half(i%2), samples[i/2].Half(i%2), sum)
				}
			})
			Write(dst, sums...)
			Do("ADD", 32, band)
		})
	})
}

func gaussianAcross() {
	Kernel("gaussianAcrossAsm", "(dst *uint8, sums *int16, n, step int, weights *int16, pairs int)", func() {
		dst, src, step, start := Arg("dst"), Arg("sums"), Arg("step"), S4.Splat(128<<16+1<<15).As(B16)
		Cover(Arg("n"), 16, []Cursor{dst.By(1), src.By(2)}, func() {
			tap, totals := X.Of("MOVD", src), S4.List(4)
			for _, total := range totals {
				Do("VMOV", start, total.As(B16))
			}
			eachTap(H8, 2, func(weight Reg) {
				sums := strided(H8, 2, tap, step)
				for i, total := range totals {
					Do("VSMLAL", weight.Half(i%2), sums[i/2].Half(i%2), total)
				}
			})
			Write(dst, B16.Of("VTBL", B16.Constant(func(i int) int { return 4*i + 2 }), listAs(B16, totals)))
			Do("ADD", 32, src)
		})
	})
}

func listAs(shape Shape, list List) (same List) {
	for _, r := range list {
		same = append(same, r.As(shape))
	}
	return same
}

// descend emits a 3x3 filter that walks down a band, and so loads and digests each row once.
func descend(name string, digest func(left, middle, right Reg) []Reg, combine func(a, b, c []Reg) Reg) {
	Kernel(name, "(dst, band *uint8, n, rows, stride, step int)", func() {
		dst, band, dstStride, step := Arg("dst"), Arg("band"), Arg("n"), Arg("step")
		toNextRow := X.Of("SUB", Left(step, 1), Arg("stride"))
		Cover(Arg("n"), 16, bytesAt(dst, band), func() {
			out, row := X.Of("MOVD", dst), X.Of("MOVD", band)
			next := func() []Reg {
				return digest(strided(B16, 1, row, step)[0], strided(B16, 1, row, step)[0], strided(B16, 1, row, toNextRow)[0])
			}
			upper, middle := next(), next()
			Repeat(Arg("rows"), 1, func() {
				lower := next()
				Do("VST1.P", List{combine(upper, middle, lower)}, Indexed(out, dstStride))
				for k := range lower {
					Do("VMOV", middle[k].As(B16), upper[k].As(B16))
					Do("VMOV", lower[k].As(B16), middle[k].As(B16))
				}
			})
			Do("ADD", 16, dst)
			Do("ADD", 16, band)
		})
	})
}

func gaussian3() {
	descend("gaussian3Asm", func(left, middle, right Reg) (halves []Reg) {
		for h := range 2 {
			halves = append(halves, H8.Of("VADD", H8.Of("VUADDL", left.Half(h), right.Half(h)), H8.Of("VUSHLL", 1, middle.Half(h))))
		}
		return halves
	}, func(a, b, c []Reg) Reg {
		out := B16.New()
		for h := range 2 {
			Do("VRSHRN", 4, H8.Of("VADD", H8.Of("VADD", a[h], b[h]), H8.Of("VADD", b[h], c[h])), out.Half(h))
		}
		return out
	})
}

func median5() {
	Kernel("median5Asm", "(upper, lower, band *uint8, n, stride, step int)", func() {
		rows, band, stride, step := []Reg{Arg("upper"), Arg("lower")}, Arg("band"), Arg("stride"), Arg("step")
		Cover(Arg("n"), 16, bytesAt(rows[0], rows[1], band), func() {
			network.OfFives(func(y int) func() Reg {
				sample := X.Of("MADD", stride, band, X.Of("MOVD", y))
				return func() Reg { return strided(B16, 1, sample, step)[0] }
			}, func(y int, v Reg) { Write(rows[y], v) })
			Do("ADD", 16, band)
		})
	})
}

// countsSize is the number of bytes in a columnCounts.
const countsSize = 256

func recount() {
	Kernel("recountAsm", "(columns, entering, leaving *uint8, n, step int)", func() {
		columns, entering, leaving, step := Arg("columns"), Arg("entering"), Arg("leaving"), Arg("step")
		table := Table(B16, countsSize, func(i int) int { return i })
		values := []List{B16.Read(4, table), B16.Read(4, table), B16.Read(4, table), B16.Read(4, table)}
		Repeat(Arg("n"), 1, func() {
			samples := B16.List(2)
			Do("VLD1R.P", Indexed(entering, step), samples[:1])
			Do("VLD1R.P", Indexed(leaving, step), samples[1:])
			for _, quarter := range values {
				counts := B16.List(4)
				Do("VLD1", At(columns, 0), counts)
				for i, count := range counts { // A comparison that holds gives -1.
					Do("VSUB", B16.Of("VCMHS", samples[0], quarter[i]), count, count)
					Do("VADD", B16.Of("VCMHS", samples[1], quarter[i]), count, count)
				}
				Write(columns, counts...)
			}
		})
	})
}

// medianAcross counts the values whose total over the window is less than the median needs.
// The totals of half of the values fit in registers, so it makes two passes.
func medianAcross() {
	Kernel("medianAcrossAsm", "(dst, columns *uint8, n, size, needed, step int)", func() {
		for pass := range 2 {
			dst, step, leaving := Arg("dst"), Arg("step"), X.Of("ADD", pass*countsSize/2, Arg("columns"))
			entering, start, totals := X.Of("ADD", Left(Arg("size"), 8), leaving), X.Of("NEG", Arg("needed")), make([]Reg, 16)
			for i := range totals {
				totals[i] = H8.Splat(start)
			}
			slide := func() {
				for quarter := range 2 {
					in, out := B16.Read(4, entering), B16.Read(4, leaving)
					for i, total := range totals[8*quarter:][:8] {
						Do("VADD", H8.Of("VUSUBL", out[i/2].Half(i%2), in[i/2].Half(i%2)), total, total)
					}
				}
				Do("ADD", countsSize/2, entering)
				Do("ADD", countsSize/2, leaving)
			}
			Repeat(X.Of("SUB", 1, Arg("size")), 1, slide)
			Repeat(Arg("n"), 1, func() {
				slide()
				negatives := H8.Zero()
				for _, total := range totals {
					Do("VUSRA", 15, total, negatives)
				}
				count := X.Of("VMOV", H8.Of("VADDV", negatives).Lane(0))
				if pass > 0 {
					Do("ADD", X.Of("MOVBU", At(dst, 0)), count)
				}
				Do("MOVB", count, At(dst, 0))
				Do("ADD", step, dst)
			})
		}
	})
}
