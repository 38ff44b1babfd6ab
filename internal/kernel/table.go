package kernel

import (
	"math/bits"

	"github.com/tfshard/tfshard/internal/kernel/cpu"
)

// A Table gives each 8-bit value of each channel a new one. It stands for any run of changes that treat each value by itself.
type Table struct {
	values   [3 * 256]uint8
	channels int // 1 if all channels share the first 256 values.
	old      [3 * 256]uint8
	dst, src Image
}

// permutes reports whether the lookup of AVX-512 is in use.
func permutes() bool { return cpu.Has(cpu.Augment) && cpu.Wide }

// TablesAreSlow reports whether a lookup takes longer than the vector kernel of a single change.
func TablesAreSlow() bool { return cpu.Has(cpu.Tone) && !permutes() }

var identity = func() (values [256]uint8) {
	for v := range values {
		values[v] = uint8(v)
	}
	return values
}()

// Reset makes the table change nothing.
func (t *Table) Reset() {
	copy(t.values[:], identity[:])
	t.channels = 1
}

// Then adds a change to the table, by handing it the table's values as a gray image.
func (t *Table) Then(change func(dst, src *Image)) {
	n := copy(t.old[:], t.values[:256*t.channels])
	t.src = Image{Width: n, Height: 1, Channels: 1, Stride: n, Uint8: t.old[:n]}
	t.dst.Uint8 = t.values[:n]
	change(&t.dst, &t.src)
}

// Row looks up a run of whole pixels.
func (t *Table) Row(dst, src []uint8) {
	switch dst = dst[:len(src)]; {
	case permutes() && t.channels == 1:
		lookUpWideAsm(&dst[0], &src[0], len(src), &t.values[0])
	case permutes():
		lookUpRGBWideAsm(&dst[0], &src[0], len(src), &t.values[0])
	case t.channels == 1:
		for i, v := range src {
			dst[i] = t.values[v]
		}
	default:
		for i := 2; i < len(src); i += 3 {
			dst[i-2], dst[i-1], dst[i] = t.values[src[i-2]], t.values[256+int(src[i-1])], t.values[512+int(src[i])]
		}
	}
}

// Apply makes dst the lookup of an 8-bit image.
func (t *Table) Apply(dst, src *Image) { EachRun(dst, src, src.Channels, t.Row) }

// Equalize makes the table the one that flattens the histogram of each channel of an image, as Pillow does.
func (t *Table) Equalize(m *Image) {
	// Three tallies are the channels, or else keep equal neighbours from waiting for each other.
	var counts [3][256]uint32
	for y := range m.Height {
		row := m.Row(y)
		for i := 2; i < len(row); i += 3 {
			counts[0][row[i-2]]++
			counts[1][row[i-1]]++
			counts[2][row[i]]++
		}
		for _, v := range row[len(row)/3*3:] {
			counts[0][v]++
		}
	}
	for v := 0; v < 256 && m.Channels == 1; v++ {
		counts[0][v] += counts[1][v] + counts[2][v]
	}
	t.channels = m.Channels
	for c := range m.Channels {
		flatten(t.values[256*c:][:256], &counts[c], m.Width*m.Height)
	}
}

func flatten(values []uint8, counts *[256]uint32, total int) {
	last := 255
	for counts[last] == 0 {
		last--
	}
	step := uint64(total-int(counts[last])) / 255
	if step == 0 {
		copy(values, identity[:])
		return
	}
	// A product with the reciprocal is exact for counts below 2^32, and quicker than a division.
	below, reciprocal := step/2, 1<<63/step+1
	for v := range values {
		level, _ := bits.Mul64(2*below, reciprocal)
		values[v] = uint8(min(level, 255))
		below += uint64(counts[v])
	}
}

// Stretch makes the table the one that spreads each channel's range of values from 0 to 255.
func (t *Table) Stretch(least, greatest []uint8) {
	t.channels = len(least)
	for c, low := range least {
		values, span := t.values[256*c:][:256], uint32(greatest[c]-low)
		if span == 0 {
			copy(values, identity[:])
			continue
		}
		for v, factor := int(low), 255<<16/span+1; v <= int(greatest[c]); v++ {
			values[v] = uint8(uint32(v-int(low)) * factor >> 16)
		}
	}
}
