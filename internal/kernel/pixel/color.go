package pixel

import (
	"encoding/binary"
	"math/bits"
)

// Pillow's weights for gray, in units of 2^-16.
const (
	redWeight   = 19595
	greenWeight = 38470
	blueWeight  = 7471
)

// Integer is the type of a sample that runs from black at 0 to white at its maximum.
type Integer interface{ uint8 | uint16 }

// RGBToGray sets each sample of gray to Pillow's gray of a pixel of rgb.
func RGBToGray[T Integer](gray, rgb []T) {
	if rgbToGrayVector(bytesOf(gray), bytesOf(rgb)) {
		return
	}
	for x := range gray {
		p := rgb[3*x : 3*x+3]
		gray[x] = T((redWeight*uint32(p[0]) + greenWeight*uint32(p[1]) + blueWeight*uint32(p[2]) + 1<<15) >> 16)
	}
}

// GrayToRGB repeats each sample of gray three times in rgb.
func GrayToRGB[T Sample](rgb, gray []T) {
	if grayToRGBVector(bytesOf(rgb), bytesOf(gray)) {
		return
	}
	for x, v := range gray {
		p := rgb[3*x : 3*x+3]
		p[0], p[1], p[2] = v, v, v
	}
}

// Narrow scales 16-bit samples to 8 bits by keeping the high byte, as Pillow,
// OpenCV and TensorFlow do.
func Narrow(dst []uint8, src []uint16) {
	if narrowVector(dst, src) {
		return
	}
	for i, v := range src[:len(dst)] {
		dst[i] = uint8(v >> 8)
	}
}

// FromBigEndian reads each sample of dst from two bytes of src.
func FromBigEndian(dst []uint16, src []uint8) {
	if fromBigEndianVector(dst, src) {
		return
	}
	for i := range dst {
		dst[i] = binary.BigEndian.Uint16(src[2*i:])
	}
}

// FromBGRA fills rgba from pixels that have blue first. If opaque is set, their
// fourth byte is not alpha.
func FromBGRA(rgba, bgra []uint8, opaque bool) {
	var alpha uint32
	if opaque {
		alpha = 255 << 24
	}
	if fromBGRAVector(rgba, bgra, alpha) {
		return
	}
	for i := 0; i < len(rgba); i += 4 {
		binary.LittleEndian.PutUint32(rgba[i:], bits.RotateLeft32(binary.BigEndian.Uint32(bgra[i:]), -8)|alpha)
	}
}

// FromARGB fills rgba from numbers that hold alpha, red, green and blue from the top byte down.
func FromARGB(rgba []uint8, argb []uint32) {
	if fromARGBVector(rgba, argb) {
		return
	}
	for x, v := range argb[:len(rgba)/4] {
		binary.BigEndian.PutUint32(rgba[4*x:], bits.RotateLeft32(v, 8))
	}
}

// bytesOf returns s if it holds 8-bit samples, for which there are vector
// kernels, and otherwise nil.
func bytesOf[T Sample](s []T) []uint8 {
	b, _ := any(s).([]uint8)
	return b
}
