package kernel

import (
	"github.com/tfshard/tfshard/internal/kernel/cpu"
)

// Sharpness scales each sample's distance from a smoothed image, as Pillow's ImageEnhance does. The outermost pixels stay.
func (t *Toner) Sharpness(dst, src *Image, factor float32) {
	const bandRows = 8
	Frame(dst, src, src.Bounds(), 0)
	step := src.Channels
	n := (src.Width - 2) * step
	for top := 1; top < src.Height-1 && n > 0; top += bandRows {
		t.gray.Reset(n, min(bandRows, src.Height-1-top), 1)
		smooth(&t.gray, src.Uint8[(top-1)*src.Stride:], src.Stride, step)
		for y := range t.gray.Height {
			mix(dst.Row(top + y)[step:][:n], src.Row(top + y)[step:][:n], t.gray.Row(y), factor)
		}
	}
}

// smooth fills dst with the rounded means of 3x3 windows whose middle counts five times. src starts at the first window.
func smooth(dst *Image, src []uint8, stride, step int) {
	if cpu.Has(cpu.Augment) && dst.Width >= vector {
		smoothAsm(&dst.Uint8[0], &src[0], dst.Width, dst.Height, stride, step)
		return
	}
	for y := range dst.Height {
		row, upper, middle, lower := dst.Row(y), src[y*stride:], src[(y+1)*stride:], src[(y+2)*stride:]
		column := func(i int) int { return int(upper[i]) + int(middle[i]) + int(lower[i]) }
		for i := range row {
			row[i] = uint8((column(i) + column(i+step) + column(i+2*step) + 4*int(middle[i+step]) + 6) / 13)
		}
	}
}
