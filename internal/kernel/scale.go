package kernel

import (
	"unsafe"

	"github.com/tfshard/tfshard/internal/kernel/cpu"
)

// floatsInVector is the number of float32 values in a register.
const floatsInVector = vector / 4

// A sample v becomes (v·gain − offset)·factor. A gain of 3 makes that
// exactly v/255 for a mean of 0 and a deviation of 1, which no single
// multiplication does, and a division is several times slower.
const gain = 3

// A Scale turns samples into float32 values with a given mean and deviation.
type Scale struct {
	// Both repeat every three samples, over the length of three wide registers.
	offsets, factors [3 * wideVector / 4]float32
}

// NewScale returns the scale that takes each sample from 0-255 to 0-1,
// subtracts its channel's mean, and divides by its channel's deviation. For rows of one channel, the three must be equal.
func NewScale(mean, deviation [3]float64) *Scale {
	var s Scale
	for i := range s.offsets {
		s.offsets[i], s.factors[i] = float32(255*gain*mean[i%3]), float32(1/(255*gain*deviation[i%3]))
	}
	return &s
}

// Bytes scales a run of whole pixels. With stream set, the values bypass the
// cache where their alignment allows it, and the caller must call [Fence].
func (s *Scale) Bytes(dst []float32, src []uint8, stream bool) {
	done := 0
	if dst = dst[:len(src)]; cpu.Has(cpu.Scale) && len(src) >= floatsInVector {
		done = len(src) / floatsInVector * floatsInVector
		offsets, factors := (*[24]float32)(s.offsets[:]), (*[24]float32)(s.factors[:])
		if stream && cpu.Has(cpu.Streaming) && uintptr(unsafe.Pointer(&dst[0]))%vector == 0 {
			scaleStreamAsm(&dst[0], &src[0], done, offsets, factors)
		} else {
			scaleAsm(&dst[0], &src[0], done, offsets, factors)
		}
	}
	for i := done; i < len(src); i++ {
		dst[i] = s.apply(float32(src[i]), i%3)
	}
}

// Shuffled does [Shuffle.Row] and then [Scale.Bytes] in one pass, and reports whether it could: that takes AVX-512, and whole blocks of 16 pixels.
func (s *Scale) Shuffled(dst []float32, src []uint8, shuffle *Shuffle, stream bool) bool {
	width, first, direction := shuffle.blocksOf(src)
	if !cpu.Has(cpu.Scale) || !cpu.Wide || width%lane != 0 {
		return false
	}
	dst, block := dst[:width*shuffle.out], lane*shuffle.in
	if stream && uintptr(unsafe.Pointer(&dst[0]))%wideVector == 0 {
		scaleShuffledStreamWideAsm(&dst[0], &src[first], width/lane, direction*block, 1<<block-1, shuffle.out, &shuffle.order[0], &s.offsets[0], &s.factors[0])
	} else {
		scaleShuffledWideAsm(&dst[0], &src[first], width/lane, direction*block, 1<<block-1, shuffle.out, &shuffle.order[0], &s.offsets[0], &s.factors[0])
	}
	return true
}

// Units scales, in place, a run of whole pixels that are already from 0 to 1.
func (s *Scale) Units(values []float32) {
	for i, v := range values {
		values[i] = s.apply(v*255, i%3)
	}
}

func (s *Scale) apply(v float32, channel int) float32 {
	return (float32(v*gain) - s.offsets[channel]) * s.factors[channel]
}

// Stream copies a row past the cache, where its place and length allow that. [Fence] must follow.
func Stream(dst, src []uint8) {
	if cpu.Has(cpu.Streaming) && (uintptr(unsafe.Pointer(&dst[len(src)-1]))+1)%vector == 0 && len(src)%vector == 0 {
		streamAsm(&dst[0], &src[0], len(src))
	} else {
		copy(dst, src)
	}
}

// Fence orders streamed values before whatever the goroutine writes next.
func Fence() {
	if cpu.Has(cpu.Streaming) {
		fenceAsm()
	}
}
