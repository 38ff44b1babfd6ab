package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/tfshard/tfshard/internal/gen/vector"
)

// The fields of a warpRow.
const (
	fieldX = 4 * iota
	fieldY
	fieldMaxX
	fieldMaxY
	fieldStride
	fieldChannels
)

// warpBlock is the number of samples whose places are worked out before any is loaded.
const warpBlock = 32

// A warper emits one row of a warp. Its frame holds a block's indexes, and its weights across and down.
type warper struct {
	blend                 bool
	src, row              Register
	indexes, across, down Mem
}

func warp(name string, blend bool) {
	vector.Function(name, "func(dst, src *uint8, n int, dx, dy *float32, channels *int32, row *float32)")
	w := warper{blend: blend, src: vector.Word("src"), row: vector.Word("row")}
	w.indexes, w.across, w.down = AllocLocal(4*warpBlock), AllocLocal(4*warpBlock), AllocLocal(4*warpBlock)
	dst, dx, dy, channels := vector.Word("dst"), vector.Word("dx"), vector.Word("dy"), vector.Word("channels")
	below := GP64()
	MOVLQSX(at(w.row, fieldStride), below)
	ADDQ(w.src, below)
	// These pick, from four bytes, the sample and the same channel of the next pixel.
	left := vector.Loaded(firstBytes)
	right := vector.Apply(VPADDB, vector.Apply(VPBROADCASTB, at(w.row, fieldChannels)), left)
	cover(vector.Word("n"), warpBlock, func(i Register) {
		for k := 0; k < 4*warpBlock; k += 32 {
			sample := func(base Register) Mem { return Mem{Base: base, Index: i, Scale: 4, Disp: k} }
			w.place(k, sample(dx), sample(dy), sample(channels))
		}
		var results sums
		for k := range results {
			if blend {
				results[k] = w.interpolate(32*k, below, left, right)
			} else {
				results[k] = vector.Apply(VPSHUFB, left, w.gather(32*k, w.src)[0])
			}
		}
		VMOVDQU(vector.Apply(VPERMD, results.bytes(0), vector.Apply(VPMOVZXBD, unzipLanes)), indexed(dst, i, 0))
	})
	finish()
}

var (
	firstBytes = vector.Repeat[uint8]("firstBytes", 0, 0x80, 0x80, 0x80, 4, 0x80, 0x80, 0x80, 8, 0x80, 0x80, 0x80, 12, 0x80, 0x80, 0x80)
	twoTo15    = vector.Repeat[int32]("twoTo15", 0x47000000) // As float32.
	twoTo14    = vector.Repeat[int32]("twoTo14", 0x46800000)
	wholeDown  = vector.Repeat[int32]("wholeDown", 1<<14)
	warpHalf   = vector.Repeat[int32]("warpHalf", 1<<20)
)

func (w *warper) field(offset int) VecVirtual { return vector.Apply(VPBROADCASTD, at(w.row, offset)) }

// place stores the indexes and weights of eight samples at an offset in the frame.
func (w *warper) place(offset int, dx, dy, channels Mem) {
	split := func(delta Mem, start, limit int, unit Mem) (whole, fraction VecVirtual) {
		v := vector.Apply(VMAXPS, vector.Zero(), vector.Apply(VADDPS, delta, w.field(start)))
		VMINPS(w.field(limit), v, v)
		if whole = vector.Apply(VCVTTPS2DQ, v); w.blend {
			VSUBPS(vector.Apply(VCVTDQ2PS, whole), v, v)
			fraction = vector.Apply(VCVTTPS2DQ, vector.Apply(VMULPS, unit, v))
		}
		return whole, fraction
	}
	column, across := split(dx, fieldX, fieldMaxX, twoTo15)
	row, down := split(dy, fieldY, fieldMaxY, twoTo14)
	index := vector.Apply(VPADDD, vector.Apply(VPMULLD, w.field(fieldStride), row), vector.Apply(VPMULLD, w.field(fieldChannels), column))
	VMOVDQU(vector.Apply(VPADDD, channels, index), w.indexes.Offset(offset))
	if w.blend {
		VMOVDQU(pairOf(across, across), w.across.Offset(offset))
		VMOVDQU(pairOf(vector.Apply(VPSUBD, down, vector.Loaded(wholeDown)), down), w.down.Offset(offset))
	}
}

// pairOf joins two 16-bit values in each 32 bits.
func pairOf(low, high VecVirtual) VecVirtual {
	return vector.Apply(VPOR, low, vector.Apply(VPSLLD, U8(16), high))
}

// gather loads four bytes at eight indexes from each base. Separate loads beat
// the gather instruction on AMD, and on Intel cores whose microcode slows it.
func (w *warper) gather(offset int, bases ...Register) []VecVirtual {
	gathered := make([]VecVirtual, len(bases))
	for k := range 8 {
		index := GP64()
		MOVL(w.indexes.Offset(offset+4*k), index.As32())
		for b, base := range bases {
			if one := vector.Apply(VPBROADCASTD, indexed(base, index, 0)); k == 0 {
				gathered[b] = one
			} else {
				VPBLENDD(U8(1<<k), one, gathered[b], gathered[b])
			}
		}
	}
	return gathered
}

// interpolate blends eight samples across, with the upper and lower rows side by side, and then down.
func (w *warper) interpolate(offset int, below Register, left, right VecVirtual) VecVirtual {
	rows := w.gather(offset, w.src, below)
	column := func(pick VecVirtual) VecVirtual {
		return vector.Apply(VPSLLW, U8(7), pairOf(vector.Apply(VPSHUFB, pick, rows[0]), vector.Apply(VPSHUFB, pick, rows[1])))
	}
	from, to := column(left), column(right)
	VPADDW(vector.Apply(VPMULHRSW, w.across.Offset(offset), vector.Apply(VPSUBW, from, to)), from, from)
	return vector.Apply(VPSRLD, U8(21), vector.Apply(VPADDD, warpHalf, vector.Apply(VPMADDWD, w.down.Offset(offset), from)))
}
