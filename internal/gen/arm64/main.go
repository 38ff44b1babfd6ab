// Command arm64 writes the NEON kernels of all packages. Each has the name and
// the contract of its AVX2 twin, and the plain Go form says what it computes.
package main

//go:generate go run .

import "github.com/tfshard/tfshard/internal/gen/neon"

func main() {
	neon.Package("../../kernel", func() {
		blendAcross("blendAcrossAsm", false)
		blendAcross("blendAcrossFinelyAsm", true)
		blendDown()
		shuffle(1, 1)
		shuffle(1, 3)
		shuffle(3, 1)
		shuffle(3, 3)
		scale()
		transposeGray()
		transposeRGB()
		warp()
		interleaveRows()
		toneKernels()
		blurKernels()
		bend("bendGrayAsm", 1)
		bend("bendRGBAsm", 3)
	})
	neon.Package("../../kernel/pixel", pixelKernels)
	neon.Package("../../codec/inflate", inflateKernels)
	neon.Package("../../codec/png", pngKernels)
	neon.Assembly("../../codec/jpeg", func() {
		unstuff()
		skipLanes()
		read()
		readFirst()
		inverse(8, 3, neon.H8)
		inverse(4, 2, neon.H4)
		inverse2x2()
		blendRows()
		blendAndDouble()
		interleaveLines()
		convertYCC()
	})
}
