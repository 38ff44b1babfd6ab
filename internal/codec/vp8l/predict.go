package vp8l

import "github.com/tfshard/tfshard/internal/kernel/cpu"

const black = 0xff000000

// unpredictRows undoes the prediction of the first rows of an image.
func (t *transform) unpredictRows(pixels []uint32, rows int) {
	for x, left := 0, uint32(black); x < t.width; x++ {
		left = add(pixels[x], left)
		pixels[x] = left
	}
	for y := 1; y < rows; {
		if t.canWave(y, rows) {
			t.wave(pixels, y)
			y += waveRows
		} else {
			t.unpredict(pixels, y, 0, t.width)
			y++
		}
	}
}

// unpredict adds its prediction to each pixel in a span of a row that is not the first.
func (t *transform) unpredict(pixels []uint32, y, from, to int) {
	row, modes, bits := pixels[y*t.width:][:to], t.row(y), t.bits
	above := pixels[(y-1)*t.width:] // The pixel above and right of the last is the row's first.
	if from == 0 {
		row[0], from = add(row[0], above[0]), 1
	}
	if cpu.Has(cpu.WebP) && from < to {
		unpredictAVX2(&row[0], &above[0], from, to, &modes[0], bits)
		return
	}
	for x, left := from, row[from-1]; x < to; x++ {
		corner, top, right := above[x-1], above[x], above[x+1]
		var guess uint32
		switch modes[x>>(bits&15)] >> 8 & 15 {
		case 1:
			guess = left
		case 2:
			guess = top
		case 3:
			guess = right
		case 4:
			guess = corner
		case 5:
			guess = mean(mean(left, right), top)
		case 6:
			guess = mean(left, corner)
		case 7:
			guess = mean(left, top)
		case 8:
			guess = mean(corner, top)
		case 9:
			guess = mean(top, right)
		case 10:
			guess = mean(mean(left, corner), mean(top, right))
		case 11:
			if guess = top; distance(left, corner) > distance(top, corner) {
				guess = left
			}
		case 12:
			guess = clamp(widen(left) + widen(top) + 256*ones - widen(corner))
		case 13:
			middle := widen(mean(left, top))
			change := middle + 512*ones - widen(corner)
			guess = clamp(middle + (change+^change>>9&ones)>>1&(511*ones)) // Halving rounds towards zero.
		default:
			guess = black
		}
		left = add(row[x], guess)
		row[x] = left
	}
}

// The functions below work on all four samples of a pixel at once.

func add(a, b uint32) uint32  { return (a&0x7f7f7f7f + b&0x7f7f7f7f) ^ (a^b)&0x80808080 }
func mean(a, b uint32) uint32 { return a&b + (a^b)&0xfefefefe>>1 }

// ones has 1 for each sample of a wide pixel, whose samples have 16 bits.
const ones = 0x0001_0001_0001_0001

func widen(v uint32) uint64 { return (uint64(v) | uint64(v)<<24) & (255 * ones) }

// clamp narrows a wide pixel whose samples are raised by 256, and are below 768.
func clamp(v uint64) uint32 {
	v = v&(v>>8&ones*255) | v>>9&ones*255
	return uint32(v | v>>24)
}

// distance sums the differences between the samples of two pixels.
func distance(a, b uint32) uint64 {
	change := widen(a) + 256*ones - widen(b)
	negative := ^change >> 8 & ones
	return ((change^negative*255)&(255*ones) + negative) * ones >> 48
}
