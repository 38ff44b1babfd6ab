package kernel

import (
	"image"

	"github.com/tfshard/tfshard/internal/kernel/cpu"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// Frame makes dst the rectangle r of src, with fill wherever r lies outside it.
func Frame(dst, src *Image, r image.Rectangle, fill float32) {
	if len(src.Float32) > 0 {
		frame(dst, src, r, fill)
	} else {
		frame(dst, src, r, fillByte(fill))
	}
}

// Rows is a source of 8-bit rows, each valid until the next is asked for.
type Rows interface{ Row(y int) []uint8 }

// A Framer is [Frame] row by row, for a rectangle that holds all of the source.
type Framer struct {
	src          Rows
	top, height  int // Of the source, in the result.
	left         int // Samples ahead of the source in a row.
	blank, mixed []uint8
}

// Start begins to frame a source of the given size.
func (f *Framer) Start(src Rows, size image.Point, channels int, r image.Rectangle, fill float32) {
	f.src, f.top, f.height, f.left = src, -r.Min.Y, size.Y, -r.Min.X*channels
	f.blank = pixel.Resize(f.blank, r.Dx()*channels)
	pixel.Fill(f.blank, fillByte(fill))
	f.mixed = append(f.mixed[:0], f.blank...)
}

// Row implements [Rows].
func (f *Framer) Row(y int) []uint8 {
	if y -= f.top; y < 0 || y >= f.height {
		return f.blank
	}
	row := f.src.Row(y)
	if len(row) == len(f.mixed) {
		return row
	}
	copy(f.mixed[f.left:], row)
	return f.mixed
}

func fillByte(fill float32) uint8 { return uint8(min(max(fill, 0), 255) + 0.5) }

func frame[T pixel.Sample](dst, src *Image, r image.Rectangle, fill T) {
	pixel.Reset[T](dst, r.Dx(), r.Dy(), src.Channels)
	out, in := pixel.Samples[T](dst), pixel.Samples[T](src)
	inside := r.Intersect(src.Bounds())
	length, done := inside.Dx()*src.Channels, 0
	for y := inside.Min.Y; y < inside.Max.Y; y++ {
		start := (y-r.Min.Y)*dst.Stride + (inside.Min.X-r.Min.X)*src.Channels
		pixel.Fill(out[done:start], fill)
		row := in[y*src.Stride+inside.Min.X*src.Channels:]
		done = start + copy(out[start:], row[:length])
		// After the first row, all gaps are of one length.
		if rest := inside.Max.Y - y - 1; len(src.Uint8) > 0 && cpu.Has(cpu.Frame) && length >= wideVector && rest > 0 {
			frameAsm(&dst.Uint8[done], &src.Uint8[len(in)-len(row)+src.Stride], dst.Stride-length, length, src.Stride, rest, uint8(fill))
			done += rest * dst.Stride
			break
		}
	}
	pixel.Fill(out[done:], fill)
}
