//go:build (amd64 || arm64) && !noasm

package pixel

import (
	"github.com/tfshard/tfshard/internal/kernel/cpu"
)

// Each function here runs the vector kernel for the plain function of the same name, or reports that it cannot.
// It checks the bounds that the kernel relies on.

func fillsVector(pixels int) bool { return cpu.Has(cpu.Pixel) && pixels >= 16 }

func rgbToGrayVector(gray, rgb []uint8) bool {
	n := len(gray)
	if fillsVector(n) && cpu.Wide {
		rgbToGrayWideAsm(&gray[0], &rgb[:3*n][0], n)
	} else if fillsVector(n) {
		rgbToGrayAsm(&gray[0], &rgb[:3*n][0], n)
	}
	return fillsVector(n)
}

func grayToRGBVector(rgb, gray []uint8) bool {
	n := len(gray)
	if fillsVector(n) {
		grayToRGBAsm(&rgb[:3*n][0], &gray[0], n)
	}
	return fillsVector(n)
}

func grayAlphaToRGBAVector(rgba, pairs []uint8) bool {
	n := len(pairs) / 2
	if fillsVector(n) {
		grayAlphaToRGBAAsm(&rgba[:4*n][0], &pairs[0], n)
	}
	return fillsVector(n)
}

func flattenVector(rgb, rgba []uint8, background Background) bool {
	n := len(rgba) / 4
	if fillsVector(n) {
		r, g, b := background.RGB()
		flattenAsm(&rgb[:3*n][0], &rgba[0], n, uint64(r)|uint64(g)<<16|uint64(b)<<32)
	}
	return fillsVector(n)
}

func narrowVector(dst []uint8, src []uint16) bool {
	n := len(dst)
	if fillsVector(n) {
		narrowAsm(&dst[0], &src[:n][0], n)
	}
	return fillsVector(n)
}

func fromBigEndianVector(dst []uint16, src []uint8) bool {
	n := len(dst)
	if fillsVector(n) {
		fromBigEndianAsm(&dst[0], &src[:2*n][0], n)
	}
	return fillsVector(n)
}

func fromBGRAVector(rgba, bgra []uint8, alpha uint32) bool {
	n := len(rgba) / 4
	if fillsVector(n) {
		fromBGRAAsm(&rgba[0], &bgra[:4*n][0], n, alpha)
	}
	return fillsVector(n)
}

func fromARGBVector(rgba []uint8, argb []uint32) bool {
	return fromBGRAVector(rgba, Cast[uint8](argb), 0)
}

func rescaleVector(dst []float32, src []uint8, mask, sign int64, slope, intercept float64) bool {
	n := len(dst)
	if fillsVector(n) {
		rescaleAsm(&dst[0], &src[:2*n][0], n, int32(mask), int32(sign), slope, intercept)
	}
	return fillsVector(n)
}

func rampVector(dst, src []uint8, p *Ramp) bool {
	n := len(dst)
	if fillsVector(n) {
		rampAsm(&dst[0], &src[:2*n][0], n, p.step, p.start, p.mask, p.sign, p.low, p.high, p.fine, p.flip)
	}
	return fillsVector(n)
}

func lookUpRGBVector(rgb, indexes []uint8, table *uint8) bool {
	n := len(indexes)
	fits := fillsVector(n/4) && cpu.Wide
	if fits {
		lookUpRGBWideAsm(&rgb[:3*n][0], &indexes[0], n, table)
	}
	return fits
}

// weightedSumVector returns how many values it has done. It works in place, so its blocks cannot overlap.
func weightedSumVector(dst, other []float32, own, rest float32) int {
	n := len(dst) &^ 15
	if !fillsVector(n) {
		return 0
	}
	weightedSumAsm(&dst[0], &other[:n][0], n, own, rest)
	return n
}
