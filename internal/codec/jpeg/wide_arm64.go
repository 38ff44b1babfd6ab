//go:build !noasm

package jpeg

// These stand in for the AVX-512 kernels, and are never called.

func inverse8x8WideAsm(*byte, int, []*block, *block)           {}
func convertYCCWideAsm(_, _, _, _ *byte, _ int)                {}
func arrangeWideAsm(*block, *[64]int16, []uint64, *[64]uint16) {}

func refineWideAsm(_ *scanReader, _ *[1 << quickBits]word, _ *byte, _ *uint64, _ *[64]int16, _, _ int, _ uint64, _ int16) int {
	return 0
}
