//go:build !noasm

package pixel

// rgbToGrayWideAsm is for AVX-512, so it is never chosen here.
var rgbToGrayWideAsm = rgbToGrayAsm
