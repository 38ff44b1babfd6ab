//go:build !noasm

package jpeg

// The kernels that need AVX-512. The wrappers in vector.go state what they do.

//go:noescape
func inverse8x8WideAsm(out *byte, stride int, blocks []*block, steps *block)

//go:noescape
func convertYCCWideAsm(out, a, b, c *byte, n int)

//go:noescape
func refineWideAsm(r *scanReader, quick *[1 << quickBits]word, data *byte, nonzero *uint64, values *[64]int16, n, step int, band uint64, unit int16) (done int)

//go:noescape
func arrangeWideAsm(out *block, values *[64]int16, nonzero []uint64, sources *[64]uint16)
