package kernel

import (
	"github.com/tfshard/tfshard/internal/kernel/cpu"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// Median is OpenCV's medianBlur, for a size of up to 127: it repeats the edge pixels.
func (b *Blurrer) Median(dst, src *Image, size int) {
	b.eachBand(dst, src, size, replicate, func(dst *Image) {
		switch channels, stride := src.Channels, b.band.Stride; {
		case !cpu.Has(cpu.Blur) || dst.Stride < vector:
			for y := range dst.Height {
				for c := range channels {
					slideMedian(dst.Row(y)[c:], b.window(y)[c:], size, stride, channels)
				}
			}
		case size == 3:
			median3Asm(&dst.Uint8[0], &b.band.Uint8[0], dst.Stride, dst.Height, stride, channels)
		case size == 5:
			for y := 0; y < dst.Height; y += 2 {
				median5Asm(&dst.Row(y)[0], &dst.Row(min(y+1, dst.Height-1))[0], &b.window(y)[0], dst.Stride, stride, channels)
			}
		default:
			for left := 0; left < dst.Width; left += stripPixels {
				for c := range channels {
					b.countMedian(dst, left*channels+c, min(stripPixels, dst.Width-left), size)
				}
			}
		}
	})
}

// columnCounts holds, for each value, how many samples in a column of the window do not exceed it.
type columnCounts [256]uint8

// stripPixels is the width of a strip whose counts stay in the cache.
const stripPixels = 512

var blackRow [3 * (stripPixels + 127)]uint8

// countMedian filters one channel of a strip, in a time that does not depend on
// the size. Each column's counts follow the window down, and their total follows it across.
func (b *Blurrer) countMedian(dst *Image, start, width, size int) {
	// The window enters from empty columns on the left, and from black rows above.
	b.columns = pixel.Resize(b.columns, size+width+size-1)
	clear(b.columns[:size])
	columns := b.columns[size:]
	pixel.Fill(columns[0][:], uint8(size))
	pixel.Fill(columns, columns[0])
	for y := 1 - size; y < dst.Height; y++ {
		leaving := &blackRow[0]
		if y > 0 {
			leaving = &b.window(y - 1)[start]
		}
		recountAsm(&columns[0][0], &b.window(y + size - 1)[start], leaving, len(columns), dst.Channels)
		if y >= 0 {
			medianAcrossAsm(&dst.Row(y)[start], &b.columns[0][0], width, size, size*size/2+1, dst.Channels)
		}
	}
}

// slideMedian filters one channel of a row. It keeps a histogram of the window,
// and moves the median from where it was for the pixel before.
func slideMedian(dst, band []uint8, size, stride, step int) {
	var histogram [256]int32
	var median, below int32 // The number of samples that are less than median.
	tally := func(column int, change int32) {
		for i := column; i < column+size*stride; i += stride {
			histogram[band[i]] += change
			below += change & ((int32(band[i]) - median) >> 31)
		}
	}
	for x := range size - 1 {
		tally(x*step, 1)
	}
	half := int32(size * size / 2)
	for i := 0; i < len(dst); i += step {
		tally(i+(size-1)*step, 1)
		for below > half {
			median--
			below -= histogram[median]
		}
		for below+histogram[median] <= half {
			below += histogram[median]
			median++
		}
		dst[i] = uint8(median)
		tally(i, -1)
	}
}
