// Package dicom reads the frames of a DICOM file. It looks only at the elements that describe the
// pixels and their place in a series, and steps over the rest without a dictionary.
//
// The general library, suyashkumar/dicom, does not suit bulk data: it allocates any length
// that a file claims, accepts some cut files, logs, and has neither RLE nor lossless JPEG.
package dicom

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/tfshard/tfshard/internal/codec/unread"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// A File describes an image, and refers to its bytes.
type File struct {
	Width, Height, Frames int

	// Window is the first linear window of the file or its first frame, with a Width of 0 if it has none.
	Window pixel.Window

	syntax         string
	coding         coding
	order          binary.ByteOrder
	photometric    string
	channels       int // As stored.
	bits           int // That each sample takes.
	storedBits     int // Those that count, which end at highBit.
	highBit        int
	signed, planar bool
	windowFunction string
	perFrame       bool      // The elements being read describe single frames.
	rescales       []rescale // That of the file, and then any for each frame.
	tables         [3]table  // The palette.
	modality       table     // It replaces the rescale.
	pixels         element

	patient, series, instance, position, orientation element
}

type rescale struct{ slope, intercept float64 }

// ErrNoImage means that a file describes no pixels.
var ErrNoImage = errors.New("the DICOM file has no pixel data: it is a report or a DICOMDIR, or is cut short")

// Parse reads all but the pixels of a file. Its error matches [io.ErrUnexpectedEOF]
// for a cut file, and [errors.ErrUnsupported] for a valid form that is not read.
func Parse(data []byte) (*File, error) {
	f, err := scan(data)
	if err != nil && f.coding != unreadCoding {
		return nil, err
	}
	f.settleWindow()
	return f, f.validate(err == nil)
}

// scan returns what it has read, also with an error.
func scan(data []byte) (*File, error) {
	f := &File{Frames: 1, channels: 1, rescales: []rescale{{slope: 1}}}
	s, openErr := f.open(data)
	for len(s.rest) >= 8 || len(bytes.Trim(s.rest, "\x00")) > 0 {
		e, err := s.next()
		if err == nil {
			err = f.read(&s, e)
		}
		if err != nil {
			return f, cmp.Or(openErr, err)
		}
	}
	return f, openErr
}

// Gray reports whether the file has one channel of measured values. Otherwise it decodes to RGB.
func (f *File) Gray() bool { return f.channels == 1 && f.photometric != palette }

// Deep reports whether colours have more than 8 bits.
func (f *File) Deep() bool {
	if f.photometric == palette {
		return f.tables[0].bits > 8
	}
	return f.storedBits > 8
}

func (f *File) read(s *scanner, e element) (err error) {
	switch e.tag {
	case tagSharedGroups, tagPerFrameGroups, tagFrameRescale, tagFrameWindow, tagModalityLUT, tagItem:
		if f.perFrame = f.perFrame || e.tag == tagPerFrameGroups; f.perFrame && e.tag == tagFrameRescale {
			f.rescales = append(f.rescales, f.rescales[0])
		}
		s.enter(e) // These hold elements that describe the pixels.
		return nil
	}
	if e.open {
		if e.value, err = s.skipContent(e); err != nil {
			return err
		}
	}
	if e.tag>>16 == imageGroup {
		return f.describe(e)
	}
	switch e.tag {
	case tagPixelData, tagFloatPixelData, tagDoublePixelData:
		f.pixels = e
	case tagPatient:
		f.patient = e
	case tagSeries:
		f.series = e
	case tagInstanceNumber:
		f.instance = e
	case tagPosition:
		f.position = e
	case tagOrientation:
		f.orientation = e
	}
	return nil
}

