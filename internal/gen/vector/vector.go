// Package vector holds what the avo generators share.
package vector

import (
	"encoding/binary"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Function starts a kernel that keeps none of its pointers.
func Function(name, signature string, doc ...string) {
	build.TEXT(name, attr.NOSPLIT, signature)
	build.Pragma("noescape")
	build.Doc(doc...)
}

// Base loads the address of a slice parameter's first element.
func Base(name string) reg.Register { return build.Load(build.Param(name).Base(), build.GP64()) }

// Len loads the length of a slice parameter.
func Len(name string) reg.Register { return build.Load(build.Param(name).Len(), build.GP64()) }

// Word loads a 64-bit parameter.
func Word(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

// Address returns where a parameter, a result or a field lies in memory.
func Address(c gotypes.Component) operand.Mem {
	basic, err := c.Resolve()
	if err != nil {
		panic(err)
	}
	return basic.Addr
}

// Broadcast returns a register filled with a parameter, by the instruction for its size.
func Broadcast(instruction any, name string) reg.VecVirtual {
	return Apply(instruction, Address(build.Param(name)))
}

// Table defines a constant of n elements, a multiple of 8 bytes in all.
func Table[T int8 | uint8 | int16 | int32](name string, n int, element func(i int) int) operand.Mem {
	elements := make([]T, n)
	for i := range elements {
		elements[i] = T(element(i))
	}
	data, err := binary.Append(nil, binary.LittleEndian, elements)
	if err != nil {
		panic(err)
	}
	table := build.GLOBL(name, attr.RODATA|attr.NOPTR)
	for i := 0; i < len(data); i += 8 {
		build.DATA(i, operand.U64(binary.LittleEndian.Uint64(data[i:])))
	}
	return table
}

// Repeat defines a 32-byte constant that repeats a pattern of elements.
func Repeat[T int8 | uint8 | int16 | int32](name string, pattern ...int) operand.Mem {
	return Table[T](name, 32/binary.Size(T(0)), func(i int) int { return pattern[i%len(pattern)] })
}

// Loaded returns a new register that is filled from memory.
func Loaded(from operand.Mem) reg.VecVirtual {
	v := New()
	Move(from, v)
	return v
}

// Halves returns a new register that holds 16 bytes from each of two places.
func Halves(low, high operand.Mem) reg.VecVirtual {
	v := build.YMM()
	build.VBROADCASTI128(low, v)
	build.VINSERTI128(operand.U8(1), high, v, v)
	return v
}

// Zero returns a new register that holds zeros.
func Zero() reg.VecVirtual {
	v := New()
	if Wide() {
		build.VPXORD(v, v, v)
	} else {
		build.VPXOR(v, v, v)
	}
	return v
}

// Apply emits a vector instruction, with its operands in Go's order, and
// returns the new register that receives its result.
func Apply(instruction any, operands ...operand.Op) reg.VecVirtual {
	v := New()
	switch emit := instruction.(type) {
	case func(...operand.Op):
		emit(append(operands, v)...)
	case func(_, _ operand.Op):
		emit(operands[0], v)
	case func(_, _, _ operand.Op):
		emit(operands[0], operands[1], v)
	default:
		emit.(func(_, _, _, _ operand.Op))(operands[0], operands[1], operands[2], v)
	}
	return v
}
