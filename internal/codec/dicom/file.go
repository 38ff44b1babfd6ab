// Package dicom reads the image of a single-frame DICOM file, uncompressed or
// run-length coded. It looks only at the elements that describe the pixels, and
// steps over the rest without a dictionary.
//
// The general library, suyashkumar/dicom, does not suit bulk data: it allocates
// any length that a file claims, accepts some cut files, logs, and has no RLE.
package dicom

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// preambleSize includes the mark "DICM".
const preambleSize = 132

// A File describes an image, and refers to its bytes.
type File struct {
	Width, Height int
	Channels      int // 1 or 3.
	Bits          int // That each sample takes: 8, 16 or 32.

	// Window is the file's first linear window, with a Width of 0 if it has none.
	Window pixel.Window

	order            binary.ByteOrder
	runLength        bool
	photometric      string
	storedBits       int // The low bits of a sample that count.
	signed, planar   bool
	frames           float64
	slope, intercept float64
	windowFunction   string
	pixels           element
}

// ErrNoImage means that a file describes no pixels.
var ErrNoImage = errors.New("the DICOM file has no pixel data: it is a report or a DICOMDIR, or is cut short")

// An unsupportedError names a valid feature that is not read.
type unsupportedError string

func (e unsupportedError) Error() string { return string(e) }
func (unsupportedError) Unwrap() error   { return errors.ErrUnsupported }

func unsupported(format string, args ...any) error {
	return unsupportedError(fmt.Sprintf(format, args...))
}

// Parse reads all but the pixels of a file. Its error matches
// [io.ErrUnexpectedEOF] for a cut file, and [errors.ErrUnsupported] for a valid
// form that is not read.
func Parse(data []byte) (*File, error) {
	if len(data) < preambleSize {
		return nil, io.ErrUnexpectedEOF
	}
	f := &File{Channels: 1, slope: 1}
	s := scanner{rest: data[preambleSize:], order: binary.LittleEndian}
	if err := f.readMeta(&s); err != nil {
		return nil, err
	}
	for len(s.rest) >= 8 || len(bytes.Trim(s.rest, "\x00")) > 0 {
		e, err := s.next()
		if err == nil {
			err = f.read(&s, e)
		}
		if err != nil {
			return nil, err
		}
	}
	f.settleWindow()
	return f, f.validate()
}

// unreadSyntaxes names the common transfer syntaxes that are not read, by what
// follows the standard's prefix.
var unreadSyntaxes = map[string]string{
	".1.99": "Deflated", ".4.50": "JPEG Baseline", ".4.51": "JPEG Extended",
	".4.57": "JPEG Lossless", ".4.70": "JPEG Lossless", ".4.80": "JPEG-LS Lossless", ".4.81": "JPEG-LS",
	".4.90": "JPEG 2000 Lossless", ".4.91": "JPEG 2000",
	".4.201": "HTJ2K Lossless", ".4.202": "HTJ2K Lossless", ".4.203": "HTJ2K",
}

// readMeta reads the first group of elements, and sets s up for the others.
func (f *File) readMeta(s *scanner) error {
	var syntax string
	for len(s.rest) < 2 || binary.LittleEndian.Uint16(s.rest) == metaGroup {
		e, err := s.next()
		if err != nil {
			return err
		}
		if e.tag == tagTransferSyntax {
			syntax = e.text()
		}
	}
	const prefix = "1.2.840.10008.1.2"
	switch syntax {
	case "":
		return errors.New("the file names no transfer syntax")
	case prefix:
		s.implicit = true
	case prefix + ".1":
	case prefix + ".2":
		s.order = binary.BigEndian
	case prefix + ".5":
		f.runLength = true
	default:
		if name, ok := unreadSyntaxes[strings.TrimPrefix(syntax, prefix)]; ok {
			return unsupported("the transfer syntax %s (%s)", name, syntax)
		}
		return unsupported("the transfer syntax %.64q", syntax)
	}
	f.order = s.order
	return nil
}

