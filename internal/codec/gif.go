package codec

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/gif"
	"io"
	"slices"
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
	const flags, hasPalette, headerSize = 10, 0x80, 13
	if data[flags]&hasPalette == 0 { // Unless the frame has its own, each index is a shade of gray, as in Pillow.
		grays := make([]byte, 3*256)
		for i := range grays {
			grays[i] = byte(i / 3)
		}
		data = slices.Concat(data[:headerSize], grays, data[headerSize:])
		data[flags] |= hasPalette | 7
	}
	return gif.Decode(bytes.NewReader(data))
}

// gifIsCut reports whether the file ends before its trailer. It steps over the
// blocks of every frame without decoding them.
func gifIsCut(data []byte) bool {
	const extension, frame = '!', ','
	const maxPixelsPerByte = 4096 * 8 / 12 // A code of 12 bits stands for at most 4096.
	paletteSize := func(flags byte) int { return int(flags>>7) * 3 << (flags&7 + 1) }
	uint16At := func(at int) int { return int(binary.LittleEndian.Uint16(data[at:])) }
	for at := 13 + paletteSize(data[10]); at < len(data); at++ {
		switch data[at] {
		case extension:
			at += 2
		case frame:
			if at+9 >= len(data) || uint16At(at+5)*uint16At(at+7)/maxPixelsPerByte > len(data) {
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
