//go:build !noasm

package pixel

// These are for AVX-512, so they are never chosen here.

func rgbToGrayWideAsm(_, _ *uint8, _ int)           {}
func lookUpRGBWideAsm(_, _ *uint8, _ int, _ *uint8) {}
