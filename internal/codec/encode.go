package codec

import (
	"errors"

	"github.com/tfshard/tfshard/internal/codec/dicom"
	"github.com/tfshard/tfshard/internal/codec/jpegenc"
	"github.com/tfshard/tfshard/internal/codec/png"
	"github.com/tfshard/tfshard/internal/codec/tiff"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// An Encoder encodes images on one goroutine. The zero value is ready.
type Encoder struct {
	jpeg jpegenc.Encoder
	png  png.Encoder
}

// Append appends a gray or RGB image to dst as a file: JPEG if the original was, and otherwise PNG.
// Its samples must be 8-bit or, for PNG, 16-bit. Quality runs from 1 to 100, as in libjpeg,
// and matters only for JPEG. A PNG may also have alpha, as a second or fourth channel.
func (e *Encoder) Append(dst []byte, img *pixel.Image, original Format, quality int) ([]byte, error) {
	switch {
	case img.Channels < 1 || img.Channels > 4 || original == JPEG && img.Channels%2 == 0:
		return dst, errors.New("only gray and RGB images can be stored, and with alpha only as PNG")
	case original == JPEG && len(img.Uint8) > 0:
		return e.jpeg.Append(dst, img, quality)
	case original != JPEG && len(img.Uint8)+len(img.Uint16) > 0:
		return e.png.Append(dst, img), nil
	}
	return dst, errors.New("only 8-bit images can be stored, and 16-bit ones as PNG")
}

// AppendLike is [Encoder.Append] for an image that was made from a file with the
// given header. It also takes float32 values, and stores them exactly: as a DICOM file
// if that is needed to keep the original's window, and otherwise as TIFF.
func (e *Encoder) AppendLike(dst []byte, img *pixel.Image, original Header, quality int) ([]byte, error) {
	if len(img.Float32) > 0 && original.Gray && (original.Format == DICOM || original.Window != pixel.Window{}) {
		return dicom.Append(dst, img, original.Window)
	} else if len(img.Float32) > 0 {
		return tiff.Append(dst, img)
	}
	return e.Append(dst, img, original.Format, quality)
}
