//go:build !noasm

package jpeg

// The AVX-512 forms of the kernels of the same names.

//go:noescape
func inverse8x8WideAsm(out *byte, stride int, blocks []*block, steps *block)

//go:noescape
func convertYCCWideAsm(out, a, b, c *byte, n int)
