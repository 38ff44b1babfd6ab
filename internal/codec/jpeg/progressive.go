package jpeg

import (
	"cmp"
	"image"
	"math/bits"
)

// A scanReader reads one scan into a store (ITU-T T.81, annex G). It treats a sequential scan as a progressive
// one that holds every bit of every coefficient.
type scanReader struct {
	*scan
	progressive bool
	codes       *codeSet
	data        []byte
	scratch     [64]int16 // Takes the values of blocks that are not kept.

	// The fields below are reset at each restart marker.
	at, end    uint32 // The position, and the end of its interval.
	stuck      bool   // At an invalid word.
	emptyRun   uint32 // Blocks to come that gain no new coefficient.
	predictors [maxComponents]int16
}

// readScan reads the current scan as far as a row of the frame's MCUs.
func (st *store) readScan(f *file, codes *codeSet, s *stream, mcuRows int) error {
	r := scanReader{scan: &f.scan, progressive: f.progressive, codes: codes, data: s.data, end: s.end(0)}
	units := image.Pt(f.mcus.X, mcuRows)
	if r.count == 1 { // A lone component is coded block by block.
		c := &f.components[r.members[0].component]
		units = image.Pt(c.blocks.X, min(c.blocks.Y, mcuRows*c.sampling.Y))
	}
	length := cmp.Or(f.restartInterval, units.X*units.Y)
	interval, left := 0, length
	for y := range units.Y {
		for x := 0; x < units.X; {
			if left == 0 {
				interval, left = interval+1, length
				if err := r.restart(s, interval); err != nil {
					return err
				}
			}
			n := 1
			switch m := &r.members[0]; {
			case r.first > 0:
				n = r.readBands(&codes[classAC][m.ac], &st.grids[m.component], x, y, min(left, units.X-x))
			case r.count == 1:
				r.readBlock(m, &st.grids[m.component], x, y)
			default:
				r.readMCU(st, &f.frame, x, y)
			}
			if x, left = x+n, left-n; r.stuck || r.at > r.end {
				return s.check(interval, r.at, r.stuck)
			}
		}
	}
	return nil
}

func (r *scanReader) restart(s *stream, interval int) (err error) {
	r.emptyRun, r.predictors, r.end = 0, [maxComponents]int16{}, s.end(interval)
	r.at, err = s.start(interval)
	return err
}

// readBands reads the AC coefficients of up to limit blocks of a row, and returns how many blocks that was.
func (r *scanReader) readBands(c *code, g *grid, x, y, limit int) (n int) {
	values, alike := g.valuesFrom(x, y)
	nonzero := g.nonzero[y*g.wide+x:][:min(limit, alike)]
	if r.high > 0 {
		if n = refineVector(r, c, values, nonzero); n == 0 {
			nonzero[0] |= r.refineAC(c, r.valuesAt(values, 0), nonzero[0])
		}
		return max(n, 1)
	}
	for n < len(nonzero) && !r.stuck && r.at <= r.end {
		if r.emptyRun == 0 {
			nonzero[n] |= r.readAC(c, r.valuesAt(values, n))
			n++
		}
		passed := min(int(r.emptyRun), len(nonzero)-n)
		n, r.emptyRun = n+passed, r.emptyRun-uint32(passed)
	}
	return n
}

// valuesAt returns where a block's values go.
func (r *scanReader) valuesAt(kept [][64]int16, i int) *[64]int16 {
	if kept == nil {
		return &r.scratch
	}
	return &kept[i]
}

func (r *scanReader) readMCU(st *store, f *frame, mcuX, mcuY int) {
	for i := range r.count {
		m := &r.members[i]
		sampling := f.components[m.component].sampling
		for y := range sampling.Y {
			for x := range sampling.X {
				r.readBlock(m, &st.grids[m.component], mcuX*sampling.X+x, mcuY*sampling.Y+y)
			}
		}
	}
}

// readBlock reads a block's DC coefficient, and in a sequential scan all the others.
func (r *scanReader) readBlock(m *member, g *grid, x, y int) {
	kept, _ := g.valuesFrom(x, y)
	values := r.valuesAt(kept, 0)
	if r.readDC(m, values); r.last > 0 {
		g.nonzero[y*g.wide+x] = r.readAC(&r.codes[classAC][m.ac], values)
	}
}

