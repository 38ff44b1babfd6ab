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

// All hold -1 and 5, with junk in the unused bits.
var (
	plainPixels     = implicit(tagPixelData, "\xff\x0f\x05\xa0")
	runLengthPixels = open(tagPixelData, implicit(tagItem)+implicit(tagItem,
		"\x02\x00\x00\x00\x40\x00\x00\x00\x44\x00\x00\x00", strings.Repeat("\x00", 52), "\x01\x0f\xa0\x00", "\x80\x01\xff\x05"))
	// The differences from the predictions are 2047 and -4090.
	losslessPixels = open(tagPixelData, implicit(tagItem)+implicit(tagItem, "\xff\xd8\xff\xc3\x00\x0b\x0c\x00\x01\x00\x02\x01\x01\x11\x00",
		"\xff\xc4\x00\x15\x00\x01\x01", strings.Repeat("\x00", 14), "\x0b\x0c", "\xff\xda\x00\x08\x01\x01\x00\x01\x00\x00\x7f\xf8\x01\x7f\xff\xd9"))
)

// decode returns the values of all frames.
func decode(data []byte) (values []float32, err error) {
	var d Decoder
	if err := d.Open(data); err != nil {
		return nil, err
	}
	for frame := range d.file.Frames {
		if err := d.Seek(frame); err != nil {
			return nil, err
		}
		count := d.file.Width * d.file.Height
		if !d.file.Gray() {
			d.Colors(new(pixel.Image))
			count *= 3
		}
		values = append(values, make([]float32, count)...)
		d.Values(values[len(values)-count:], 0, 0)
	}
	return values, nil
}

func validFiles() [][]byte {
	rescale := implicit(tagRescaleIntercept, "-10 ") + implicit(tagRescaleSlope, "2,5 ")
	icon := open(0x0088_0200, implicit(tagItem, implicit(tagRescaleSlope, "7 ")))
	enhanced := implicit(tagSharedGroups, implicit(tagItem, open(tagFrameRescale, implicit(tagItem, rescale))))
	return [][]byte{
		fileOf(implicitSyntax, rescale, icon, plainPixels),
		fileOf(implicitSyntax, enhanced, plainPixels),
		fileOf(runLengthSyntax, rescale, runLengthPixels),
		fileOf(implicitSyntax+".4.70", rescale, losslessPixels),
		fileOf(implicitSyntax, rescale, implicit(tagHighBit, "\x0f\x00"), implicit(tagPixelData, "\xf1\xff\x52\x00")),
		fileOf(implicitSyntax, rescale, plainPixels)[preambleSize:],
	}
}

func TestValuesAreRescaledAndCutsRefused(t *testing.T) {
	for _, data := range validFiles() {
		values, err := decode(data)
		require.NoError(t, err)
		require.Equal(t, []float32{-12.5, 2.5}, values)
		for n := range data {
			_, err := decode(data[:n:n])
			require.Error(t, err, "cut at %d", n)
			require.NotErrorIs(t, err, errors.ErrUnsupported)
		}
	}
}

func TestEachFrameHasItsOwnRescale(t *testing.T) {
	frame := func(slope string) string {
		return implicit(tagItem, implicit(tagFrameRescale, implicit(tagItem, implicit(tagRescaleSlope, slope))))
	}
	values, err := decode(fileOf(implicitSyntax, implicit(tagColumns, "\x01\x00"), implicit(tagNumberOfFrames, "2 "),
		implicit(tagPerFrameGroups, frame("2 "), frame("3 ")), plainPixels))
	require.NoError(t, err)
	require.Equal(t, []float32{-2, 15}, values)
}

func TestUnsupportedFormsAreNamed(t *testing.T) {
	for message, data := range map[string][]byte{
		"JPEG 2000 Lossless (1.2.840.10008.1.2.4.90)": fileOf(implicitSyntax+".4.90", plainPixels),
		"HSV": fileOf(implicitSyntax, implicit(tagPhotometric, "HSV "), plainPixels),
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
		Locate(data)
		if file, err := Parse(data); err == nil && file.Width*file.Height <= 1<<16 {
			if values, err := decode(data); err == nil {
				require.Zero(t, len(values)%(file.Width*file.Height*file.Frames))
			}
		}
	})
}
