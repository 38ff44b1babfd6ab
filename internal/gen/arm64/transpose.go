package main

import . "github.com/tfshard/tfshard/internal/gen/neon" //nolint:revive,staticcheck // Reads as assembly.

const tileParameters = "(dst, src *uint8, dstStride, srcStride int)"

// transposeTile turns 16x16 bytes, and moves both pointers 16 rows down.
func transposeTile(dst, src, dstStride, srcStride Reg) {
	rows := make([]Reg, 16)
	for i := range rows {
		rows[i] = B16.New()
		Do("VLD1.P", Indexed(src, srcStride), List{rows[i]})
	}
	for _, column := range Zip(4, rows) {
		Do("VST1.P", List{column}, Indexed(dst, dstStride))
	}
}

func transposeGray() {
	Kernel("transposeGrayAsm", tileParameters, func() {
		transposeTile(Arg("dst"), Arg("src"), Arg("dstStride"), Arg("srcStride"))
	})
}

// transposeRGB turns a tile of 8x8 pixels, four columns at a time, with each pixel widened to 32 bits.
func transposeRGB() {
	Kernel("transposeRGBAsm", tileParameters, func() {
		dst, dstStride, srcStride := Arg("dst"), Arg("dstStride"), Arg("srcStride")
		// narrow picks 16 bytes of a row from those of its widened pixels that start at a given byte.
		narrow := func(first, widened int) Reg {
			return B16.Constant(func(i int) int { return (first+i)/3*4 + (first+i)%3 - widened })
		}
		headLeft, headRight, tail := narrow(0, 0), narrow(0, 16), narrow(16, 16)
		for side := range 2 {
			src, rows := Arg("src"), make([]Reg, 8)
			widen := B16.Constant(func(i int) int { return 4*side + i/4*3 + i%4 })
			for i := range rows {
				rows[i] = B16.Of("VTBL", widen, List{B16.Load(At(src, 8*side))}).As(S4)
				Do("ADD", srcStride, src)
			}
			halves := Zip(3, rows)
			for i := 0; i < len(halves); i += 2 {
				left, right := List{halves[i].As(B16)}, List{halves[i+1].As(B16)}
				head := B16.Of("VTBL", headLeft, left)
				Do("VTBX", headRight, right, head)
				Store(head, At(dst, 0))
				Store(B16.Of("VTBL", tail, right).As(B8), At(dst, 16))
				Do("ADD", dstStride, dst)
			}
		}
	})
}
