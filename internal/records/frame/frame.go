// Package frame has the parts of the record format that reading, writing and salvaging share.
// Package record describes the format.
package frame

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math/bits"
)

// The sizes of a record, in bytes.
const (
	HeaderSize = 12
	FooterSize = 4

	// Overhead is the number of bytes that framing adds to a payload.
	Overhead = HeaderSize + FooterSize
	// DefaultMaxSize is the default limit on a payload's length.
	DefaultMaxSize = 1 << 30
)

// Castagnoli is the table of the CRC32C.
var Castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Mask turns a CRC into the form that is stored.
func Mask(crc uint32) uint32 { return bits.RotateLeft32(crc, -15) + 0xa282ead8 }

// MaskedCRC returns the CRC that is stored for data.
func MaskedCRC(data []byte) uint32 { return Mask(crc32.Update(0, Castagnoli, data)) }

// AppendHeader appends a record's length and its CRC.
func AppendHeader(dst []byte, payloadSize int) []byte {
	dst = binary.LittleEndian.AppendUint64(dst, uint64(payloadSize))
	return binary.LittleEndian.AppendUint32(dst, lengthCRC(dst[len(dst)-8:]))
}

// SoundHeader reports whether a header's length fits its CRC.
func SoundHeader(header []byte) bool {
	return lengthCRC(header) == binary.LittleEndian.Uint32(header[8:])
}

// lengthCRC returns the masked CRC of the length that a header starts with.
func lengthCRC(header []byte) uint32 {
	if size := binary.LittleEndian.Uint64(header); size < 1<<16 {
		return Mask(lengthCRCs[0][uint8(size)] ^ lengthCRCs[1][size>>8] ^ lengthCRCs[0][0])
	}
	return MaskedCRC(header[:8])
}

// lengthCRCs has the CRC of each length in which only the first, or only the second byte is set.
// A CRC is linear, so these give that of any length of two bytes, at less cost than a call.
var lengthCRCs = func() (crcs [2][256]uint32) {
	var length [8]byte
	for i := range crcs {
		for value := range crcs[i] {
			binary.LittleEndian.PutUint64(length[:], uint64(value)<<(8*i))
			crcs[i][value] = crc32.Checksum(length[:], Castagnoli)
		}
	}
	return crcs
}()

// FindHeader returns the offset of the first sound header in data. If there is none, it returns how many bytes can be dropped.
func FindHeader(data []byte) (passed int, found bool) {
	// A length below a terabyte ends in three zero bytes.
	const zerosAt, zeros = 5, "\x00\x00\x00"
	last := len(data) - HeaderSize
	for at := 0; at <= last; at++ {
		ahead := bytes.Index(data[at+zerosAt:last+zerosAt+len(zeros)], []byte(zeros))
		if ahead < 0 {
			break
		}
		// Long runs of zeros are common in damaged files. No header is all zeros, so they are skipped quickly.
		for at += ahead; at+12 <= last && binary.LittleEndian.Uint64(data[at:])|binary.LittleEndian.Uint64(data[at+8:])|binary.LittleEndian.Uint64(data[at+16:]) == 0; {
			at += 12
		}
		if SoundHeader(data[at:]) {
			return at, true
		}
	}
	return max(last+1, 0), false
}
