package bmp

import (
	"errors"
	"image"
	"io"
	"math/bits"
	"slices"

	"github.com/tfshard/tfshard/internal/kernel"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// A Decoder decodes files on one goroutine, and reuses its memory. The zero value is ready.
type Decoder struct {
	file     File // With no run-length coding.
	expanded []byte
	row      []uint8
	palette  []uint8
}

// Open makes f the file that Decode reads. It checks that all rows are there, and that every index is in the palette.
func (d *Decoder) Open(f File) (err error) {
	if f.compression == runs8 || f.compression == runs4 {
		if d.expanded, err = f.expandRuns(d.expanded); err != nil {
			return err
		}
		f.rows, f.stride, f.bits = d.expanded, f.Width, 8
	}
	if d.file = f; len(f.rows)/f.stride < f.Height {
		return io.ErrUnexpectedEOF
	}
	if colors := len(f.palette) / f.colorSize; f.bits <= 8 && colors < 1<<f.bits {
		for y := range f.Height {
			if int(slices.Max(d.indexes(y))) >= colors {
				return errors.New("a pixel's colour is not in the palette")
			}
		}
	}
	return nil
}

// indexes returns a row of a file that has a palette.
func (d *Decoder) indexes(y int) []uint8 {
	f := &d.file
	if f.bits == 8 {
		return f.row(y)[:f.Width]
	}
	d.row = pixel.Resize(d.row, f.Width)
	pixel.Unpack(d.row, f.row(y), f.bits)
	return d.row
}

var fromBGR = kernel.NewShuffle(3, []int{2, 1, 0}, false)

// Decode sets out to a part of the open file. If it returns RGBA colours, the samples are indexes into them.
func (d *Decoder) Decode(out *pixel.Image, part image.Rectangle) (palette []uint8) {
	f := &d.file
	out.Reset(part.Dx(), part.Dy(), f.Channels())
	masks, size := f.masks, f.bits/8
	if !f.usesAlpha() {
		masks[3] = 0
	}
	for y := range out.Height {
		if !f.topDown { // Memory is fastest read forwards.
			y = out.Height - 1 - y
		}
		switch dst, src := out.Row(y), f.row(part.Min.Y + y)[size*part.Min.X:size*part.Max.X]; {
		case f.bits <= 8:
			copy(dst, d.indexes(part.Min.Y + y)[part.Min.X:])
		case f.bits == 24:
			fromBGR.Row(dst, src)
		case size == 4 && f.hasUsualColors() && (masks[3] == 0 || masks == usualMasks):
			pixel.FromBGRA(dst, src, masks[3] == 0)
		default:
			unmask(dst, src, size, masks)
		}
	}
	if f.palette == nil || f.Gray() {
		return nil
	}
	d.palette = d.palette[:0]
	for color := range slices.Chunk(f.palette, f.colorSize) {
		d.palette = append(d.palette, color[2], color[1], color[0], 255)
	}
	return d.palette
}

// usesAlpha is false if all alpha is zero, as in browsers: many writers treat it as padding.
func (f *File) usesAlpha() bool {
	for y := 0; f.masks[3] != 0 && y < f.Height; y++ {
		for x, row := 0, f.row(y); x < f.Width; x++ {
			if pixel.SampleAt(row, x, f.bits/8)&f.masks[3] != 0 {
				return true
			}
		}
	}
	return false
}

// unmask fills rgba from pixels of the given size. It rounds down, as Pillow does.
func unmask(rgba, src []byte, size int, masks [4]uint32) {
	for c, mask := range masks {
		shift := bits.TrailingZeros32(mask)
		for x := range len(rgba) / 4 {
			switch {
			case mask != 0:
				rgba[4*x+c] = uint8(uint64(pixel.SampleAt(src, x, size)&mask>>shift) * 255 / uint64(mask>>shift))
			case c == 3:
				rgba[4*x+c] = 255
			default:
				rgba[4*x+c] = 0
			}
		}
	}
}
