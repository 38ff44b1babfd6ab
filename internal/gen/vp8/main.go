// Command vp8 generates the kernels of internal/codec/vp8. The Go form beside each
// call says what the kernel computes.
package main

//go:generate go run . -out ../../codec/vp8/kernels_amd64.s -stubs ../../codec/vp8/kernels_amd64.go -pkg vp8

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/reg"     //nolint:revive // Reads as assembly.

	"github.com/tfshard/tfshard/internal/gen/vector"
)

var apply, word, broadcast = vector.Apply, vector.Word, vector.Broadcast

func main() {
	ConstraintExpr("!noasm")
	follow()
	invert()
	paintStrip()
	paintSubblocks()
	smooth("smoothColumnsAVX2", columns)
	smooth("smoothRowsAVX2", rows)
	convertRow()
	Generate()
}

func at(base Register, offset int) Mem { return Mem{Base: base, Disp: offset} }

func copyOf(r Op) GPVirtual {
	c := GP64()
	MOVQ(r, c)
	return c
}
