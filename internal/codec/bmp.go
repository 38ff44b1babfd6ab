package codec

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"io"
	"slices"

	"github.com/tfshard/tfshard/internal/kernel"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// A bmpFile is a Windows bitmap: rows of raw samples, with blue first.
type bmpFile struct {
	width, height, bits int
	topDown, alpha      bool
	palette             []byte // Blue, green, red and a spare byte for each colour.
	rows                []byte
	stride              int
}

func parseBMP(data []byte) (f bmpFile, err error) {
	const plain, masked, rgbMasks = 0, 3, "\x00\x00\xff\x00\x00\xff\x00\x00\xff\x00\x00\x00"
	number := func(at int) int { return int(int32(binary.LittleEndian.Uint32(data[at:]))) }
	infoSize, start := number(14), number(10)
	if infoSize < 40 || infoSize == 64 {
		return f, unsupported(BMP, "an OS/2 header")
	} else if len(data) < max(14+infoSize, start) {
		return f, io.ErrUnexpectedEOF
	}
	f = bmpFile{width: number(18), height: max(number(22), -number(22)), topDown: number(22) < 0, bits: number(26) >> 16}
	colors, compression := 0, number(30)
	switch {
	case compression == masked && f.bits == 32 && hasAt(data, 54, rgbMasks):
		f.alpha = infoSize >= 56 && hasAt(data, 66, "\x00\x00\x00\xff")
	case compression != plain:
		return f, unsupported(BMP, "compression or custom bit masks")
	case slices.Contains([]int{1, 2, 4, 8}, f.bits):
		colors = cmp.Or(number(46), 1<<f.bits)
	case f.bits == 32:
		f.alpha = infoSize >= 56
	case f.bits != 24:
		return f, unsupported(BMP, fmt.Sprint(f.bits, " bits a pixel"))
	}
	if f.width < 0 || colors < 0 || colors > 256 || start < 14+infoSize+4*colors {
		return f, errors.New("invalid header")
	}
	f.palette, f.rows, f.stride = data[14+infoSize:][:4*colors], data[start:], (f.width*f.bits+31)/32*4
	return f, nil
}

func bmpHeader(data []byte) (Header, error) {
	f, err := parseBMP(data)
	return Header{Width: f.width, Height: f.height, Gray: f.isGray()}, err
}

// isGray reports whether each index is its own shade.
func (f *bmpFile) isGray() bool {
	for i, v := range f.palette {
		if i%4 != 3 && int(v) != i/4 {
			return false
		}
	}
	return len(f.palette) == 4*256
}

func (f *bmpFile) row(y int) []byte {
	if !f.topDown {
		y = f.height - 1 - y
	}
	return f.rows[y*f.stride:][:f.stride]
}

// usesAlpha is false if all alpha is zero, as in browsers: many writers treat
// the fourth byte as padding.
func (f *bmpFile) usesAlpha() bool {
	for i := 3; f.alpha && i < f.height*f.stride; i += 4 {
		if f.rows[i] != 0 {
			return true
		}
	}
	return false
}

// openBMP parses a file, and checks that all rows are there and that every index is in the palette.
func (d *Decoder) openBMP(data []byte) (bmpFile, error) {
	f, err := parseBMP(data)
	if err != nil {
		return f, err
	} else if len(f.rows)/f.stride < f.height {
		return f, io.ErrUnexpectedEOF
	}
	if colors := len(f.palette) / 4; f.bits <= 8 && colors < 1<<f.bits {
		for y := range f.height {
			if int(slices.Max(d.indexes(&f, y))) >= colors {
				return f, errors.New("a pixel's colour is not in the palette")
			}
		}
	}
	return f, nil
}

// indexes returns a row of a file that has a palette.
func (d *Decoder) indexes(f *bmpFile, y int) []uint8 {
	d.row = pixel.Resize(d.row, f.width)
	pixel.Unpack(d.row, f.row(y), f.bits)
	return d.row
}

var fromBGR = kernel.NewShuffle(3, []int{2, 1, 0}, false)

func (d *Decoder) decodeBMP(job *Job, h *Header, crop image.Rectangle) error {
	f, err := d.openBMP(job.Data)
	if err != nil {
		return err
	}
	var palette []uint8
	channels, out, opaque := max(f.bits/8, 1), &d.raw, !f.usesAlpha()
	if f.bits <= 8 && !h.Gray {
		palette = d.palette[:len(f.palette)]
		pixel.FromBGRA(palette, f.palette, true)
	} else if channels == job.channels() && !job.IDs {
		out = job.Out
	}
	out.Reset(crop.Dx(), crop.Dy(), channels)
	for y := range out.Height {
		if !f.topDown { // Memory is fastest read forwards.
			y = out.Height - 1 - y
		}
		switch row := out.Row(y); channels {
		case 1:
			copy(row, d.indexes(&f, crop.Min.Y+y)[crop.Min.X:])
		case 3:
			fromBGR.Row(row, f.row(crop.Min.Y + y)[3*crop.Min.X:3*crop.Max.X])
		default:
			pixel.FromBGRA(row, f.row(crop.Min.Y + y)[4*crop.Min.X:], opaque)
		}
	}
	if out != job.Out {
		d.finish(job, h, &pixel.Raster{Image: *out, Palette: palette})
	}
	return nil
}
