package vp8

import (
	"encoding/binary"
	"errors"
	"image"
	"io"
)

const tagSize = 10

// Size returns the width and height of a frame.
func Size(data []byte) (image.Point, error) {
	const interFrame, lateVersion, shown = 1, 8, 16
	if len(data) < tagSize {
		return image.Point{}, io.ErrUnexpectedEOF
	}
	size := image.Pt(int(binary.LittleEndian.Uint16(data[6:])&0x3fff), int(binary.LittleEndian.Uint16(data[8:])&0x3fff))
	if data[0]&(interFrame|lateVersion|shown) != shown || string(data[3:6]) != "\x9d\x01\x2a" || size.X*size.Y == 0 {
		return size, errors.New("invalid header of the lossy image")
	}
	return size, nil
}

// A header holds what applies to a whole frame.
type header struct {
	modes  reader
	tokens [8]reader // Rows of macroblocks use the first parts of these in turn.
	parts  int

	segments       [4]segment
	mapped         bool // Each macroblock names its segment.
	segmentChances [3]uint8
	skippable      bool // Each macroblock says whether it has coefficients.
	skipChance     uint8
	simpleFilter   bool
	chances        tokenChances
	opening        graph
}

// A segment holds the settings that some of the macroblocks share.
type segment struct {
	luma, lumaDC, chroma steps
	strengths            [2]strength // For prediction as a whole, and by subblock.
}

// read reads a header, whose first tagSize bytes are valid.
func (h *header) read(data []byte) error {
	size, data := int(binary.LittleEndian.Uint32(data)&0xffffff>>5), data[tagSize:]
	if size > len(data) {
		return io.ErrUnexpectedEOF
	}
	*h = header{modes: newReader(data[:size]), chances: defaultChances, opening: h.opening}
	r := &h.modes
	r.number(2) // The colour space and the need for clamping change nothing.
	quantizers, levels := h.readSegments()
	h.readFilter(levels)
	if err := h.split(data[size:], 1<<r.number(2)); err != nil {
		return err
	}
	h.readQuantizers(quantizers)
	r.flag() // Whether later frames inherit the chances.
	for i, chance := range updateChances[:] {
		if r.bit(chance) == 1 {
			h.chances[i] = uint8(r.number(8))
		}
	}
	if h.skippable = r.flag(); h.skippable {
		h.skipChance = uint8(r.number(8))
	}
	h.opening.setOpening(h)
	return nil
}

// overrides hold each segment's change to a setting of the frame.
type overrides struct {
	values   [4]int
	absolute bool
}

func (o *overrides) apply(segment, setting int) int {
	if o.absolute {
		return o.values[segment]
	}
	return setting + o.values[segment]
}

func (h *header) readSegments() (quantizers, levels overrides) {
	r := &h.modes
	if !r.flag() {
		return quantizers, levels
	}
	if h.mapped = r.flag(); r.flag() {
		absolute := r.flag()
		quantizers = overrides{[4]int{r.optional(7), r.optional(7), r.optional(7), r.optional(7)}, absolute}
		levels = overrides{[4]int{r.optional(6), r.optional(6), r.optional(6), r.optional(6)}, absolute}
	} else { // As in libwebp.
		quantizers.absolute, levels.absolute = true, true
	}
	for i := range h.segmentChances {
		if h.segmentChances[i] = 255; h.mapped && r.flag() {
			h.segmentChances[i] = uint8(r.number(8))
		}
	}
	return quantizers, levels
}

func (h *header) readFilter(levels overrides) {
	r := &h.modes
	h.simpleFilter = r.flag()
	frameLevel, sharpness := r.number(6), r.number(3)
	var changes [8]int // Four by reference frame, and four by mode. A key frame uses the first of each.
	if adjusted := r.flag(); adjusted && r.flag() {
		for i := range changes {
			changes[i] = r.optional(6)
		}
	}
	for i := 0; i < len(h.segments) && frameLevel > 0; i++ {
		level := levels.apply(i, frameLevel) + changes[0]
		h.segments[i].strengths = [2]strength{
			newStrength(level, sharpness, h.simpleFilter), newStrength(level+changes[4], sharpness, h.simpleFilter),
		}
	}
}

// split finds the partitions of tokens. The sizes of all but the last come first.
func (h *header) split(data []byte, parts int) error {
	h.parts = parts
	start := 3 * (parts - 1)
	for i := range parts {
		end := len(data)
		if i < parts-1 && start <= end {
			end = start + int(binary.LittleEndian.Uint16(data[3*i:])) + int(data[3*i+2])<<16
		}
		if start > end || end > len(data) {
			return io.ErrUnexpectedEOF
		}
		h.tokens[i], start = newReader(data[start:end]), end
	}
	return nil
}

func (h *header) readQuantizers(quantizers overrides) {
	r := &h.modes
	base := r.number(7)
	changes := [...]int{r.optional(4), 0, r.optional(4), r.optional(4), r.optional(4), r.optional(4)}
	for i := range h.segments {
		pair := func(n int) steps {
			q := quantizers.apply(i, base)
			return steps{dcSteps[min(max(q+changes[2*n], 0), 127)], acSteps[min(max(q+changes[2*n+1], 0), 127)]}
		}
		s := &h.segments[i]
		s.luma, s.lumaDC, s.chroma = pair(0), pair(1), pair(2)
		s.lumaDC = steps{2 * s.lumaDC.dc, max(int16(int(s.lumaDC.ac)*155/100), 8)}
		s.chroma.dc = min(s.chroma.dc, 132)
	}
}
