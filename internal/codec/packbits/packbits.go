// Package packbits undoes the run-length coding that TIFF and DICOM share.
package packbits

// MaxRatio is the most bytes that one byte expands to.
const MaxRatio = 64

// Expand fills dst as far as src reaches, and returns the number of bytes that it set.
func Expand(dst, src []byte) int {
	at := 0
	for at < len(dst) && len(src) >= 2 {
		switch n := int(int8(src[0])); {
		case n >= 0:
			literals := src[1:min(n+2, len(src))]
			at, src = at+copy(dst[at:], literals), src[1+len(literals):]
		case n > -128:
			run := dst[at:min(at+1-n, len(dst))]
			for i := range run {
				run[i] = src[1]
			}
			at, src = at+len(run), src[2:]
		default:
			src = src[1:]
		}
	}
	return at
}
