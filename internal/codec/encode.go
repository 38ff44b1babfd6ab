package codec

import (
	"bytes"
	"errors"
	"image"
	"image/color"
	"image/jpeg"

	"github.com/tfshard/tfshard/internal/pixel"
	"github.com/tfshard/tfshard/internal/png"
)

// An Encoder encodes images on one goroutine. The zero value is ready.
type Encoder struct{ png png.Encoder }

// StoredAs returns the format that [Encoder.Append] writes: JPEG stays JPEG, and
// the others become PNG.
func (f Format) StoredAs() Format {
	if f == JPEG {
		return JPEG
	}
	return PNG
}

// Append appends img to dst as a file of the format original.StoredAs(). Its
// samples must be 8-bit or, for PNG, 16-bit. Quality runs from 1 to 100, as in
// libjpeg, and matters only for JPEG.
func (e *Encoder) Append(dst []byte, img *pixel.Image, original Format, quality int) ([]byte, error) {
	if len(img.Float32) > 0 {
		return dst, errors.New("an image of float32 values cannot be stored")
	}
	if original != JPEG {
		return e.png.Append(dst, img), nil
	}
	var std interface {
		image.Image
		Set(x, y int, c color.Color)
	}
	switch wide := len(img.Uint16) > 0; {
	case wide && img.Channels == 1:
		std = image.NewGray16(img.Bounds())
	case wide:
		std = image.NewRGBA64(img.Bounds())
	case img.Channels == 1:
		std = image.NewGray(img.Bounds())
	default:
		std = image.NewRGBA(img.Bounds())
	}
	for y := range img.Height {
		for x := range img.Width {
			at := func(c int) uint16 {
				i := y*img.Stride + x*img.Channels + c%img.Channels
				if len(img.Uint16) > 0 {
					return img.Uint16[i]
				}
				return uint16(img.Uint8[i]) * 257
			}
			std.Set(x, y, color.RGBA64{at(0), at(1), at(2), 0xffff})
		}
	}
	out := bytes.NewBuffer(dst)
	err := jpeg.Encode(out, std, &jpeg.Options{Quality: quality})
	return out.Bytes(), err
}
