package kernel

import (
	"math"

	"github.com/tfshard/tfshard/internal/kernel/cpu"
)

// A Half is a 16-bit format of floating-point numbers, by its name in NumPy and PyTorch.
type Half string

// The formats.
const (
	Float16  Half = "float16"  // IEEE 754's binary16.
	BFloat16 Half = "bfloat16" // The upper half of a float32.
)

// Narrow rounds each value to the nearest of the format, and a tie to the even one.
func (h Half) Narrow(dst []uint16, src []float32) {
	dst = dst[:len(src)]
	switch vectors := cpu.Has(cpu.Augment) && len(src) >= floatsInVector; {
	case vectors && h == Float16:
		float16Asm(&dst[0], &src[0], len(src))
	case vectors:
		bfloat16Asm(&dst[0], &src[0], len(src))
	case h == Float16:
		for i, v := range src {
			dst[i] = toFloat16(v)
		}
	default:
		for i, v := range src {
			dst[i] = toBFloat16(v)
		}
	}
}

// widen fills dst with the first values of src.
func (h Half) widen(dst []float32, src []uint16) {
	src = src[:len(dst)]
	switch vectors := cpu.Has(cpu.Augment) && len(src) >= floatsInVector; {
	case vectors && h == Float16:
		fromFloat16Asm(&dst[0], &src[0], len(src))
	case vectors:
		fromBFloat16Asm(&dst[0], &src[0], len(src))
	case h == Float16:
		for i, v := range src {
			dst[i] = FromFloat16(v)
		}
	default:
		for i, v := range src {
			dst[i] = math.Float32frombits(uint32(v) << 16)
		}
	}
}

const (
	infinityBits = 0xff << 23
	droppedBits  = 23 - 10  // Those of a float32's fraction that a float16 lacks.
	exponentGap  = 127 - 15 // Between the two formats' biases.
)

// FromFloat16 returns the value that the bits of a float16 stand for.
func FromFloat16(v uint16) float32 {
	bits := uint32(v>>15)<<31 | uint32(v&0x7fff)<<droppedBits
	if v&0x7c00 == 0x7c00 { // Infinity or NaN.
		bits |= infinityBits
	}
	return math.Float32frombits(bits) * (1 << exponentGap)
}

// roundBits drops the lowest bits of a number, rounding a tie to even.
func roundBits(bits uint32, count int) uint16 {
	return uint16((bits + 1<<(count-1) - 1 + bits>>count&1) >> count)
}

func toBFloat16(v float32) uint16 {
	if bits := math.Float32bits(v); bits&^(1<<31) <= infinityBits {
		return roundBits(bits, 16)
	}
	return 0x7fc0
}

func toFloat16(v float32) uint16 {
	sign, bits := uint16(math.Float32bits(v)>>31<<15), math.Float32bits(v)&^(1<<31)
	switch size := math.Float32frombits(bits); {
	case bits > infinityBits:
		return sign | 0x7e00 | uint16(bits>>droppedBits&0x3ff)
	case size >= 1<<16:
		return sign | 0x7c00
	case size < 0x1p-14: // Subnormal numbers are multiples of 2^-24, as the float32 values just above one half are.
		return sign | uint16(math.Float32bits(size+0.5))
	}
	return sign | roundBits(bits-exponentGap<<23, droppedBits)
}
