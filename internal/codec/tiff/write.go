package tiff

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// Append appends an uncompressed file that holds a float32 image with any number of channels.
func Append(dst []byte, img *pixel.Image) ([]byte, error) {
	const long, entries, start = 4, 9, 8 + 2 + 9*12 + 4
	size := 4 * int64(img.Width) * int64(img.Height) * int64(img.Channels)
	if size > math.MaxInt32 {
		return dst, errors.New("a stored TIFF image has at most 2 GiB")
	}
	photometric := blackIsZero
	if img.Channels == 3 {
		photometric = additive
	}
	order := binary.LittleEndian
	dst = order.AppendUint16(append(dst, "II*\x00\x08\x00\x00\x00"...), entries)
	for _, e := range [entries][2]int{
		{tagWidth, img.Width}, {tagHeight, img.Height}, {tagBitsPerSample, 32}, {tagCompression, uncompressed}, {tagPhotometric, photometric},
		{tagStripOffsets, start}, {tagSamplesPerPixel, img.Channels}, {tagStripByteCounts, int(size)}, {tagSampleFormat, floating},
	} {
		dst = order.AppendUint16(order.AppendUint16(dst, uint16(e[0])), long)
		dst = order.AppendUint32(order.AppendUint32(dst, 1), uint32(e[1]))
	}
	dst = order.AppendUint32(dst, 0) // There is no other page.
	for y := range img.Height {
		for _, v := range pixel.Row[float32](img, y) {
			dst = order.AppendUint32(dst, math.Float32bits(v))
		}
	}
	return dst, nil
}
