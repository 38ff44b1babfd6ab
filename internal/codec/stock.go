package codec

import (
	"bytes"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
)

func jpegHeader(data []byte) (Header, error) {
	config, err := jpeg.DecodeConfig(bytes.NewReader(data))
	h := Header{Width: config.Width, Height: config.Height, Gray: config.ColorModel == color.GrayModel}
	if at := bytes.Index(data[:min(len(data), 64)], []byte("Exif\x00\x00")); at >= 0 {
		h.Orientation = exifOrientation(data[at:])
	}
	return h, err
}

func pngHeader(data []byte) (Header, error) {
	config, err := png.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return Header{}, err
	}
	return Header{Width: config.Width, Height: config.Height, Gray: data[25]&2 == 0, Deep: data[24] == 16}, nil
}

func decodeStock(data []byte) (image.Image, error) {
	img, _, err := image.Decode(bytes.NewReader(data))
	return img, err
}
