package pixel

import "encoding/binary"

// A Rescale turns a scanner's samples into the values that they measure.
type Rescale struct {
	Size             int // Bytes a sample: 1, 2 or 4, little-endian.
	Bits             int // The low bits that count. The others may hold anything.
	Signed           bool
	Slope, Intercept float64
}

// Apply fills dst from the samples at the start of src.
func (r Rescale) Apply(dst []float32, src []uint8) {
	mask, sign := int64(1)<<r.Bits-1, int64(0)
	if r.Signed {
		sign = 1 << (r.Bits - 1)
	}
	if r.Size == 2 && rescaleVector(dst, src, mask, sign, r.Slope, r.Intercept) {
		return
	}
	for i := range dst {
		v := int64(SampleAt(src, i, r.Size))&mask ^ sign - sign
		dst[i] = float32(float64(float64(v)*r.Slope) + r.Intercept) // The conversion forbids a fused multiply-add.
	}
}

// SampleAt returns little-endian sample i, of the given size in bytes.
func SampleAt(samples []byte, i, size int) uint32 {
	switch size {
	case 1:
		return uint32(samples[i])
	case 2:
		return uint32(binary.LittleEndian.Uint16(samples[2*i:]))
	}
	return binary.LittleEndian.Uint32(samples[4*i:])
}
