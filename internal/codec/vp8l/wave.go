package vp8l

import "github.com/tfshard/tfshard/internal/kernel/cpu"

// Each pixel waits for the one to its left, so a row gains little from vectors. A wave predicts a pixel
// in each of 16 rows at once, where each row is two pixels behind the one above.
const (
	waveRows  = 16
	waveStart = 2*waveRows - 1 // In its first row.
)

// canWave reports whether a wave can start at row y. Each four of its rows must share their modes.
func (t *transform) canWave(y, rows int) bool {
	return cpu.Has(cpu.WebP) && cpu.Wide && y > 0 && y%4 == 0 && y+waveRows <= rows && t.width >= waveStart+waveRows
}

// wave is unpredict for the rows from y on, and leaves it their slanting ends.
func (t *transform) wave(pixels []uint32, y int) {
	// The kernel takes the four modes of a column of blocks together, and loads 16 columns at a time.
	t.waveModes = append(t.waveModes[:0], make([]uint32, t.columns+waveRows)...)
	for quarter := range 4 {
		for i, v := range t.row(y + 4*quarter) {
			t.waveModes[i] |= v >> 8 & 15 << (8 * quarter)
		}
	}
	for k := range waveRows {
		t.unpredict(pixels, y+k, 0, waveStart-2*k)
	}
	var scratch [waveRows * waveRows]uint32
	steps := (t.width - waveStart) / waveRows * waveRows
	waveWideAsm(&pixels[:(y+waveRows)*t.width][y*t.width+waveStart], t.width, steps, &t.waveModes[0], t.bits, &scratch[0])
	for k := range waveRows {
		t.unpredict(pixels, y+k, waveStart-2*k+steps, t.width)
	}
}
