//go:build !noasm

package jpeg

// These stand in for the AVX-512 kernels, and are never called.

func inverse8x8WideAsm(*byte, int, []*block, *block) {}
func convertYCCWideAsm(_, _, _, _ *byte, _ int)      {}
