package kernel

import "github.com/tfshard/tfshard/internal/kernel/cpu"

// hueBits is the number of fractional bits in a turn of the hue, counted in sixths.
const hueBits = 12

// Hue turns each RGB pixel's hue by a fraction of the colour wheel, from -1 to 1.
// The pixel's greatest and least samples keep their values.
func Hue(dst, src *Image, turn float64) {
	const wheel = 6 << hueBits
	sixths := int32(float64(turn*wheel)+(wheel+0.5)) % wheel
	EachRun(dst, src, 3, func(dst, src []uint8) {
		if cpu.Has(cpu.Tone) && len(src) >= 3*floatsInVector {
			hueAsm(&dst[0], &src[0], len(src), sixths)
			return
		}
		for i := 0; i < len(src); i += 3 {
			turnHue(dst[i:i+3], int32(src[i]), int32(src[i+1]), int32(src[i+2]), sixths)
		}
	})
}

// turnHue measures the hue on a wheel that is six chromas round, which needs no division.
func turnHue(dst []uint8, r, g, b, sixths int32) {
	top := max(r, g, b)
	chroma := top - min(r, g, b)
	hue := 4*chroma + r - g
	switch top {
	case r:
		hue = 6*chroma + g - b
	case g:
		hue = 2*chroma + b - r
	}
	wrap := func(v int32) int32 { return int32(min(uint32(v), uint32(v-6*chroma))) }
	hue = wrap(wrap(hue) + (chroma*sixths+1<<(hueBits-1))>>hueBits)
	for c := range dst {
		k := wrap(hue + int32(5-2*c)*chroma)
		dst[c] = uint8(top - max(min(k, 4*chroma-k, chroma), 0))
	}
}
