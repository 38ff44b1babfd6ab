package audit

import (
	"math"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/dataset/likeness"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

const (
	glancePixels = 512     // Of each picture, as it was decoded for its print.
	closePixels  = 1 << 15 // Of each that is decoded in full.
	closeLooks   = 128     // About how many are.
)

// sums has, for each channel, the sum of the values and that of their squares.
type sums [3][2]float64

func (s *sums) add(other *sums, weight float64) {
	for c := range s {
		s[c][0], s[c][1] = s[c][0]+weight*other[c][0], s[c][1]+weight*other[c][1]
	}
}

// moments estimates the mean and deviation over all pixels. Every picture gets a glance at a reduced scale, which
// loses some of its variance. A seeded sample is decoded in full too, and what it lost is made up for in all.
type moments struct {
	pixels, bytes float64
	colored       bool
	glanced       sums
	// lost is what the glances missed in the sample, and lostBytes the size of its files. Each
	// picture is weighted by the inverse of its chance to be drawn.
	lost      sums
	lostBytes float64
}

// glance starts the moments of one picture.
func (m *moments) glance(v *likeness.Viewer) {
	*m = moments{pixels: float64(v.Header.Width * v.Header.Height), bytes: float64(len(v.File)), colored: !v.Header.Gray}
	m.glanced = sumPixels(&v.Color, glancePixels, m.pixels)
}

// correct decodes the picture in full, with a chance in proportion to its bytes, since those follow its detail.
func (m *moments) correct(v *likeness.Viewer, key []byte, setBytes int64) error {
	chance := min(1, closeLooks*m.bytes/float64(setBytes))
	if float64(xxh3.Hash(key)) > chance*math.MaxUint64 {
		return nil
	} else if err := v.Decode(math.MaxInt); err != nil {
		return err
	}
	full := sumPixels(&v.Color, closePixels, m.pixels)
	m.lost.add(&full, 1/chance)
	m.lost.add(&m.glanced, -1/chance)
	m.lostBytes = m.bytes / chance
	return nil
}

// sumPixels sums about count evenly spread pixels of a picture with no gap between rows, and scales the sums up to total pixels.
func sumPixels(m *pixel.Image, count int, total float64) (result sums) {
	step := max(1, m.Width*m.Height/count)
	for gcd(step, m.Width) > 1 { // Otherwise some columns would never be met.
		step++
	}
	var r, g, b, rr, gg, bb, seen int64
	next := m.Channels / 3 // From one channel to the next: 0 in a gray picture.
	for i := step / 2 * m.Channels; i < len(m.Uint8); i += step * m.Channels {
		red, green, blue := int64(m.Uint8[i]), int64(m.Uint8[i+next]), int64(m.Uint8[i+2*next])
		r, g, b, rr, gg, bb, seen = r+red, g+green, b+blue, rr+red*red, gg+green*green, bb+blue*blue, seen+1
	}
	result.add(&sums{{float64(r), float64(rr)}, {float64(g), float64(gg)}, {float64(b), float64(bb)}}, total/float64(seen))
	return result
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

func (m *moments) add(other *moments) {
	m.pixels, m.bytes, m.lostBytes, m.colored = m.pixels+other.pixels, m.bytes+other.bytes, m.lostBytes+other.lostBytes, m.colored || other.colored
	m.glanced.add(&other.glanced, 1)
	m.lost.add(&other.lost, 1)
}

// result returns values from 0 to 1, for one channel if every picture is gray.
func (m *moments) result() (mean, deviation []float64) {
	all := m.glanced
	if m.lostBytes > 0 {
		all.add(&m.lost, m.bytes/m.lostBytes)
	}
	round := func(level float64) float64 { return math.Round(level/255*1e4) / 1e4 }
	for c := 0; c < len(all) && (c == 0 || m.colored); c++ {
		average := all[c][0] / m.pixels
		mean, deviation = append(mean, round(average)), append(deviation, round(math.Sqrt(max(0, all[c][1]/m.pixels-average*average))))
	}
	return mean, deviation
}