func (f *File) read(s *scanner, e element) (err error) {
	switch e.tag {
	case tagSharedGroups, tagPerFrameGroups, tagFrameRescale, tagFrameWindow, tagItem:
		s.enter(e) // An enhanced file keeps its rescale and window inside these.
		return nil
	case tagDoublePixelData:
		return unsupported("64-bit floating-point pixels")
	}
	if e.open {
		if e.value, err = s.skipContent(e); err != nil {
			return err
		}
	}
	switch e.tag {
	case tagModalityLUT:
		if len(e.value) > 8 {
			return unsupported("a modality lookup table")
		}
	case tagPixelData, tagFloatPixelData:
		f.pixels = e
	case tagPhotometric:
		f.photometric = e.text()
	case tagWindowFunction:
		f.windowFunction = e.text()
	case tagNumberOfFrames:
		return readDecimal(&f.frames, e, "number of frames")
	case tagRescaleSlope:
		return readDecimal(&f.slope, e, "rescale slope")
	case tagRescaleIntercept:
		return readDecimal(&f.intercept, e, "rescale intercept")
	case tagWindowCenter:
		return readDecimal(&f.Window.Center, e, "window centre")
	case tagWindowWidth:
		return readDecimal(&f.Window.Width, e, "window width")
	default:
		if len(e.value) == 2 {
			f.setInteger(e.tag, int(s.order.Uint16(e.value)))
		}
	}
	return nil
}

func (f *File) setInteger(t tag, v int) {
	switch t {
	case tagColumns:
		f.Width = v
	case tagRows:
		f.Height = v
	case tagSamplesPerPixel:
		f.Channels = v
	case tagBitsAllocated:
		f.Bits = v
	case tagBitsStored:
		f.storedBits = v
	case tagPixelRepresentation:
		f.signed = v == 1
	case tagPlanarConfiguration:
		f.planar = v == 1
	}
}

// readDecimal leaves dst alone if the element is empty.
func readDecimal(dst *float64, e element, name string) error {
	text := e.text()
	if text == "" {
		return nil
	}
	v, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
		return fmt.Errorf("the %s %.32q is not a number", name, text)
	}
	*dst = v
	return nil
}

func (f *File) settleWindow() {
	w := &f.Window
	w.Invert = f.photometric == "MONOCHROME1"
	switch function := cmp.Or(f.windowFunction, "LINEAR"); {
	case function == "LINEAR_EXACT" && w.Width > 0: // The same ramp, in other terms.
		w.Center, w.Width = w.Center+0.5, w.Width+1
	case function != "LINEAR" || w.Width < 1:
		w.Center, w.Width = 0, 0
	}
}

var channelsOf = map[string]int{"MONOCHROME1": 1, "MONOCHROME2": 1, "RGB": 3, "YBR_FULL": 3}

func (f *File) validate() error {
	f.storedBits = cmp.Or(f.storedBits, f.Bits)
	switch {
	case f.pixels.tag == 0 && f.Height == 0:
		return ErrNoImage
	case f.pixels.tag == 0:
		return io.ErrUnexpectedEOF
	case f.frames > 1:
		return unsupported("%v frames in one file", f.frames)
	case channelsOf[f.photometric] == 0:
		return unsupported("the photometric interpretation %.32q", f.photometric)
	case f.Bits != 8 && (f.Bits != 16 || f.photometric == "YBR_FULL") && (f.Bits != 32 || f.Channels != 1):
		return unsupported("%s with %d bits a sample", f.photometric, f.Bits)
	case f.Width == 0 || f.Height == 0 || f.Channels != channelsOf[f.photometric] || f.storedBits > f.Bits,
		f.pixels.tag == tagFloatPixelData && f.Bits != 32:
		return errors.New("the description of the pixels is incomplete or contradicts itself")
	case f.pixels.open != f.runLength:
		return errors.New("the pixel data does not suit the transfer syntax")
	case !f.runLength && int64(len(f.pixels.value)) < f.size():
		return fmt.Errorf("the pixel data has %d bytes, not %d", len(f.pixels.value), f.size())
	}
	return nil
}

// size returns the bytes that the samples take.
func (f *File) size() int64 { return int64(f.Width) * int64(f.Height) * int64(f.Channels*f.Bits/8) }
