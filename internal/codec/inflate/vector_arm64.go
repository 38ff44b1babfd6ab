//go:build !noasm

package inflate

// decodeWideAsm is for AVX-512, so it is never chosen here.
var decodeWideAsm = decodeAsm
