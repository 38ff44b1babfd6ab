package vector

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Size is the bytes of the registers that this package makes: 32 for AVX2, or 64 inside [Widely].
var Size = 32

// Wide reports whether the kernel that is being written is for AVX-512.
func Wide() bool { return Size == 64 }

// Widely writes kernels with the registers of AVX-512. They may use its BW, VBMI and VNNI extensions.
func Widely(write func()) {
	Size = 64
	write()
	Size = 32
}

// Name returns the name of a kernel's form for the current registers.
func Name(kernel string) string {
	if Wide() {
		return kernel + "WideAsm"
	}
	return kernel + "Asm"
}

// New returns a new register.
func New() reg.VecVirtual {
	if Wide() {
		return build.ZMM()
	}
	return build.YMM()
}

// Move loads, stores or copies a whole register.
func Move(from, to operand.Op) {
	if Wide() {
		build.VMOVDQU64(from, to)
	} else {
		build.VMOVDQU(from, to)
	}
}

// InEachLane returns a new register that holds the same 16 bytes of memory in each lane.
func InEachLane(from operand.Mem) reg.VecVirtual {
	if Wide() {
		return Apply(build.VBROADCASTI32X4, from)
	}
	return Apply(build.VBROADCASTI128, from)
}

// Lanes returns a new register that holds 16 bytes from each of as many places as it has lanes.
func Lanes(from ...operand.Mem) reg.VecVirtual {
	if !Wide() {
		return Halves(from[0], from[1])
	}
	v := InEachLane(from[0])
	for i, lane := range from[1:] {
		build.VINSERTI32X4(operand.U8(i+1), lane, v, v)
	}
	return v
}

// AddProducts adds to each 32 bits of sum the two products of the 16-bit numbers at that place in a and b.
func AddProducts(sum, a, b operand.Op) {
	if Wide() {
		build.VPDPWSSD(a, b, sum)
	} else {
		build.VPADDD(Apply(build.VPMADDWD, a, b), sum, sum)
	}
}
