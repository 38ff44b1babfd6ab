package codec

import (
	"bytes"
	"image"
	"image/color"
	"image/jpeg"
)

func jpegHeader(data []byte) (Header, error) {
	config, err := jpeg.DecodeConfig(bytes.NewReader(data))
	h := Header{Width: config.Width, Height: config.Height, Gray: config.ColorModel == color.GrayModel}
	if at := bytes.Index(data[:min(len(data), 64)], []byte("Exif\x00\x00")); at >= 0 {
		h.Orientation = exifOrientation(data[at:])
	}
	return h, err
}

func decodeStock(data []byte) (image.Image, error) {
	img, _, err := image.Decode(bytes.NewReader(data))
	return img, err
}
