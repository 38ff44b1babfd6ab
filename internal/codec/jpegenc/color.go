package jpegenc

import "github.com/tfshard/tfshard/internal/kernel/pixel"

// A strip holds the samples of a row of blocks. Where it reaches past the
// image, it repeats the last column and row.
type strip struct {
	width  int        // A multiple of 16.
	luma   []uint8    // 16 rows.
	chroma []uint8    // 8 rows, in which 8 samples of Cb and 8 of Cr alternate.
	rgb    [2][]uint8 // The two rows that share a row of chroma.
}

func (s *strip) reset(width int) {
	s.width = (width + 15) &^ 15
	s.luma, s.chroma = pixel.Resize(s.luma, 16*s.width), pixel.Resize(s.chroma, 8*s.width)
	s.rgb = [2][]uint8{pixel.Resize(s.rgb[0], 3*s.width), pixel.Resize(s.rgb[1], 3*s.width)}
}

func (s *strip) loadGray(img *pixel.Image, top int) {
	for y := range 8 {
		extend(s.luma[y*s.width:][:s.width], img, top+y)
	}
}

func (s *strip) loadColor(img *pixel.Image, top int) {
	for y := range 16 {
		extend(s.rgb[y%2], img, top+y)
		pixel.RGBToGray(s.luma[y*s.width:][:s.width], s.rgb[y%2]) // Pillow's gray is JPEG's luma.
		if y%2 == 1 {
			subsample(s.chroma[y/2*s.width:][:s.width], s.rgb[0], s.rgb[1])
		}
	}
}

// extend fills dst with row y of an image whose edges repeat.
func extend(dst []uint8, img *pixel.Image, y int) {
	n := copy(dst, img.Row(min(y, img.Height-1)))
	pixel.Repeat(dst[n-img.Channels:], img.Channels)
}

// chromaWeights are those of red, green and blue in Cb and Cr, in units of 2^-15.
var chromaWeights = [2][3]int32{{-5529, -10855, 16384}, {16384, -13720, -2664}}

// subsample sets a row of a strip's chroma from the means of squares of four pixels.
func subsample(dst, upper, lower []uint8) {
	if subsampleVector(dst, upper, lower) {
		return
	}
	for x := range len(dst) / 2 {
		a, b := upper[6*x:][:6], lower[6*x:][:6]
		sum := func(c int) int32 { return int32(a[c]) + int32(a[c+3]) + int32(b[c]) + int32(b[c+3]) }
		red, green, blue := sum(0), sum(1), sum(2)
		for i, w := range chromaWeights {
			dst[x/8*16+8*i+x%8] = uint8(min((w[0]*red+w[1]*green+w[2]*blue+257<<16)>>17, 255))
		}
	}
}
