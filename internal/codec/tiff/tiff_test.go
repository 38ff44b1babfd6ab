package tiff

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"maps"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

type tags map[uint16]int

// fileOf returns a file of one strip. Unless the tags say otherwise, it has 4x2 pixels of 8-bit gray.
func fileOf(strip string, changed tags) []byte {
	all := tags{tagWidth: 4, tagHeight: 2, tagBitsPerSample: 8, tagPhotometric: blackIsZero, tagStripOffsets: 8, tagStripByteCounts: len(strip)}
	maps.Copy(all, changed)
	order := binary.LittleEndian
	file := order.AppendUint16(append(order.AppendUint32([]byte("II*\x00"), uint32(8+len(strip))), strip...), uint16(len(all)))
	for tag, value := range all {
		file = order.AppendUint32(append(order.AppendUint16(file, tag), "\x04\x00\x01\x00\x00\x00"...), uint32(value))
	}
	return append(file, 0, 0, 0, 0)
}

func decode(data []byte) (img pixel.Image, err error) {
	p, err := Parse(data)
	if err == nil {
		_, err = new(Decoder).Decode(&img, &p, image.Rectangle{Max: p.Size}, Shown)
	}
	return img, err
}

var examples = []struct {
	strip string
	tags  tags
	want  []uint8
}{
	{"\x1b\xe4", tags{tagBitsPerSample: 2}, []uint8{0, 85, 170, 255, 255, 170, 85, 0}},
	{"\xc0", tags{tagBitsPerSample: 1, tagCompression: group4Fax, tagPhotometric: whiteIsZero, tagHeight: 1}, []uint8{255, 255, 255, 255}},
	{"\x00\x1b\xe0\x02\xc0", tags{tagBitsPerSample: 1, tagCompression: group3Fax, tagFaxOptions: 1}, []uint8{0, 0, 255, 255, 0, 0, 255, 255}},
	{"\x80\x00\x20\x50\x38\x20", tags{tagCompression: lzwCoded}, make([]uint8, 8)},
	{"\x01\x05\x06\xfb\x07", tags{tagCompression: packed}, []uint8{5, 6, 7, 7, 7, 7, 7, 7}},
	{"\x01\x02\x03\x04\x80\x80", tags{tagWidth: 2, tagPhotometric: lumaChroma, tagSamplesPerPixel: 3}, []uint8{1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 4}},
	{"\x00\xff\x00\x33\x09", tags{tagWidth: 1, tagHeight: 1, tagPhotometric: inks, tagSamplesPerPixel: 5, tagExtraSamples: 2}, []uint8{204, 0, 204, 9}},
}

func TestStripsDecodeAndShortOnesAreRefused(t *testing.T) {
	for _, e := range examples {
		img, err := decode(fileOf(e.strip, e.tags))
		require.NoError(t, err, e.tags)
		require.Equal(t, e.want, img.Uint8, e.tags)
		for n := range len(e.strip) {
			_, err := decode(fileOf(e.strip[:n], e.tags))
			require.Error(t, err, "%v cut at %d", e.tags, n)
		}
	}
}

func TestTopRowsNeedNoMoreOfAStrip(t *testing.T) {
	p, err := Parse(fileOf("\x80\x00\x20\x50\x30", tags{tagCompression: lzwCoded}))
	require.NoError(t, err)
	var top pixel.Image
	_, err = new(Decoder).Decode(&top, &p, image.Rect(0, 0, 4, 1), Shown)
	require.NoError(t, err)
	require.Equal(t, make([]uint8, 4), top.Uint8)
	require.Error(t, new(Decoder).Check(&p))
}

func TestALastStripMayBePadded(t *testing.T) {
	const width, rows = 1000, 20
	encoder, err := zstd.NewWriter(nil)
	require.NoError(t, err)
	strip := encoder.EncodeAll(bytes.Repeat([]byte{7}, width*rows), nil)
	file := fileOf(string(strip), tags{
		tagWidth: width, tagHeight: rows + 1, tagRowsPerStrip: rows, tagCompression: zstdCoded,
		tagStripOffsets: 8<<16 | 8, tagStripByteCounts: len(strip)<<16 | len(strip),
	})
	for _, tag := range []string{"\x11\x01", "\x17\x01"} { // Each of those two numbers becomes two short ones.
		file = bytes.Replace(file, []byte(tag+"\x04\x00\x01"), []byte(tag+"\x03\x00\x02"), 1)
	}
	p, err := Parse(file)
	require.NoError(t, err)
	var last pixel.Image
	_, err = new(Decoder).Decode(&last, &p, image.Rect(0, rows, 2, rows+1), Shown)
	require.NoError(t, err)
	require.Equal(t, []uint8{7, 7}, last.Uint8)
}

func TestUnsupportedFormsAreNamed(t *testing.T) {
	for message, changed := range map[string]tags{
		"LZMA": {tagCompression: 34925}, "CIELAB": {tagPhotometric: 8}, "complex": {tagSampleFormat: 6}, "camera raw": {tagDNGVersion: 1},
	} {
		_, err := Parse(fileOf("", changed))
		require.ErrorIs(t, err, errors.ErrUnsupported)
		require.ErrorContains(t, err, message)
	}
}

func FuzzDecode(f *testing.F) {
	for _, e := range examples {
		f.Add(fileOf(e.strip, e.tags))
	}
	f.Add(fileOf("12345678", tags{tagTileWidth: 2, tagTileHeight: 2, tagWidth: 1, tagBitsPerSample: 16, tagSampleFormat: floating, tagPredictor: 3, tagPlanar: 2}))
	f.Fuzz(func(t *testing.T, data []byte) {
		if p, err := Parse(data); err == nil && max(p.Size.X, p.Size.Y, p.chunk.X, p.chunk.Y, p.Channels) <= 64 {
			_, err := decode(data)
			require.Equal(t, err, new(Decoder).Check(&p))
		}
	})
}
