package kernel

import (
	"math"
	"math/rand/v2"
	"sync"
)

// A normal draw takes this many random bits, so that one word gives five. That cuts the tails at 3.7 deviations.
const (
	drawBits     = 12
	drawsInWord  = 64 / drawBits
	quantileMask = 1<<drawBits - 1
)

// quantiles divide the standard normal distribution into equally likely values.
var quantiles = sync.OnceValue(func() *[1 << drawBits]float32 {
	var values [1 << drawBits]float32
	for i := range values {
		values[i] = float32(math.Sqrt2 * math.Erfinv(float64(2*i+1)/(1<<drawBits)-1))
	}
	return &values
})

// Normal fills dst with draws from the standard normal distribution.
func Normal(dst []float32, random *rand.Rand) {
	values := quantiles()
	for i := 0; i < len(dst); i += drawsInWord {
		for k, bits := i, random.Uint64(); k < min(i+drawsInWord, len(dst)); k, bits = k+1, bits>>drawBits {
			dst[k] = values[bits&quantileMask]
		}
	}
}

// clamped holds each sum of a sample and a change of up to 1,024, limited to 0-255, at that sum plus 1,024.
var clamped = sync.OnceValue(func() *[1 << 12]uint8 {
	var values [1 << 12]uint8
	for i := range values {
		values[i] = clampByte(int32(i - 1024))
	}
	return &values
})

// Noise adds to each sample a normal draw with a deviation of up to 255, rounded towards zero.
func Noise(dst, src *Image, deviation float32, random *rand.Rand) {
	if src.Stride != src.Width*src.Channels { // Draws are made run by run, so gaps between the rows would change them.
		EachRun(dst, src, src.Channels, func(dst, src []uint8) { copy(dst, src) })
		src = dst
	}
	var changes [1 << drawBits]uint16
	for i, v := range quantiles() {
		changes[i] = uint16(int32(v*deviation) + 1024)
	}
	sums := clamped()
	add := func(v uint8, bits uint64) uint8 {
		return sums[(uint16(v)+changes[bits&quantileMask])%uint16(len(sums))]
	}
	EachRun(dst, src, src.Channels, func(dst, src []uint8) {
		for ; len(src) >= drawsInWord; dst, src = dst[drawsInWord:], src[drawsInWord:] {
			d, bits := (*[drawsInWord]uint8)(dst), random.Uint64()
			d[0], d[1], d[2] = add(src[0], bits), add(src[1], bits>>drawBits), add(src[2], bits>>(2*drawBits))
			d[3], d[4] = add(src[3], bits>>(3*drawBits)), add(src[4], bits>>(4*drawBits))
		}
		for i, v := range src {
			dst[i] = add(v, random.Uint64())
		}
	})
}
