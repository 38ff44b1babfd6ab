package codec

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/gif"
	"io"
)

func gifHeader(data []byte) (Header, error) {
	config, err := gif.DecodeConfig(bytes.NewReader(data))
	return Header{Width: config.Width, Height: config.Height}, err
}

// decodeGIF decodes the first frame, which may cover only a part of the screen.
func decodeGIF(data []byte) (image.Image, error) {
	if gifIsCut(data) {
		return nil, io.ErrUnexpectedEOF
	}
	img, err := gif.Decode(bytes.NewReader(data))
	if err != nil && err.Error() == "gif: no color table" { // The format allows this. The library has no error value for it.
		err = unsupported(GIF, "no colour table")
	}
	return img, err
}

// gifIsCut reports whether the file ends before its trailer. It steps over the
// blocks of every frame without decoding them.
func gifIsCut(data []byte) bool {
	const extension, frame = '!', ','
	paletteSize := func(flags byte) int { return int(flags>>7) * 3 << (flags&7 + 1) }
	uint16At := func(at int) int { return int(binary.LittleEndian.Uint16(data[at:])) }
	for at := 13 + paletteSize(data[10]); at < len(data); at++ {
		switch data[at] {
		case extension:
			at += 2
		case frame:
			if at+9 >= len(data) || tooShort(data, uint16At(at+5), uint16At(at+7), 8.0/maxLZWRatio) {
				return true
			}
			at += 11 + paletteSize(data[at+9])
		default:
			return false
		}
		for at < len(data) && data[at] != 0 {
			at += 1 + int(data[at])
		}
	}
	return true
}
