//go:build (amd64 || arm64) && !noasm

package inflate

import "github.com/tfshard/tfshard/internal/kernel/cpu"

// decodeCommonSymbols decodes into buffer[n:] and returns the new length. It
// stops at limit, near the input's end, and before a rare or invalid symbol.
func (s *Stream) decodeCommonSymbols(buffer []byte, n, limit int) int {
	if !cpu.Has(cpu.PNG) {
		return n
	}
	in, decode := &s.input, decodeAsm
	if cpu.Wide {
		decode = decodeWideAsm
	}
	in.next, in.bits, in.count, n = decode(in.data, in.next, in.bits, in.count, buffer[:limit], n,
		(*uint32)(&s.literals.table[0]), s.literals.mask, (*uint32)(&s.distances.table[0]), s.distances.mask)
	return n
}

// sumVectors sums the first n bytes of data, both as they are and weighted
// from n down to 1.
func sumVectors(data []byte) (n int, plain, weighted uint32) {
	if n = len(data) &^ 63; !cpu.Has(cpu.PNG) || n == 0 {
		return 0, 0, 0
	}
	if cpu.Wide {
		plain, weighted = sumWideAsm(data[:n])
	} else {
		plain, weighted = sumAsm(data[:n])
	}
	return n, plain, weighted
}
