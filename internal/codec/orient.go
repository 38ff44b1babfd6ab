package codec

import (
	"bytes"
	"image"

	"github.com/tfshard/tfshard/internal/codec/tiff"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// orientation returns the number that an EXIF block gives, or else an XMP packet.
// As in viewers, a damaged one means upright.
func orientation(exif, xmp []byte) int {
	number := tiff.Orientation(bytes.TrimPrefix(exif, []byte("Exif\x00\x00")))
	if _, value, found := bytes.Cut(xmp, []byte("tiff:Orientation")); found && number == 0 {
		if value = bytes.TrimLeft(value, "=\"'> \t\r\n"); len(value) > 0 {
			number = int(value[0] - '0')
		}
	}
	if number < 1 || number > 8 {
		return 1
	}
	return number
}

// A turn makes a stored image upright: it transposes first, and then mirrors.
type turn struct{ transpose, mirrorX, mirrorY bool }

// turns is indexed by EXIF orientation.
var turns = [9]turn{
	2: {mirrorX: true},
	3: {mirrorX: true, mirrorY: true},
	4: {mirrorY: true},
	5: {transpose: true},
	6: {transpose: true, mirrorX: true},
	7: {transpose: true, mirrorX: true, mirrorY: true},
	8: {transpose: true, mirrorY: true},
}

// stored returns where r, a part of an upright image of the given size, is stored.
func (t turn) stored(r image.Rectangle, size image.Point) image.Rectangle {
	if t.mirrorX {
		r.Min.X, r.Max.X = size.X-r.Max.X, size.X-r.Min.X
	}
	if t.mirrorY {
		r.Min.Y, r.Max.Y = size.Y-r.Max.Y, size.Y-r.Min.Y
	}
	if t.transpose {
		r = image.Rect(r.Min.Y, r.Min.X, r.Max.Y, r.Max.X)
	}
	return r
}

// apply sets dst to src made upright.
func (t turn) apply(dst, src *pixel.Image) {
	switch {
	case len(src.Float32) > 0:
		applyTurn[float32](t, dst, src)
	case len(src.Uint16) > 0:
		applyTurn[uint16](t, dst, src)
	default:
		applyTurn[uint8](t, dst, src)
	}
}

func applyTurn[T pixel.Sample](t turn, dst, src *pixel.Image) {
	// Upright pixel (x, y) is stored at first + x·stepX + y·stepY.
	width, height, first, stepX, stepY := src.Width, src.Height, 0, src.Channels, src.Stride
	if t.transpose {
		width, height, stepX, stepY = height, width, stepY, stepX
	}
	if t.mirrorX {
		first, stepX = first+(width-1)*stepX, -stepX
	}
	if t.mirrorY {
		first, stepY = first+(height-1)*stepY, -stepY
	}
	pixel.Reset[T](dst, width, height, src.Channels)

	// A transposed row touches one cache line a pixel. Narrow strips keep those
	// lines at hand for the rows that follow.
	const strip = 128
	samples := pixel.Samples[T](src)
	for left := 0; left < width; left += strip {
		for y := range height {
			row := pixel.Row[T](dst, y)[left*dst.Channels : min(left+strip, width)*dst.Channels]
			gather(row, samples, first+left*stepX+y*stepY, stepX, dst.Channels)
		}
	}
}

// gather fills row with the pixels of src at at, at+step and so on.
func gather[T pixel.Sample](row, src []T, at, step, channels int) {
	switch channels {
	case step:
		copy(row, src[at:])
	case 1:
		for x := range row {
			row[x] = src[at+x*step]
		}
	case 3:
		for ; len(row) >= 3; row, at = row[3:], at+step {
			p := src[at : at+3 : at+3]
			row[0], row[1], row[2] = p[0], p[1], p[2]
		}
	default:
		for ; len(row) > 0; row, at = row[channels:], at+step {
			copy(row[:channels], src[at:])
		}
	}
}

// Turn returns the map from a place in the stored image to the same in the upright one,
// in pixels from the corner. Its rows a, b, c give a·x + b·y + c for the new x and the new y.
func (h Header) Turn() (x, y [3]float64) {
	t := turns[h.Orientation]
	if x, y = [3]float64{1, 0}, [3]float64{0, 1}; t.transpose {
		x, y = y, x
	}
	if t.mirrorX {
		x = [3]float64{-x[0], -x[1], float64(h.Width)}
	}
	if t.mirrorY {
		y = [3]float64{-y[0], -y[1], float64(h.Height)}
	}
	return x, y
}

// StoredSize returns the size that a decoder gives if it ignores EXIF.
func (h Header) StoredSize() (width, height int) {
	if turns[h.Orientation].transpose {
		return h.Height, h.Width
	}
	return h.Width, h.Height
}
