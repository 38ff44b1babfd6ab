package sample

import (
	"encoding/binary"
	"image"
	"math"
	"slices"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// A resampler takes a picture through several moves in one pass. Each pixel of the result
// gets the value that lies under its centre, so no value is ever blended.
type resampler struct {
	// backs holds, for each move from the last to the first, the map from the result to the picture before that move.
	backs   []Map
	bent    []Map // The moves, if one of them is a Bend.
	scale   int   // Pixels of the picture for each that the moves count.
	aligned bool  // Rows stay rows, and columns stay columns.
	columns []int // For each sample of a row, its place in the source's row.
}

// nudge decides for the later pixel where a centre falls on an edge, whatever rounding has done to it.
const nudge = 1e-7

// plan prepares for a picture of the given size, which may be a multiple of the size that the first move starts from.
func (r *resampler) plan(moves []Map, size image.Point) {
	result, scale := sizeAfter(moves, size), 1
	if len(moves) > 0 {
		scale = size.X / moves[0].From.X
	}
	if r.bent, r.scale = nil, scale; slices.ContainsFunc(moves, func(m Map) bool { return m.Bend != nil }) {
		r.bent, r.aligned = moves, false
		return
	}
	back := shift(result, image.Rectangle{Max: result})
	r.backs, r.aligned = append(r.backs[:0], back), true
	for i := len(moves) - 1; i >= 0; i-- {
		back = back.Then(moves[i].scaled(scale).Inverse())
		nudged := back
		nudged.X[2], nudged.Y[2] = back.X[2]+nudge, back.Y[2]+nudge
		r.backs, r.aligned = append(r.backs, nudged), r.aligned && back.X[1] == 0 && back.Y[0] == 0
	}
}

// sizeAfter returns the size that moves give to a picture.
func sizeAfter(moves []Map, size image.Point) image.Point {
	if len(moves) == 0 {
		return size
	}
	return moves[len(moves)-1].To.Mul(size.X / moves[0].From.X)
}

// needs returns the part of the picture that the result can show, which may be empty.
func (r *resampler) needs() image.Rectangle {
	if r.bent != nil {
		return image.Rectangle{Max: r.bent[0].From.Mul(r.scale)}
	}
	back := r.backs[len(r.backs)-1]
	left, top, right, bottom := back.bounds(0, 0, float64(back.From.X), float64(back.From.Y))
	return image.Rect(int(left), int(top), int(right)+1, int(bottom)+1).Intersect(image.Rectangle{Max: back.To})
}

// resample draws src, which is a part of the planned picture, on the result. It leaves alone
// the pixels that the part does not cover, and those that were outside the window of any move.
func resample[T pixel.Sample](r *resampler, result []T, src *Pixels, part image.Rectangle) {
	if r.bent != nil {
		resampleBent(r, result, src, part)
		return
	}
	back := &r.backs[len(r.backs)-1]
	*back = back.Then(shift(back.To, part))
	if r.aligned {
		resampleAligned(r, result, src)
		return
	}
	values, size, channels := pixel.Samples[T](src), back.From, src.Channels
	for y := range size.Y {
		from, to := 0, size.X
		for i := range r.backs {
			m := &r.backs[i]
			startX, startY := m.Point(0.5, float64(y)+0.5)
			from, to = narrow(from, to, startX, m.X[0], m.To.X)
			from, to = narrow(from, to, startY, m.Y[0], m.To.Y)
		}
		row := result[y*size.X*channels:]
		startX, startY := back.Point(0.5, float64(y)+0.5)
		for x := from; x < to; x++ {
			across, down := startX+float64(back.X[0]*float64(x)), startY+float64(back.Y[0]*float64(x))
			at := min(int(down), src.Height-1)*src.Stride + min(int(across), src.Width-1)*channels
			for c := range channels {
				row[x*channels+c] = values[at+c]
			}
		}
	}
}

// covered returns the part of an aligned result that shows the picture.
func (r *resampler) covered() image.Rectangle {
	area := image.Rectangle{Max: r.backs[0].From}
	for i := range r.backs {
		m := &r.backs[i]
		startX, startY := m.Point(0.5, 0.5)
		area.Min.X, area.Max.X = narrow(area.Min.X, area.Max.X, startX, m.X[0], m.To.X)
		area.Min.Y, area.Max.Y = narrow(area.Min.Y, area.Max.Y, startY, m.Y[1], m.To.Y)
	}
	return area
}

// resampleAligned uses one table of columns for all rows, and copies a row that repeats the one above.
func resampleAligned[T pixel.Sample](r *resampler, result []T, src *Pixels) {
	back, channels, area := &r.backs[len(r.backs)-1], src.Channels, r.covered()
	r.columns = r.columns[:0]
	for x := area.Min.X; x < area.Max.X; x++ {
		across, _ := back.Point(float64(x)+0.5, 0)
		for c := range channels {
			r.columns = append(r.columns, min(int(across), src.Width-1)*channels+c)
		}
	}
	var above []T
	for y, latest := area.Min.Y, -1; y < area.Max.Y; y++ {
		_, down := back.Point(0, float64(y)+0.5)
		row, source := result[(y*back.From.X+area.Min.X)*channels:][:len(r.columns)], min(int(down), src.Height-1)
		if bytes, isBytes := any(row).([]uint8); source == latest {
			copy(row, above)
		} else if isBytes && channels == 1 {
			gatherIDs(bytes, src.Row(source), r.columns)
		} else {
			gather(row, pixel.Row[T](src, source), r.columns)
		}
		above, latest = row, source
	}
}

func gather[T pixel.Sample](dst, src []T, columns []int) {
	for i, column := range columns[:len(dst)] {
		dst[i] = src[column]
	}
}

// gatherIDs is gather for columns that only rise or only fall. Most neighbours
// in a mask are equal, so it sets 16 pixels at once where it can.
func gatherIDs(dst, src []uint8, columns []int) {
	const block, everyByte = 16, 0x0101010101010101
	for ; len(dst) >= block; dst, columns = dst[block:], columns[block:] {
		at, last := min(columns[0], columns[block-1]), max(columns[0], columns[block-1])
		ids := uint64(src[at]) * everyByte
		for at <= last && at+8 <= len(src) && binary.LittleEndian.Uint64(src[at:]) == ids {
			at += 8
		}
		if at <= last {
			gather(dst[:block], src, columns)
			continue
		}
		binary.LittleEndian.PutUint64(dst, ids)
		binary.LittleEndian.PutUint64(dst[8:], ids)
	}
	gather(dst, src, columns)
}

// narrow cuts the numbers from, from+1, … up to to, to those n for which start + n·step lies from 0 up to length.
func narrow(from, to int, start, step float64, length int) (int, int) {
	if step == 0 {
		if start < 0 || start >= float64(length) {
			return from, from
		}
		return from, to
	}
	enters, leaves := -start/step, (float64(length)-start)/step
	clamp := func(n float64) int { return int(min(max(math.Ceil(n), float64(from)), float64(to))) }
	return clamp(min(enters, leaves)), clamp(max(enters, leaves))
}
