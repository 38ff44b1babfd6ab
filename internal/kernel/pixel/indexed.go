package pixel

import "encoding/binary"

// Unpack fills dst with samples of 1, 2, 4 or 8 bits, which lie in each byte of
// src from its top.
func Unpack(dst, src []uint8, bits int) {
	if bits == 8 {
		copy(dst, src)
		return
	}
	samples, perByte := &samplesOfByte[bits/2], 8/bits
	for ; len(dst) >= 8; dst, src = dst[perByte:], src[1:] {
		binary.LittleEndian.PutUint64(dst, samples[src[0]])
	}
	for i := range dst {
		dst[i] = uint8(samples[src[i*bits/8]] >> (i & (perByte - 1) * 8))
	}
}

// samplesOfByte spreads the samples of 1, 2 or 4 bits in a byte to a byte each.
var samplesOfByte = func() (tables [3][256]uint64) {
	for t := range tables {
		depth := 1 << t
		for b := range 256 {
			for i := range 8 / depth {
				tables[t][b] |= uint64(b>>(8-depth*(i+1))&(1<<depth-1)) << (8 * i)
			}
		}
	}
	return tables
}()

// LookUp sets each sample of dst to the entry of table that src names.
func LookUp(dst, src []uint8, table *[256]uint8) {
	for ; len(dst) >= 4 && len(src) >= 4; dst, src = dst[4:], src[4:] {
		dst[0], dst[1], dst[2], dst[3] = table[src[0]], table[src[1]], table[src[2]], table[src[3]]
	}
	for i, index := range src {
		dst[i] = table[index]
	}
}

// LookUpRGB is [LookUp] for a table of RGB colours, with a spare byte at its end.
func LookUpRGB(dst, src []uint8, table *[3*256 + 1]uint8) {
	if lookUpRGBVector(dst, src, &table[0]) {
		return
	}
	// Four bytes move faster than three, and the next pixel covers the fourth.
	color := func(index uint8) [4]uint8 { return [4]uint8(table[3*int(index):]) }
	for ; len(dst) > 12 && len(src) > 4; dst, src = dst[12:], src[4:] {
		*(*[4]uint8)(dst) = color(src[0])
		*(*[4]uint8)(dst[3:]) = color(src[1])
		*(*[4]uint8)(dst[6:]) = color(src[2])
		*(*[4]uint8)(dst[9:]) = color(src[3])
	}
	for i, index := range src {
		*(*[3]uint8)(dst[3*i:]) = [3]uint8(table[3*int(index):])
	}
}
