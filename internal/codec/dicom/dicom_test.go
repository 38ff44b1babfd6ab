package dicom

import (
	"encoding/binary"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

const (
	implicitSyntax  = "1.2.840.10008.1.2"
	runLengthSyntax = implicitSyntax + ".5"
)

// implicit returns an element that does not state its type.
func implicit(t tag, value ...string) string {
	content := strings.Join(value, "")
	head := binary.LittleEndian.AppendUint32(nil, uint32(t<<16|t>>16))
	return string(binary.LittleEndian.AppendUint32(head, uint32(len(content)))) + content
}

// open returns an element of undefined length.
func open(t tag, content string) string {
	return implicit(t)[:4] + "\xff\xff\xff\xff" + content + implicit(tagSequenceEnd)
}

// fileOf returns a file of two signed 12-bit pixels, whose other elements are given.
func fileOf(syntax string, elements ...string) []byte {
	return []byte(strings.Repeat("\x00", 128) + "DICM" + implicit(tagTransferSyntax, syntax) +
		implicit(tagPhotometric, "MONOCHROME2 ") + implicit(tagRows, "\x01\x00") + implicit(tagColumns, "\x02\x00") +
		implicit(tagBitsAllocated, "\x10\x00") + implicit(tagBitsStored, "\x0c\x00") + implicit(tagPixelRepresentation, "\x01\x00") +
		strings.Join(elements, ""))
}

// Both hold -1 and 5, with junk in the unused bits.
var (
	plainPixels     = implicit(tagPixelData, "\xff\x0f\x05\xa0")
	runLengthPixels = open(tagPixelData, implicit(tagItem)+implicit(tagItem,
		"\x02\x00\x00\x00\x40\x00\x00\x00\x44\x00\x00\x00", strings.Repeat("\x00", 52), "\x01\x0f\xa0\x00", "\x80\x01\xff\x05"))
)

func decode(data []byte) (pixel.Image, error) {
	f, err := Parse(data)
	if err != nil {
		return pixel.Image{}, err
	}
	var d Decoder
	var img pixel.Image
	if err = d.Open(f); err == nil && f.Channels == 1 {
		pixel.Reset[float32](&img, f.Width, f.Height, 1)
		d.Values(img.Float32, 0, 0)
	} else if err == nil {
		d.Colors(&img)
	}
	return img, err
}

func validFiles() [][]byte {
	rescale := implicit(tagRescaleIntercept, "-10 ") + implicit(tagRescaleSlope, "2.5 ")
	icon := open(0x0088_0200, implicit(tagItem, implicit(tagRescaleSlope, "7 ")))
	enhanced := implicit(tagSharedGroups, implicit(tagItem, open(tagFrameRescale, implicit(tagItem, rescale))))
	return [][]byte{
		fileOf(implicitSyntax, rescale, icon, plainPixels),
		fileOf(implicitSyntax, enhanced, plainPixels),
		fileOf(runLengthSyntax, rescale, runLengthPixels),
	}
}

func TestValuesAreRescaledAndCutsRefused(t *testing.T) {
	for _, data := range validFiles() {
		img, err := decode(data)
		require.NoError(t, err)
		require.Equal(t, []float32{-12.5, 2.5}, img.Float32)
		for n := range data {
			_, err := decode(data[:n:n])
			require.Error(t, err, "cut at %d", n)
			require.NotErrorIs(t, err, errors.ErrUnsupported)
		}
	}
}

func TestUnsupportedFormsAreNamed(t *testing.T) {
	for message, data := range map[string][]byte{
		"JPEG 2000 Lossless (1.2.840.10008.1.2.4.90)": fileOf(implicitSyntax+".4.90", plainPixels),
		"30 frames":             fileOf(implicitSyntax, implicit(tagNumberOfFrames, "30"), plainPixels),
		"PALETTE COLOR":         fileOf(implicitSyntax, implicit(tagPhotometric, "PALETTE COLOR "), plainPixels),
		"modality lookup table": fileOf(implicitSyntax, implicit(tagModalityLUT, implicit(tagItem, implicit(0x0028_3006))), plainPixels),
	} {
		_, err := Parse(data)
		require.ErrorIs(t, err, errors.ErrUnsupported)
		require.ErrorContains(t, err, message)
	}
}

func TestClaimedSizeNeedsData(t *testing.T) {
	huge := implicit(tagRows, "\xff\xff") + implicit(tagColumns, "\xff\xff")
	_, err := decode(fileOf(implicitSyntax, huge, plainPixels))
	require.ErrorContains(t, err, "has 4 bytes")
	_, err = decode(fileOf(runLengthSyntax, huge, runLengthPixels))
	require.ErrorIs(t, err, errRunLength)
}

func FuzzDecode(f *testing.F) {
	for _, data := range validFiles() {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if img, err := decode(data); err == nil {
			require.Equal(t, img.Width*img.Height*img.Channels, len(img.Uint8)+len(img.Uint16)+len(img.Float32))
		}
	})
}
