package kernel

import "github.com/tfshard/tfshard/internal/cpu"

// maxCounted is the greatest window whose samples can be counted in a byte.
const maxCounted = 15

// Median is OpenCV's medianBlur: it repeats the edge pixels.
func (b *Blurrer) Median(dst, src *Image, size int) {
	channels := src.Channels
	b.offsets = b.offsets[:0]
	b.eachRow(dst, src, size, replicate, func(dst, band []uint8) {
		if !cpu.AVX2 || len(dst) < vector || size > maxCounted {
			for c := range channels {
				slideMedian(dst[c:], band[c:], size, b.band.Stride, channels)
			}
			return
		}
		for i := len(b.offsets); i < size*size; i++ {
			b.offsets = append(b.offsets, i/size*b.band.Stride+i%size*channels)
		}
		switch size {
		case 3:
			median3AVX2(&dst[0], &band[0], len(dst), &b.offsets[0])
		case 5:
			median5AVX2(&dst[0], &band[0], len(dst), &b.offsets[0])
		default:
			medianAVX2(&dst[0], &band[0], len(dst), &b.offsets[0], len(b.offsets))
		}
	})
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