func (r *scanReader) readDC(m *member, values *[64]int16) {
	next := peek(r.data, r.at)
	if r.high > 0 {
		values[0] |= int16(next>>63) << r.low
		r.at++
		return
	}
	w := r.codes[classDC][m.dc].decode(next)
	r.stuck = r.stuck || w.length == 0
	r.at += w.bits()
	r.predictors[m.component] += w.value(next)
	values[0] = r.predictors[m.component] << r.low
}

// readAC reads the top bits of a band of coefficients, and returns which are nonzero.
func (r *scanReader) readAC(c *code, values *[64]int16) (nonzero uint64) {
	at, last, low := r.at, uint32(r.last), r.low&15
	for k := uint32(max(r.first, 1)); k <= last; k++ {
		next := peek(r.data, at)
		w := c.decode(next)
		if w.endsBlock() {
			at += r.beginEmptyRun(w, next)
			break
		}
		at += w.bits()
		if k += w.zeros(); k <= last && w.valueBits() > 0 {
			values[k&63] = w.value(next) << low
			nonzero |= 1 << (k & 63)
		}
	}
	r.at = at
	return nonzero
}

// beginEmptyRun handles an end-of-block symbol or an invalid word, and returns its length in bits. In a
// progressive scan the symbol also ends some of the following blocks.
func (r *scanReader) beginEmptyRun(w word, next uint64) uint32 {
	r.stuck = r.stuck || w.length == 0
	if !r.progressive {
		return uint32(w.length)
	}
	r.emptyRun = 1<<w.zeros() + uint32(top(next<<w.length, w.zeros())) - 1
	return uint32(w.length) + w.zeros()
}

// refineAC reads one more bit of a band of coefficients, and returns those that
// become nonzero. A word places one of those by counting only zeros. Each
// nonzero coefficient that it passes then has a bit of correction.
func (r *scanReader) refineAC(c *code, values *[64]int16, nonzero uint64) (fresh uint64) {
	band, at, unit := r.band(), r.at, int16(1)<<r.low
	zeros, waiting := band&^nonzero, band&nonzero
	var corrections uint64 // The last coefficient's is the lowest bit.
	if r.emptyRun > 0 {
		r.emptyRun--
		zeros, waiting = 0, 0
	}
	left := uint32(bits.OnesCount64(band & nonzero))
	for zeros|waiting != 0 {
		next := peek(r.data, at)
		w := c.decode(next)
		if w.endsBlock() {
			at += r.beginEmptyRun(w, next)
			break
		}
		zeros = withoutLowest(zeros, w.zeros())
		target, passed := zeros&-zeros, zeros^(zeros-1)
		at += uint32(w.length)
		if w.valueBits() > 0 && target != 0 {
			values[bits.TrailingZeros64(target)&63] = (int16(next<<(w.length&63)>>63)*2 - 1) * unit
			fresh |= target
			at++
		}
		n := uint32(bits.OnesCount64(waiting & passed))
		corrections = corrections<<(n&63) | r.take(at, n)
		at, left, zeros, waiting = at+n, left-n, zeros&^passed, waiting&^passed
	}
	r.at = at + left
	if values != &r.scratch {
		correct(values, band&nonzero, corrections<<(left&63)|r.take(at, left), unit)
	}
	return fresh
}

// withoutLowest clears the n lowest set bits. A loop over so few would often be mispredicted.
func withoutLowest(set uint64, n uint32) uint64 {
	for {
		a := set & (set - 1)
		b := a & (a - 1)
		c := b & (b - 1)
		if n < 4 {
			return [4]uint64{set, a, b, c}[n]
		}
		set, n = c&(c-1), n-4
	}
}

// correct moves each chosen coefficient a unit away from zero if its bit is set.
func correct(values *[64]int16, chosen, corrections uint64, unit int16) {
	corrections <<= (64 - bits.OnesCount64(chosen)) & 63
	for ; chosen != 0; chosen, corrections = chosen&(chosen-1), corrections<<1 {
		value := &values[bits.TrailingZeros64(chosen)&63]
		*value += (*value>>15 | 1) * (unit & int16(int64(corrections)>>63))
	}
}

// take returns the n bits at a position, for n up to 63.
func (r *scanReader) take(at, n uint32) uint64 {
	next := peek(r.data, at)
	if n > 57 {
		next |= peek(r.data, at+32) >> 32
	}
	return top(next, n)
}
