package kernel

import (
	"github.com/tfshard/tfshard/internal/kernel/cpu"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// An Extreme is the least or the greatest of some samples.
type Extreme bool

// The extremes.
const (
	Least    Extreme = false
	Greatest Extreme = true
)

// of sets dst[i] to the extreme of count samples, which lie step apart from src[i] on. dst may be the start of src.
func (e Extreme) of(dst, src []uint8, step, count int) {
	switch vectors := cpu.Has(cpu.Augment) && len(dst) >= vector && count > 1; {
	case vectors && len(dst) >= 4*vector && e == Least:
		leastLongAsm(&dst[0], &src[0], len(dst), step, count)
	case vectors && len(dst) >= 4*vector:
		greatestLongAsm(&dst[0], &src[0], len(dst), step, count)
	case vectors && e == Least:
		leastAsm(&dst[0], &src[0], len(dst), step, count)
	case vectors:
		greatestAsm(&dst[0], &src[0], len(dst), step, count)
	default:
		copy(dst, src)
		for k := 1; k < count; k++ {
			for i, v := range src[k*step:][:len(dst)] {
				if e == Least {
					dst[i] = min(dst[i], v)
				} else {
					dst[i] = max(dst[i], v)
				}
			}
		}
	}
}

// Morph is OpenCV's erode for Least, and its dilate for Greatest, with a square of any size.
func (b *Blurrer) Morph(dst, src *Image, size int, e Extreme) {
	dst.Reset(src.Width, src.Height, src.Channels)
	// The line holds the extremes down each column, between margins that can never win.
	b.line = pixel.Resize(b.line, (src.Width+size-1)*src.Channels)
	if clear(b.line); e == Least {
		pixel.Fill(b.line, 255)
	}
	columns := b.line[size/2*src.Channels:][:dst.Stride]
	for y := range dst.Height {
		top, bottom := max(y-size/2, 0), min(y-size/2+size, src.Height)
		e.of(columns, src.Uint8[top*src.Stride:], src.Stride, bottom-top)
		e.of(dst.Row(y), b.line, src.Channels, size)
	}
}

// Find returns the extreme of each channel of an 8-bit image.
func (b *Blurrer) Find(m *Image, e Extreme) (found [3]uint8) {
	const rowsAtOnce = 8
	n := m.Width * m.Channels
	b.line = pixel.Resize(b.line, 2*n) // The extremes of each column so far, and those of the next rows.
	copy(b.line, m.Row(0))
	for y := 1; y < m.Height; y += rowsAtOnce {
		e.of(b.line[n:], m.Uint8[y*m.Stride:], m.Stride, min(rowsAtOnce, m.Height-y))
		e.of(b.line[:n], b.line, n, 2)
	}
	for width := m.Width; width > 1; width -= width / 2 {
		e.of(b.line[:width/2*m.Channels], b.line, (width-width/2)*m.Channels, 2)
	}
	copy(found[:], b.line[:m.Channels])
	return found
}
