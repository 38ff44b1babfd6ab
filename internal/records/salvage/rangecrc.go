package salvage

import (
	"hash/crc32"
	"sync"

	"github.com/tfshard/tfshard/internal/records/frame"
)

// rangeCRC gives the CRC of any range of a growing buffer in near constant time.
//
// A CRC is linear: that of A followed by B is crc(A)·x^(8·len(B)) + crc(B), modulo
// the CRC's polynomial. So the CRC of a range follows from those of two prefixes.
type rangeCRC struct {
	prefixes []uint32 // Of the buffer's first 0, prefixStep, 2·prefixStep... bytes.
}

const prefixStep = 512

func (r *rangeCRC) reset() { r.prefixes = r.prefixes[:0] }

func (r *rangeCRC) of(buffer []byte, from, to int) uint32 {
	if to-from <= 16*prefixStep {
		return crc32.Checksum(buffer[from:to], frame.Castagnoli)
	}
	before, powers := r.prefix(buffer, from), bytePowers()
	for bit, length := 0, to-from; length > 0; bit, length = bit+1, length>>1 {
		if length&1 != 0 {
			before = multiply(before, powers[bit])
		}
	}
	return before ^ r.prefix(buffer, to)
}

func (r *rangeCRC) prefix(buffer []byte, length int) uint32 {
	if len(r.prefixes) == 0 {
		r.prefixes = append(r.prefixes, 0)
	}
	whole := length / prefixStep
	for last := len(r.prefixes) - 1; last < whole; last++ {
		r.prefixes = append(r.prefixes, crc32.Update(r.prefixes[last], frame.Castagnoli, buffer[last*prefixStep:][:prefixStep]))
	}
	return crc32.Update(r.prefixes[whole], frame.Castagnoli, buffer[whole*prefixStep:length])
}

// bytePowers holds x^(8·2^i) at i.
var bytePowers = sync.OnceValue(func() *[63]uint32 {
	powers := [63]uint32{1 << (31 - 8)}
	for i := 1; i < len(powers); i++ {
		powers[i] = multiply(powers[i-1], powers[i-1])
	}
	return &powers
})

// multiply takes polynomials as a CRC stores them, with x^0 in the top bit.
func multiply(a, b uint32) (product uint32) {
	for ; a != 0; a <<= 1 {
		product ^= b & -(a >> 31)
		b = b>>1 ^ crc32.Castagnoli&-(b&1)
	}
	return product
}
