package main

import (
	"fmt"

	. "github.com/tfshard/tfshard/internal/gen/neon" //nolint:revive,staticcheck // Reads as assembly.
)

// bend makes four pixels at a time, and writes up to 16 bytes past the last. It loads
// each pixel's left and right neighbours together.
func bend(name string, channels int) {
	const dropped = 5
	Kernel(name, "(dst, src *uint8, n int, shifts, row *float32)", func() {
		dst, src, shifts, row := Arg("dst"), Arg("src"), Arg("shifts"), Arg("row")
		plane, stride := X.Of("LSL", 2, X.Of("MOVD", At(row, "bendRow_plane"))), X.Of("MOVWU", At(row, "bendRow_stride"))
		field := func(name string, i int) Reg {
			return S4.Splat(X.Of("MOVWU", At(row, fmt.Sprintf("bendRow_%s+%d", name, 4*i))))
		}
		columns, four, zero, firstBytes := S4.Constant(func(i int) int { return i }), S4.Splat(4), S4.Zero(), S4.Constant(func(i int) int { return -0x100 | 8*i })
		one, between, bias, mask := S4.Splat(1<<placeBits), field("between", 0), field("bias", 0), field("fraction", 0).As(B16)
		scale, compact := S4.Of("VUCVTF", one), B16.Constant(func(i int) int { return i%channels*16 + i/channels*4 })

		Repeat(Arg("n"), 4, func() {
			x := S4.Of("VUCVTF", columns)
			Do("VADD", four, columns, columns)
			along := func(i int) Reg { return S4.Of("VFADD", field("origins", i), S4.Of("VFMUL", field("slopes", i), x)) }
			w, planes := along(2), X.Of("MOVD", shifts)
			var given [4]Reg // The shifts across and down, of the row above and then the row below.
			for i := range given {
				given[i] = strided(S4, 1, planes, plane)[0]
			}
			Do("ADD", 16, shifts)
			// place returns the whole pixels along an axis, and the weights for them and the next.
			place := func(axis int) (whole Reg, weights [2]Reg) {
				shift := S4.Of("VFADD", given[axis], S4.Of("VFMUL", between, S4.Of("VFSUB", given[axis], given[2+axis])))
				free := S4.Of("VFADD", bias, S4.Of("VFADD", shift, S4.Of("VFDIV", w, along(axis))))
				fixed := S4.Of("VFCVTZS", S4.Of("VFMUL", scale, S4.Of("VFMINNM", field("limits", axis), S4.Of("VFMAXNM", zero, free))))
				fraction := B16.Of("VAND", mask, fixed.As(B16)).As(S4)
				return S4.Of("VUSHR", placeBits, fixed), [2]Reg{S4.Of("VSUB", fraction, one), fraction}
			}
			column, across := place(0)
			line, down := place(1)
			offsets, upper, lower := S4.Of("VMUL", S4.Splat(channels), column), B16.List(2), B16.List(2)
			Do("VMLA", S4.Splat(stride), line, offsets)
			for i := range 4 {
				corner := X.Of("ADD", src, X.Of("VMOV", offsets.Lane(i)))
				Do("VLD1.P", Indexed(corner, stride), upper[i/2].As(D2).Lane(i%2))
				Do("VLD1", At(corner, 0), lower[i/2].As(D2).Lane(i%2))
			}
			weigh := func(a, b Reg, weights [2]Reg) Reg {
				sum := S4.Of("VMUL", weights[0], a)
				Do("VMLA", weights[1], b, sum)
				return sum
			}
			levels := B16.List(channels)
			for c, level := range levels {
				left, right := S4.Of("VADD", S4.Splat(c), firstBytes).As(B16), S4.Of("VADD", S4.Splat(c+channels), firstBytes).As(B16)
				blend := func(pixels List) Reg {
					return S4.Of("VUSHR", dropped, weigh(B16.Of("VTBL", left, pixels).As(S4), B16.Of("VTBL", right, pixels).As(S4), across))
				}
				Do("VURSHR", 2*placeBits-dropped, weigh(blend(upper), blend(lower), down), level.As(S4))
			}
			Store(B16.Of("VTBL", compact, levels), At(dst, 0))
			Do("ADD", 4*channels, dst)
		})
	})
}
