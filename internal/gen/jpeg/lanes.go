package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // Reads as assembly.

	"github.com/mmcloughlin/avo/reg"
)

// The Huffman kernels run four lanes that do not depend on each other, a step of each
// in turn, so that the processor overlaps them. They use all fifteen registers,
// and so name them themselves.
const (
	lanes        = 4
	stepsPerPeek = 3
)

var (
	bits           = [lanes]register{reg.R8, reg.R9, reg.R10, reg.R11}
	index, scratch = reg.RSI, reg.RDI
)

// A register is a general-purpose one, named or virtual.
type register interface {
	reg.Register
	reg.GP
}

// peek loads a lane's bits from the position in scratch on. The address of the data is in memory.
func peek(lane int, data Mem) {
	MOVL(scratch.As32(), bits[lane].As32())
	SHRL(U8(3), bits[lane].As32())
	ADDQ(data, bits[lane])
	MOVBEQQ(Mem{Base: bits[lane]}, bits[lane])
	ANDL(U8(7), scratch.As32())
	SHLXQ(scratch, bits[lane], bits[lane])
}
