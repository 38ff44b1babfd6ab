package kernel

import (
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// Interpolate sets each value of dst to share times itself, plus the rest times the same value of other.
// The bytes hold values of the type uint8, float32, float16 or bfloat16. Results are rounded to the nearest.
func Interpolate(element string, dst, other []byte, share float64) {
	own, rest := float32(share), float32(1-share)
	switch element {
	case "uint8":
		const bits = 20
		weight := int32(share*(1<<bits) + 0.5)
		for i, v := range other[:len(dst)] {
			dst[i] = v + uint8(((int32(dst[i])-int32(v))*weight+1<<(bits-1))>>bits)
		}
	case "float32":
		pixel.WeightedSum(pixel.Cast[float32](dst), pixel.Cast[float32](other), own, rest)
	default:
		var a, b [512]float32
		for dst, other := pixel.Cast[uint16](dst), pixel.Cast[uint16](other); len(dst) > 0; {
			n := min(len(dst), len(a))
			Half(element).widen(a[:n], dst)
			Half(element).widen(b[:n], other)
			pixel.WeightedSum(a[:n], b[:n], own, rest)
			Half(element).Narrow(dst, a[:n])
			dst, other = dst[n:], other[n:]
		}
	}
}
