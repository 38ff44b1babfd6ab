//go:build !noasm

package inflate

// These are for AVX-512, so they are never chosen here.
var decodeWideAsm, sumWideAsm = decodeAsm, sumAsm
