package pixel

import (
	"encoding/binary"
	"math"
)

// A Ramp gives the shades of a [Rescale] and then a [Window] straight from 16-bit samples, in whole numbers.
// A sample's rank is its place among all that its bits can hold, from the least.
type Ramp struct {
	mask, sign uint16
	low, high  uint16 // The shades change only between these ranks.
	step       uint32 // The rise from a rank to the next, in units of 2^-rampBits shades.
	fine       uint16 // The next 16 bits of step.
	start      uint32
	flip       uint8
}

const rampBits = 22

// NewRamp returns a ramp that gives every sample exactly the shade that r and then w would. It reports false
// if there is none, or if there are too few samples to repay the search.
func NewRamp(r Rescale, w Window, samples int) (ramp Ramp, ok bool) {
	const steepest, leastSaving = 64, 16
	step := r.Slope / (w.Width - 1) * 65535 / 256
	if r.Size != 2 || !(step > 0 && step <= steepest) {
		return ramp, false
	}
	if ramp.mask = 1<<r.Bits - 1; r.Signed {
		ramp.sign = 1 << (r.Bits - 1)
	}
	if w.Invert {
		ramp.flip, w.Invert = 255, false
	}
	black := (w.Center-w.Width/2-r.Intercept)/r.Slope + float64(ramp.sign)
	low, high := max(math.Floor(black), 0), min(math.Ceil(black+256/step), float64(ramp.mask))
	if !(low < high && leastSaving*(high-low) < float64(samples)) {
		return ramp, false
	}
	steps := uint64(step * (1 << (rampBits + 16)))
	ramp.low, ramp.high, ramp.step, ramp.fine = uint16(low), uint16(high), uint32(steps>>16), uint16(steps)
	ok = ramp.findStart(r, w)
	return ramp, ok
}

// findStart narrows the possible starts by the true shade of each rank, and reports whether one is left.
func (p *Ramp) findStart(r Rescale, w Window) bool {
	const batch = 256
	var (
		samples [2 * batch]uint8
		values  [batch]float32
		shades  [batch]uint8
	)
	first, last := int32(math.MinInt32), int32(math.MaxInt32) // Of the levels that the rank low may have.
	for from := int(p.low); from <= int(p.high); from += batch {
		n := min(batch, int(p.high)+1-from)
		for i := range n {
			binary.LittleEndian.PutUint16(samples[2*i:], uint16(from+i)^p.sign)
		}
		r.Apply(values[:n], samples[:])
		ApplyWindow(shades[:n], values[:], w)
		// Shades never fall, so those beyond the ends are right if the ends are black and white.
		if from == int(p.low) && p.low > 0 && shades[0] != 0 || from+n > int(p.high) && p.high < p.mask && shades[n-1] != 255 {
			return false
		}
		for i, shade := range shades[:n] {
			least := int32(shade)<<rampBits - int32(p.rise(uint16(from+i))-p.rise(p.low))
			if shade > 0 {
				first = max(first, least)
			}
			if shade < 255 {
				last = min(last, least+1<<rampBits-1)
			}
		}
	}
	p.start = uint32(first) - p.rise(p.low)
	return first <= last
}

// rise may wrap around, which adding start undoes.
func (p *Ramp) rise(rank uint16) uint32 { return uint32(rank)*p.step + uint32(rank)*uint32(p.fine)>>16 }

// Apply fills dst from the little-endian samples at the start of src.
func (p *Ramp) Apply(dst, src []uint8) {
	if rampVector(dst, src, p) {
		return
	}
	for i := range dst {
		rank := min(max(binary.LittleEndian.Uint16(src[2*i:])&p.mask^p.sign, p.low), p.high)
		dst[i] = uint8(min(max(int32(p.rise(rank)+p.start)>>rampBits, 0), 255)) ^ p.flip
	}
}
