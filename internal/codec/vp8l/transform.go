package vp8l

import "github.com/tfshard/tfshard/internal/kernel/cpu"

// The kinds of transform. Each may be used once.
const (
	predicted = iota
	crossColor
	lessGreen
	indexed
)

// A transform is a change that the encoder made to the image. For a palette,
// the grid's values are the colours, and 1<<bits indexes share a pixel.
type transform struct {
	kind  int
	width int // Of the image once the transform is undone.
	grid
	waveModes []uint32
}

// read reads a transform's data, and returns the width of the image that it leaves.
func (t *transform) read(d *Decoder, height int) (int, error) {
	switch t.kind {
	case lessGreen:
		const one = 32 // As a factor of crossColor, which this is a case of.
		t.grid = grid{append(t.values[:0], one<<8|one), sideBits, 1}
		return t.width, nil
	case indexed:
		colors := 1 + d.input.number(8)
		t.values, t.bits = append(t.values[:0], make([]uint32, 256)...), 0
		for t.bits < 3 && colors <= 1<<(4>>t.bits) {
			t.bits++
		}
		err := d.readImage(t.values[:colors], colors, colors, false)
		for i := 1; i < colors; i++ {
			t.values[i] = add(t.values[i], t.values[i-1])
		}
		return blocks(t.width, t.bits), err
	}
	return t.width, d.readGrid(&t.grid, t.width, height)
}

// undo works in place on the first rows of an image.
func (t *transform) undo(pixels []uint32, rows int) {
	switch t.kind {
	case predicted:
		t.unpredictRows(pixels, rows)
	case indexed:
		for y := rows - 1; y >= 0; y-- { // Rows may grow, so the last comes first.
			t.lookUp(pixels[y*t.width:][:t.width], pixels[y*blocks(t.width, t.bits):])
		}
	default:
		for y := range rows {
			uncross(pixels[y*t.width:][:t.width], t.row(y), t.bits)
		}
	}
}

func (t *transform) lookUp(row, packed []uint32) {
	palette, shared, size := (*[256]uint32)(t.values), uint(t.bits)&3, uint(8>>t.bits)
	for x := len(row) - 1; x >= 0; x-- {
		row[x] = palette[uint8(packed[x>>shared]>>8)>>(uint(x)*size&7)&uint8(1<<size-1)]
	}
}

// uncross undoes the colour transform: it adds a multiple of green to red, and multiples of both to blue.
func uncross(row, factors []uint32, bits int) {
	x := 0
	if cpu.Has(cpu.WebP) && len(row) >= 8 {
		x = len(row) &^ 7
		uncrossAVX2(&row[0], x, &factors[0], bits)
	}
	share := func(factor, of uint32) uint32 { return uint32(int32(int8(factor)) * int32(int8(of)) >> 5) }
	for ; x < len(row); x++ {
		v, f := row[x], factors[x>>(bits&15)]
		red := v>>16 + share(f, v>>8)
		row[x] = v&0xff00ff00 | red&255<<16 | (v+share(f>>8, v>>8)+share(f>>16, red))&255
	}
}
