package main

import (
	"fmt"

	. "github.com/tfshard/tfshard/internal/gen/neon" //nolint:revive,staticcheck // Reads as assembly.
)

// shuffle moves n pixels, 16 at a time. Source pixels lie step bytes apart.
func shuffle(in, out int) {
	Kernel(fmt.Sprintf("shuffle%dto%dAsm", in, out), "(dst, src *uint8, n, step int, masks *uint8)", func() {
		// One lookup spans all of a block's vectors, so their masks merge. The least index is the one that is not 0x80.
		masks, picks := Arg("masks"), make([]Reg, out)
		for to := range picks {
			picks[to] = B16.Load(At(masks, 48*to))
			for from := 1; from < in; from++ {
				Do("VUMIN", B16.Of("VADD", B16.Of("VMOVI", 16*from), B16.Load(At(masks, 48*to+16*from))), picks[to], picks[to])
			}
		}
		dst, src, step := Arg("dst"), Arg("src"), Arg("step")
		nextBlock := X.Of("LSL", 4, step)
		Cover(Arg("n"), 16, []Cursor{dst.By(out), src.By(step)}, func() {
			block, result := B16.List(in), B16.List(out)
			Do("VLD1.P", Indexed(src, nextBlock), block)
			for to, pick := range picks {
				Do("VTBL", pick, block, result[to])
			}
			Write(dst, result...)
		})
	})
}

// scale converts n samples, a multiple of 8. Three vectors span whole RGB pixels.
func scale() {
	Kernel("scaleAsm", "(dst *float32, src *uint8, n int, offsets, factors *[24]float32)", func() {
		dst, src, n, gain := Arg("dst"), Arg("src"), Arg("n"), B8.Of("VMOVI", 3)
		offsets, factors := S4.Read(3, Arg("offsets")), S4.Read(3, Arg("factors"))
		top := Loop()
		for i := range 3 {
			words, values := H8.Of("VUMULL", gain, B8.Read(1, src)[0]), S4.List(2)
			for h, v := range values {
				Do("VUCVTF", S4.Of("VUXTL", words.Half(h)), v)
				Do("VFSUB", offsets[(2*i+h)%3], v, v)
				Do("VFMUL", factors[(2*i+h)%3], v, v)
			}
			Write(dst, values...)
			Do("SUBS", 8, n)
			Do("BEQ", "done")
		}
		Do("B", top)
		Label("done")
	})
}

// interleaveRows makes n RGB pixels of three rows that lie stride apart.
func interleaveRows() {
	Kernel("interleaveAsm", "(dst, rows *uint8, n, stride int)", func() {
		red, stride := Arg("rows"), Arg("stride")
		green := X.Of("ADD", stride, red)
		interleave(Arg("dst"), Arg("n"), red, green, X.Of("ADD", stride, green))
	})
}

func interleave(dst, n, red, green, blue Reg) {
	Cover(n, 16, []Cursor{dst.By(3), red.By(1), green.By(1), blue.By(1)}, func() {
		rgb := B16.List(3)
		for c, row := range []Reg{red, green, blue} {
			Do("VLD1.P", At(row, 16), rgb[c:c+1])
		}
		WriteChannels(dst, rgb)
	})
}
