package bmp

import (
	"errors"
	"io"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

var errRuns = errors.New("a run of pixels lies outside the image")

// expandRuns returns an index for each pixel, in the order of the file and the memory of dst.
// Pixels that the file skips have index 0, as in Pillow.
func (f *File) expandRuns(dst []byte) ([]byte, error) {
	// Skipping makes a large image of a few bytes. Beyond this size, the file must be able to hold a run for each pixel.
	const freePixels, longestRun = 1 << 22, 255
	if size := f.Width * f.Height; size > freePixels && size/longestRun > len(f.rows)/2 {
		return dst, io.ErrUnexpectedEOF
	}
	dst = pixel.Resize(dst, f.Width*f.Height)
	clear(dst)
	const endOfRow, endOfImage, skip = 0, 1, 2 // What may follow a count of zero. Any other number counts literal pixels.
	x, y := 0, 0
	for src := f.rows; len(src) >= 2; {
		count, values, step := int(src[0]), src[1:2], 0
		switch src = src[2:]; {
		case count > 0:
		case values[0] == endOfRow:
			x, y = 0, y+1
			continue
		case values[0] == endOfImage:
			return dst, nil
		case values[0] == skip && len(src) >= 2:
			x, y, src = x+int(src[0]), y+int(src[1]), src[2:]
			continue
		default:
			count, step = int(values[0]), 1
			size := (count*f.bits + 15) / 16 * 2
			if len(src) < size {
				return dst, io.ErrUnexpectedEOF
			}
			values, src = src[:size], src[size:]
		}
		// As in browsers, a run is cut at the end of its row. Literals may reach into the row's padding.
		if y >= f.Height || step > 0 && x+count > f.stride*8/f.bits {
			return dst, errRuns
		}
		for i := range min(count, f.Width-x) {
			if f.bits == 8 {
				dst[y*f.Width+x+i] = values[i*step]
			} else {
				dst[y*f.Width+x+i] = values[i/2*step] >> (4 - i%2*4) & 15
			}
		}
		x += count
	}
	if y >= f.Height || y == f.Height-1 && x >= f.Width { // Only the mark of the end is missing.
		return dst, nil
	}
	return dst, io.ErrUnexpectedEOF
}
