package tiff

import (
	"encoding/binary"
	"errors"

	"github.com/tfshard/tfshard/internal/codec/unread"
	"github.com/tfshard/tfshard/internal/kernel/cpu"
)

var errLZW = errors.New("the LZW data is invalid, or ends before the last row")

// An lzwTable decodes TIFF's form of LZW. The string of each code is a span of
// the buffer: the single bytes are its first lzwPrefix, and the others are
// earlier output. The kernel relies on this layout.
type lzwTable [4096]struct{ start, length uint32 }

const lzwPrefix, lzwSlack = 256, 4096 + 16

// expand fills buffer between its prefix and its slack, and overwrites both.
func (t *lzwTable) expand(buffer, src []byte) error {
	const reset, firstFree = 256, 258
	if uint64(len(buffer)) >= 1<<32 {
		return unread.Feature("a strip or tile of LZW data that expands to over 4 GB")
	}
	for i := range lzwPrefix {
		buffer[i], t[i].start, t[i].length = byte(i), uint32(i), 1
	}
	next, width, end := uint(firstFree), uint(9), uint(len(buffer)-lzwSlack)
	for at, n := uint(0), uint(lzwPrefix); n < end; {
		// The kernel takes ordinary codes, and leaves the last of each width and the end of the input to this loop.
		if cpu.Has(cpu.TIFF) && at+64 < 8*uint(len(src)) {
			before := next
			stop := min(1<<width-1, next+(8*uint(len(src))-at-64)/width)
			next, n = expandCodesAsm(&buffer[0], &src[0], &t[0].start, at, width, next, stop, n, end)
			if at += (next - before) * width; n >= end {
				break
			}
		}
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
		start, length := uint(t[code%4096].start), uint(t[code%4096].length)
		if length <= 16 && start+length <= n {
			*(*[16]byte)(buffer[n : n+16]) = [16]byte(buffer[start : start+16])
		} else { // The newest string ends with its own first byte.
			copy(buffer[n:], buffer[start:][:length-1])
			buffer[n+length-1] = buffer[start+length-1]
		}
		// The next code is this string and the byte that will follow it.
		if next < 4096 {
			t[next].start, t[next].length = uint32(n), uint32(length+1)
			if next++; next == 1<<(width&15) && width < 12 {
				width++
			}
		}
		n += length
	}
	return nil
}
