// Package pnm reads Netpbm's PBM, PGM and PPM files, as bytes or as text.
package pnm

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// A File describes an image, and refers to its bytes.
type File struct {
	Width, Height, Channels int
	White                   int // The largest value of a sample.

	text, bitmap bool
	rest         []byte
}

// Parse reads the header of a file that starts with P1 to P6.
func Parse(data []byte) (f File, err error) {
	kind := int(data[1] - '1')
	f = File{Channels: 1 + kind%3/2*2, White: 1, text: kind < 3, bitmap: kind%3 == 0, rest: data[2:]}
	fields := []*int{&f.Width, &f.Height, &f.White}
	if f.bitmap {
		fields = fields[:2]
	}
	for _, field := range fields {
		if *field, err = f.number(math.MaxInt); err != nil {
			return f, err
		}
	}
	if f.White < 1 || f.White > math.MaxUint16 {
		return f, fmt.Errorf("the largest value is given as %d", f.White)
	}
	if !f.text && len(f.rest) > 0 {
		f.rest = f.rest[1:] // One white space ends the header.
	}
	return f, nil
}

// number reads a number of at most the given digits, after any white space and comments.
func (f *File) number(digits int) (int, error) {
	for len(f.rest) > 0 && (f.rest[0] <= ' ' || f.rest[0] == '#') {
		if f.rest[0] != '#' {
			f.rest = f.rest[1:]
		} else if end := bytes.IndexAny(f.rest, "\r\n"); end >= 0 {
			f.rest = f.rest[end:]
		} else {
			f.rest = nil
		}
	}
	v, n := 0, 0
	for ; n < min(digits, len(f.rest)) && f.rest[n]-'0' <= 9 && v < math.MaxInt32/10; n++ {
		v = 10*v + int(f.rest[n]-'0')
	}
	switch f.rest = f.rest[n:]; {
	case n == 0 && len(f.rest) == 0:
		return 0, io.ErrUnexpectedEOF
	case n == 0 || n < digits && len(f.rest) > 0 && f.rest[0] > ' ' && f.rest[0] != '#':
		return 0, errors.New("a number is invalid")
	}
	return v, nil
}

// Decode sets out to the image, in 16 bits if White needs them. With stretch, the samples fill their type.
func (f File) Decode(out *pixel.Image, stretch bool) error {
	if f.White > math.MaxUint8 {
		return decode[uint16](&f, out, 16, stretch)
	} else if f.bitmap {
		return decode[uint8](&f, out, 1, stretch)
	}
	return decode[uint8](&f, out, 8, stretch)
}

func decode[T pixel.Integer](f *File, out *pixel.Image, bits int, stretch bool) error {
	if f.text {
		bits = 8 // At least.
	}
	stride := (f.Width*f.Channels*bits + 7) / 8
	if len(f.rest)/stride < f.Height {
		return io.ErrUnexpectedEOF
	}
	pixel.Reset[T](out, f.Width, f.Height, f.Channels)
	samples := pixel.Samples[T](out)
	switch {
	case f.text:
		if err := readText(f, samples); err != nil {
			return err
		}
	case bits == 16:
		pixel.FromBigEndian(out.Uint16, f.rest)
	default:
		for y := range f.Height {
			pixel.Unpack(out.Row(y), f.rest[y*stride:], bits)
		}
	}
	for i := 0; T(f.White) != ^T(0) && i < len(samples); i++ {
		if samples[i] > T(f.White) {
			return errTooBright
		} else if f.bitmap { // One is black.
			samples[i] ^= 1
		}
	}
	if stretch {
		pixel.Stretch(samples, T(f.White))
	}
	return nil
}

var errTooBright = errors.New("a sample is above the header's largest value")

func readText[T pixel.Integer](f *File, samples []T) error {
	digits := math.MaxInt
	if f.bitmap { // Its pixels need no space between them.
		digits = 1
	}
	for i := range samples {
		v, err := f.number(digits)
		if err != nil {
			return err
		} else if v > f.White {
			return errTooBright
		}
		samples[i] = T(v)
	}
	return nil
}
