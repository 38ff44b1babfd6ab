// Package webp reads WebP files (RFC 9649): the container, alpha, and the first
// frame of an animation. Packages vp8 and vp8l decode the images inside.
package webp

import (
	"cmp"
	"encoding/binary"
	"errors"
	"image"
	"io"

	"github.com/tfshard/tfshard/internal/codec/vp8"
	"github.com/tfshard/tfshard/internal/codec/vp8l"
)

// A File refers to the chunks of a still image or of an animation's first frame.
type File struct {
	Size      image.Point // Of the canvas.
	Exif, XMP []byte

	place        image.Rectangle // Of the frame on the canvas.
	frame, alpha []byte
	lossless     bool
}

// Parse reads all but the pixels of a file that starts with WebP's 12-byte mark.
func Parse(data []byte) (f File, err error) {
	end := 8 + uint64(binary.LittleEndian.Uint32(data[4:]))
	if end > uint64(len(data)) || end < 12 {
		return f, io.ErrUnexpectedEOF
	}
	for rest := data[12:end]; len(rest) >= 8; {
		size := 8 + uint64(binary.LittleEndian.Uint32(rest[4:]))
		if size > uint64(len(rest)) {
			return f, io.ErrUnexpectedEOF
		}
		switch name, body := string(rest[:4]), rest[8:size]; {
		case name == "VP8X" && len(body) >= 10:
			f.Size = image.Pt(uint24(body[4:])+1, uint24(body[7:])+1)
		case name == "EXIF":
			f.Exif = body
		case name == "XMP ":
			f.XMP = body
		case f.frame != nil:
		case name == "ANMF" && len(body) >= 16:
			f.place.Min = image.Pt(2*uint24(body), 2*uint24(body[3:]))
			size = 8 + 16 // The frame's own chunks follow.
		case name == "ALPH":
			f.alpha = body
		case name == "VP8 ", name == "VP8L":
			f.frame, f.lossless = body, name == "VP8L"
		}
		rest = rest[min(size+size&1, uint64(len(rest))):]
	}
	err = f.placeFrame()
	return f, err
}

func uint24(b []byte) int { return int(b[0]) | int(b[1])<<8 | int(b[2])<<16 }

func (f *File) placeFrame() (err error) {
	var size image.Point
	switch {
	case f.frame == nil:
		err = errors.New("there is no image in the file")
	case f.lossless:
		size, err = vp8l.Size(f.frame)
	default:
		size, err = vp8.Size(f.frame)
	}
	f.place.Max = f.place.Min.Add(size)
	if f.Size = cmp.Or(f.Size, f.place.Max); err == nil && !f.place.In(image.Rectangle{Max: f.Size}) {
		err = errors.New("the frame lies outside the canvas")
	}
	return err
}
