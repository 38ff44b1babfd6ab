package dicom

import (
	"encoding/binary"
	"errors"
	"math"
	"strconv"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// Append appends a file that holds the first channel of a float32 image as Float
// Pixel Data. Beside the window it has only the elements that describe the pixels.
func Append(dst []byte, img *pixel.Image, window pixel.Window) ([]byte, error) {
	size := 4 * int64(img.Width) * int64(img.Height)
	if max(img.Width, img.Height) > math.MaxUint16 || size >= math.MaxUint32 {
		return dst, errors.New("a DICOM image has at most 65,535 pixels a side, and 4 GiB")
	}
	const explicitLittleEndian = "1.2.840.10008.1.2.1\x00"
	w := writer(append(append(dst, make([]byte, preambleSize-4)...), "DICM"...))
	w.text(tagTransferSyntax, "UI", explicitLittleEndian)
	w.integer(tagSamplesPerPixel, 1)
	if window.Invert {
		w.text(tagPhotometric, "CS", "MONOCHROME1")
	} else {
		w.text(tagPhotometric, "CS", "MONOCHROME2")
	}
	w.integer(tagRows, img.Height)
	w.integer(tagColumns, img.Width)
	w.integer(tagBitsAllocated, 32)
	if window.Width > 0 {
		w.text(tagWindowCenter, "DS", strconv.FormatFloat(window.Center, 'g', -1, 64))
		w.text(tagWindowWidth, "DS", strconv.FormatFloat(window.Width, 'g', -1, 64))
	}
	w.start(tagFloatPixelData, "OF", 0) // The length of this type follows in four more bytes.
	dst = binary.LittleEndian.AppendUint32(w, uint32(size))
	for y := range img.Height {
		row := pixel.Row[float32](img, y)
		for i := 0; i < len(row); i += img.Channels {
			dst = binary.LittleEndian.AppendUint32(dst, math.Float32bits(row[i]))
		}
	}
	return dst, nil
}

// A writer collects elements in explicit VR little endian.
type writer []byte

func (w *writer) word(v int) { *w = binary.LittleEndian.AppendUint16(*w, uint16(v)) }

func (w *writer) start(t tag, vr string, length int) {
	w.word(int(t >> 16))
	w.word(int(uint16(t)))
	*w = append(*w, vr...)
	w.word(length)
}

func (w *writer) integer(t tag, v int) {
	w.start(t, "US", 2)
	w.word(v)
}

// text pads a value to an even length.
func (w *writer) text(t tag, vr, value string) {
	w.start(t, vr, len(value)+len(value)%2)
	*w = append(append(*w, value...), " "[:len(value)%2]...)
}
