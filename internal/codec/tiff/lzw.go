package tiff

import (
	"encoding/binary"
	"errors"
)

var errLZW = errors.New("the LZW data is invalid, or ends before the last row")

// An lzwTable decodes TIFF's form of LZW. The string of each code is a span of
// the buffer: the single bytes are its first lzwPrefix, and the others are
// earlier output.
type lzwTable [4096]struct{ start, length int }

const lzwPrefix, lzwSlack = 256, 4096 + 16

// expand fills buffer between its prefix and its slack, and overwrites both.
func (t *lzwTable) expand(buffer, src []byte) error {
	const reset, firstFree = 256, 258
	for i := range lzwPrefix {
		buffer[i], t[i].start, t[i].length = byte(i), i, 1
	}
	next, width := uint(firstFree), uint(9)
	for at, n := uint(0), lzwPrefix; n < len(buffer)-lzwSlack; {
		var window uint32
		if i := at >> 3; i+4 <= uint(len(src)) {
			window = binary.BigEndian.Uint32(src[i : i+4])
		} else if at+width <= 8*uint(len(src)) {
			var tail [4]byte
			copy(tail[:], src[i:])
			window = binary.BigEndian.Uint32(tail[:])
		} else {
			return errLZW
		}
		code := uint(window << (at & 7) >> (-width & 31))
		if at += width; code == reset {
			next, width = firstFree, 9
			continue
		} else if code >= next || code == reset+1 {
			return errLZW
		}
		s := t[code%4096]
		if s.length <= 16 && s.start+s.length <= n {
			*(*[16]byte)(buffer[n : n+16]) = [16]byte(buffer[s.start : s.start+16])
		} else { // The newest string ends with its own first byte.
			copy(buffer[n:], buffer[s.start:][:s.length-1])
			buffer[n+s.length-1] = buffer[s.start+s.length-1]
		}
		// The next code is this string and the byte that will follow it.
		if next < 4096 {
			t[next].start, t[next].length = n, s.length+1
			if next++; next == 1<<(width&15) && width < 12 {
				width++
			}
		}
		n += s.length
	}
	return nil
}
