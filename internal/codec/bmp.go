package codec

import (
	"bytes"
	"encoding/binary"
	"image"
	"io"

	"golang.org/x/image/bmp"
)

func bmpHeader(data []byte) (Header, error) {
	config, err := bmp.DecodeConfig(bytes.NewReader(data))
	return Header{Width: config.Width, Height: config.Height}, err
}

func decodeBMP(data []byte, h *Header) (image.Image, error) {
	if bits := binary.LittleEndian.Uint16(data[28:]); tooShort(data, h.Width, h.Height, float64(bits)) {
		return nil, io.ErrUnexpectedEOF
	}
	img, err := bmp.Decode(bytes.NewReader(data))
	if withAlpha, ok := img.(*image.NRGBA); ok {
		repairUnusedAlpha(withAlpha.Pix)
	}
	return img, err
}

// repairUnusedAlpha makes an image opaque if all its alpha is zero, as browsers
// do: many writers treat the fourth byte as padding.
func repairUnusedAlpha(rgba []uint8) {
	for i := 3; i < len(rgba); i += 4 {
		if rgba[i] != 0 {
			return
		}
	}
	for i := 3; i < len(rgba); i += 4 {
		rgba[i] = 255
	}
}