// describe takes in an element of the group that describes the pixels.
func (f *File) describe(e element) error {
	switch latest := &f.rescales[len(f.rescales)-1]; e.tag {
	case tagPhotometric:
		f.photometric = e.text()
	case tagWindowFunction:
		f.windowFunction = e.text()
	case tagNumberOfFrames:
		frames := 1.0
		err := e.numbers("number of frames", &frames)
		f.Frames = int(min(max(frames, 1), math.MaxInt32))
		return err
	case tagRescaleSlope:
		return e.numbers("rescale slope", &latest.slope)
	case tagRescaleIntercept:
		return e.numbers("rescale intercept", &latest.intercept)
	case tagWindowCenter:
		if !f.perFrame || f.Window.Width == 0 {
			return e.numbers("window centre", &f.Window.Center)
		}
	case tagWindowWidth:
		if !f.perFrame || f.Window.Width == 0 {
			return e.numbers("window width", &f.Window.Width)
		}
	case tagRedDescriptor, tagRedDescriptor + 1, tagRedDescriptor + 2:
		f.tables[e.tag-tagRedDescriptor].describe(e.value, f)
	case tagRedTable, tagRedTable + 1, tagRedTable + 2:
		f.tables[e.tag-tagRedTable].entries = e.value
	case tagLUTDescriptor:
		f.modality.describe(e.value, f)
	case tagLUTData:
		f.modality.entries = e.value
	default:
		if len(e.value) == 2 {
			f.setInteger(e.tag, int(f.order.Uint16(e.value)))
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
		f.channels = v
	case tagBitsAllocated:
		f.bits = v
	case tagBitsStored:
		f.storedBits = v
	case tagHighBit:
		f.highBit = v
	case tagPixelRepresentation:
		f.signed = v == 1
	case tagPlanarConfiguration:
		f.planar = v == 1
	}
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

// Some photometric interpretations.
const palette, fullYBR, halvedYBR = "PALETTE COLOR", "YBR_FULL", "YBR_FULL_422"

var channelsOf = map[string]int{"MONOCHROME1": 1, "MONOCHROME2": 1, palette: 1, "RGB": 3, fullYBR: 3, halvedYBR: 3}

func (f *File) isYBR() bool { return f.photometric == fullYBR || f.photometric == halvedYBR }

// validate checks that the pixels can be decoded. Whole says that all elements could be read.
func (f *File) validate(whole bool) error {
	f.storedBits = cmp.Or(f.storedBits, f.bits)
	switch {
	case f.pixels.tag == 0 && f.Height == 0 && whole:
		return ErrNoImage
	case f.coding == unreadCoding:
		return f.refuseSyntax()
	case f.pixels.tag == 0:
		return io.ErrUnexpectedEOF
	case f.Width == 0 || f.Height == 0 || f.photometric == "" || f.bits == 0:
		return errors.New("the description of the pixels is incomplete")
	case channelsOf[f.photometric] == 0:
		return unread.Feature("the photometric interpretation %.32q", f.photometric)
	case !f.hasKnownDepth():
		return unread.Feature("%s with %d bits a sample", f.photometric, f.bits)
	case f.channels != channelsOf[f.photometric] || f.storedBits > f.bits, len(f.rescales) > 1 && len(f.rescales) != 1+f.Frames:
		return errors.New("the description of the pixels contradicts itself")
	case f.pixels.open != (f.coding != native) || f.pixels.open && f.pixels.tag != tagPixelData:
		return errors.New("the pixel data does not suit the transfer syntax")
	case f.coding == native && len(f.pixels.value)*8/f.frameBits() < f.Frames:
		return fmt.Errorf("the pixel data has %d bytes, not %.0f", len(f.pixels.value), math.Ceil(float64(f.Frames)*float64(f.frameBits())/8))
	case f.coding != native && len(f.pixels.value)/8 < f.Frames:
		return errFrames
	}
	return f.validateTables()
}

func (f *File) hasKnownDepth() bool {
	switch {
	case f.pixels.tag != tagPixelData:
		return f.Gray() && f.bits == map[tag]int{tagFloatPixelData: 32, tagDoublePixelData: 64}[f.pixels.tag]
	case f.bits == 1:
		return f.Gray() && f.coding == native
	case f.isYBR():
		return f.bits == 8
	}
	return slices.Contains([]int{8, 16, 32}, f.bits)
}

// sharesChroma reports whether each pair of pixels is stored as two lumas and then its two chromas.
func (f *File) sharesChroma() bool {
	return f.photometric == halvedYBR && f.coding == native && f.Width%2 == 0 && len(f.pixels.value)/f.Frames < 3*f.Width*f.Height
}

// frameBits returns the bits that the samples of a frame take with no compression.
func (f *File) frameBits() int {
	if f.sharesChroma() {
		return f.Width * f.Height * 2 * f.bits
	}
	return f.Width * f.Height * f.channels * f.bits
}
