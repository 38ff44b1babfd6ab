package main

import . "github.com/tfshard/tfshard/internal/gen/neon" //nolint:revive,staticcheck // Reads as assembly.

const (
	cornerBits = 24
	placeBits  = 12
	extraBits  = 6 // The fractional bits of a blended value.
)

// A runAxis follows the corners of runs along one axis.
type runAxis struct{ corner, step, limit, offsets Reg }

func loadAxis(runs Reg, axis string) runAxis {
	field := func(name string) Compound { return At(runs, "runs_"+axis+"+runAxis_"+name) }
	return runAxis{X.Of("MOVD", field("corner")), X.Of("MOVD", field("step")), X.Of("MOVD", field("limit")), H8.Load(field("offsets"))}
}

// next returns the clamped pixel of the next run's corner. For each pixel of the run, it also
// returns the whole pixels from that corner, and the bits under a mask of the fraction in units of 2^-15.
func (a runAxis) next(mask Reg) (pixel, whole, fraction Reg) {
	pixel = X.Of("ASR", cornerBits, a.corner)
	Do("BIC", Sign(pixel), pixel)
	Do("CMP", a.limit, pixel)
	Do("CSEL", "LT", pixel, a.limit, pixel)
	places := H8.Of("VADD", a.offsets, H8.Splat(X.Of("UBFX", cornerBits-placeBits, a.corner, placeBits)))
	Do("ADD", a.step, a.corner)
	return pixel, H8.Of("VUSHR", placeBits, places), H8.Of("VSHL", 15-placeBits, B16.Of("VAND", mask, places.As(B16)).As(H8))
}

// warp makes a run at a time. From each source row that the run may read, it looks up every
// pixel's left and then right neighbours, and keeps them if that is the pixel's upper or lower row.
func warp() {
	Kernel("warpAsm", "(dst, src *uint8, n int, runs *int64)", func() {
		dst, src, n, runs := Arg("dst"), Arg("src"), Arg("n"), Arg("runs")
		field := func(name string) Reg { return X.Of("MOVD", At(runs, "runs_"+name)) }
		x, y, length, height, stride := loadAxis(runs, "x"), loadAxis(runs, "y"), field("length"), field("height"), field("stride")
		mask, ones, toRight := H8.Splat(field("fraction")).As(B16), B16.Of("VMOVI", 1), B16.Constant(func(i int) int { return i / 8 })
		twice := func(words Reg) Reg { return B16.Of("VUZP1", words.As(B16), words.As(B16)) }
		between := func(a, b, fraction Reg) Reg {
			return H8.Of("VADD", H8.Of("VSQRDMULH", fraction, H8.Of("VSUB", a, b)), a)
		}

		Repeat(n, length, func() {
			left, columns, across := x.next(mask)
			top, rows, down := y.next(mask)
			corner, neighbours := X.Of("MADD", stride, X.Of("ADD", left, src), top), B16.Of("VADD", toRight, twice(columns))
			nextRow := func() Reg {
				row := B16.List(1)
				Do("VLD1.P", Indexed(corner, stride), row)
				return B16.Of("VTBL", neighbours, row)
			}
			upper, lower, further := nextRow(), nextRow(), X.Of("SUB", 2, height)
			IfNotZero(further, func() {
				below := twice(rows)
				Repeat(further, 1, func() {
					moving := B16.Of("VCMTST", below, below)
					Do("VBIT", moving, lower, upper)
					Do("VBIT", moving, nextRow(), lower)
					Do("VUQSUB", ones, below, below)
				})
			})
			blend := func(row Reg) Reg {
				return between(H8.Of("VUSHLL", extraBits, row.Half(0)), H8.Of("VUSHLL", extraBits, row.Half(1)), across)
			}
			Do("VST1.P", List{B8.Of("VSQRSHRUN", extraBits, between(blend(upper), blend(lower), down))}, Indexed(dst, length))
		})
	})
}
