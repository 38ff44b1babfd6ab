package dicom

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
)

// A tag is a group number and then an element number.
type tag uint32

const (
	tagTransferSyntax      tag = 0x0002_0010
	tagPatient             tag = 0x0010_0020
	tagSeries              tag = 0x0020_000e
	tagInstanceNumber      tag = 0x0020_0013
	tagPosition            tag = 0x0020_0032
	tagOrientation         tag = 0x0020_0037
	tagSamplesPerPixel     tag = 0x0028_0002
	tagPhotometric         tag = 0x0028_0004
	tagPlanarConfiguration tag = 0x0028_0006
	tagNumberOfFrames      tag = 0x0028_0008
	tagRows                tag = 0x0028_0010
	tagColumns             tag = 0x0028_0011
	tagBitsAllocated       tag = 0x0028_0100
	tagBitsStored          tag = 0x0028_0101
	tagHighBit             tag = 0x0028_0102
	tagPixelRepresentation tag = 0x0028_0103
	tagWindowCenter        tag = 0x0028_1050
	tagWindowWidth         tag = 0x0028_1051
	tagRescaleIntercept    tag = 0x0028_1052
	tagRescaleSlope        tag = 0x0028_1053
	tagWindowFunction      tag = 0x0028_1056
	tagRedDescriptor       tag = 0x0028_1101 // Green and blue follow.
	tagRedTable            tag = 0x0028_1201 // Green and blue follow.
	tagModalityLUT         tag = 0x0028_3000
	tagLUTDescriptor       tag = 0x0028_3002
	tagLUTData             tag = 0x0028_3006
	tagFrameWindow         tag = 0x0028_9132
	tagFrameRescale        tag = 0x0028_9145
	tagSharedGroups        tag = 0x5200_9229
	tagPerFrameGroups      tag = 0x5200_9230
	tagFloatPixelData      tag = 0x7fe0_0008
	tagDoublePixelData     tag = 0x7fe0_0009
	tagPixelData           tag = 0x7fe0_0010
	tagItem                tag = 0xfffe_e000
	tagSequenceEnd         tag = 0xfffe_e0dd
)

const metaGroup, imageGroup, itemGroup = 0x0002, 0x0028, 0xfffe

// An element is a tag and its value (PS3.5, section 7).
type element struct {
	tag   tag
	vr    [2]byte // The type of the value, where the file states it.
	value []byte
	open  bool // There is no value: the elements that follow are its content.
}

// text returns the first of an element's values, without padding.
func (e element) text() string {
	first, _, _ := strings.Cut(string(e.value), `\`)
	return strings.Trim(first, " \x00")
}

// numbers fills dst with the first of an element's decimal values, and leaves the rest alone if there are fewer.
// It takes a comma for a point, as programs write it in some locales.
func (e element) numbers(name string, dst ...*float64) error {
	rest := string(e.value)
	for _, number := range dst {
		var text string
		text, rest, _ = strings.Cut(rest, `\`)
		if text = strings.Trim(text, " \x00"); text == "" {
			continue
		}
		v, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
		if err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
			return fmt.Errorf("the %s %.32q is not a number", name, text)
		}
		*number = v
	}
	return nil
}

// A scanner steps through elements in the order of the file.
type scanner struct {
	rest     []byte
	order    binary.ByteOrder
	implicit bool // Elements do not state their type.
}

func (s *scanner) next() (e element, err error) {
	b, size := s.rest, 8
	if len(b) < size {
		return e, io.ErrUnexpectedEOF
	}
	e.tag = tag(s.order.Uint16(b))<<16 | tag(s.order.Uint16(b[2:]))
	length := s.order.Uint32(b[4:])
	// Some writers leave out the type in spite of their transfer syntax.
	if !s.implicit && e.tag>>16 != itemGroup && isCapital(b[4]) && isCapital(b[5]) {
		e.vr, length = [2]byte(b[4:]), uint32(s.order.Uint16(b[6:]))
		switch string(e.vr[:]) {
		case "OB", "OD", "OF", "OL", "OV", "OW", "SQ", "SV", "UC", "UN", "UR", "UT", "UV":
			if size = 12; len(b) < size {
				return e, io.ErrUnexpectedEOF
			}
			length = s.order.Uint32(b[8:])
		}
	}
	if e.open = length == 0xffffffff; e.open {
		length = 0
	}
	if uint64(length) > uint64(len(b)-size) {
		return e, io.ErrUnexpectedEOF
	}
	e.value, s.rest = b[size:][:length], b[size:][length:]
	return e, nil
}

func isCapital(b byte) bool { return 'A' <= b && b <= 'Z' }

// enter makes the content of e, the latest element, come next.
func (s *scanner) enter(e element) { s.rest = e.value[:len(e.value)+len(s.rest)] }

// skipContent steps past the end of the open element e, and returns what lies between.
func (s *scanner) skipContent(e element) ([]byte, error) {
	inner := *s
	if string(e.vr[:]) == "UN" {
		inner.order, inner.implicit = binary.LittleEndian, true
	}
	for depth := 1; depth > 0; {
		e, err := inner.next()
		switch {
		case err != nil:
			return nil, err
		case e.tag == tagSequenceEnd:
			depth--
		case e.open && e.tag != tagItem:
			depth++
		}
	}
	content := s.rest[:len(s.rest)-len(inner.rest)]
	s.rest = inner.rest
	return content, nil
}
