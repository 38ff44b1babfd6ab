package vp8

import (
	"image"

	"github.com/tfshard/tfshard/internal/kernel/cpu"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// planes hold a frame's luma, and below it its blue and red chroma side by side.
// Each has a margin all round, which the kernels rely on to stay in bounds.
type planes struct {
	samples         []uint8
	stride          int
	luma, blue, red int // Where each plane starts.
}

const margin = 32

func (p *planes) reset(columns, rows int) {
	const rowsAbove = 4
	p.stride = 16*columns + 3*margin
	p.luma = rowsAbove*p.stride + margin
	p.blue = p.luma + (16*rows+rowsAbove)*p.stride
	p.red = p.blue + 8*columns + margin
	p.samples = pixel.Resize(p.samples, p.blue+(8*rows+1)*p.stride)
}

// macroblock returns where one starts in each plane.
func (p *planes) macroblock(x, y int) (luma, blue, red int) {
	offset := 8 * (y*p.stride + x)
	return p.luma + 2*offset, p.blue + offset, p.red + offset
}

// surround sets the pixels outside the frame that a row of macroblocks predicts from.
func (p *planes) surround(y, columns int) {
	const above, left = 127, 129
	luma, blue, red := p.macroblock(0, y)
	for i := range 16 {
		p.samples[luma+i*p.stride-1], p.samples[blue+i/2*p.stride-1], p.samples[red+i/2*p.stride-1] = left, left, left
	}
	for i := -1; y == 0 && i < p.stride-margin; i++ {
		p.samples[luma-p.stride+i], p.samples[blue-p.stride+i] = above, above
	}
	end := p.samples[luma-p.stride+16*columns-1:]
	end[1], end[2], end[3], end[4] = end[0], end[0], end[0], end[0]
}

// colorBlock is the number of pixels that the vector kernel converts at a time.
const colorBlock = 32

// toRGB returns a part of a frame of the given size, in the memory of dst.
func (p *planes) toRGB(dst *pixel.Image, part image.Rectangle, size image.Point) pixel.Image {
	left, last := part.Min.X&^1, size.Sub(image.Pt(1, 1)).Div(2)
	for y := range min(part.Max.Y/2, last.Y) + 1 {
		for _, plane := range [...]int{p.blue, p.red} {
			at := plane + y*p.stride
			p.samples[at-1], p.samples[at+last.X+1] = p.samples[at], p.samples[at+last.X]
		}
	}
	dst.Reset((part.Max.X-left+colorBlock-1)&^(colorBlock-1), part.Dy(), 3)
	for y := part.Min.Y; y < part.Max.Y; y++ {
		chroma := func(row int) []uint8 { return p.samples[p.blue+min(max(row, 0), last.Y)*p.stride+left/2-1:] }
		convertRow(dst.Row(y-part.Min.Y), p.samples[p.luma+y*p.stride+left:], chroma(y/2), chroma(y/2+y&1*2-1), p.red-p.blue)
	}
	return dst.View(part.Sub(image.Pt(left, part.Min.Y)))
}

// convertRow converts BT.601 with black at 16, and rounds as libwebp does. Each
// way, the nearer chroma sample weighs three times as much as the farther. The
// two rows of chroma start one sample early, and their red is at the given offset.
func convertRow(rgb, luma, near, far []uint8, red int) {
	if cpu.Has(cpu.WebP) {
		convertRowAVX2(&rgb[0], &luma[0], &near[0], &far[0], red, len(rgb)/3)
		return
	}
	// Blue is in the low half of each of these, and red in the high half.
	column := func(i int) uint32 {
		return 3*(uint32(near[i])|uint32(near[red+i])<<16) + (uint32(far[i]) | uint32(far[red+i])<<16)
	}
	left, middle := column(0), column(1)
	for i := range len(rgb) / 6 {
		right := column(i + 2)
		for k, side := range [2]uint32{left, right} {
			both := (3*middle + side + 8<<16 + 8) >> 4
			gray, blue, red := int32(luma[2*i+k])*19077>>8, int32(both&255), int32(both>>16&255)
			p := (*[3]uint8)(rgb[6*i+3*k:])
			p[0] = clampByte((gray + red*26149>>8 - 14234) >> 6)
			p[1] = clampByte((gray - blue*6419>>8 - red*13320>>8 + 8708) >> 6)
			p[2] = clampByte((gray + blue*33050>>8 - 17685) >> 6)
		}
		left, middle = middle, right
	}
}
