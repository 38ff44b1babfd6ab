package webp

import (
	"errors"
	"image"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// An alpha filter says what was subtracted from each sample.
const (
	unfiltered = iota
	horizontal // The sample to the left.
	vertical   // The one above.
	gradient   // The sum of those two, less the one above the left.
)

// readAlpha sets d.alpha to the first rows of a lossy image's alpha chunk, or makes them opaque if there is none.
func (d *Decoder) readAlpha(chunk []byte, size image.Point, rows int) error {
	const raw, compressed, method, reserved = 0, 1, 0x03, 0xe0
	d.alpha.Reset(size.X, rows, 1)
	switch samples := d.alpha.Uint8; {
	case chunk == nil:
		pixel.Fill(samples, 255)
		return nil
	case len(chunk) > size.X*size.Y && chunk[0]&(reserved|method) == raw:
		copy(samples, chunk[1:])
	case len(chunk) > 0 && chunk[0]&(reserved|method) == compressed:
		pixels, err := d.lossless.Decode(chunk[1:], size, rows)
		if err != nil {
			return err
		}
		for i, green := range pixels[:len(samples)] {
			samples[i] = uint8(green >> 8)
		}
	default:
		return errors.New("invalid alpha")
	}
	if filter := chunk[0] >> 2 & 3; filter != unfiltered {
		unfilter(d.alpha.Row(0), d.alpha.Row(0), horizontal)
		for y := 1; y < rows; y++ {
			d.alpha.Row(y)[0] += d.alpha.Row(y - 1)[0]
			unfilter(d.alpha.Row(y), d.alpha.Row(y-1), filter)
		}
	}
	return nil
}

// unfilter restores all samples of a row but the first.
func unfilter(row, above []uint8, filter uint8) {
	for x, left := 1, row[0]; x < len(row); x++ {
		switch filter {
		case vertical:
			left = above[x]
		case gradient:
			left = uint8(min(max(int(left)+int(above[x])-int(above[x-1]), 0), 255))
		}
		left += row[x]
		row[x] = left
	}
}
