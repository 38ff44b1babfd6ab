package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/reg"     //nolint:revive // Reads as assembly.

	"github.com/tfshard/tfshard/internal/gen/vector"
)

const weightBits = 14

// sums are four registers of 32-bit totals.
type sums [4]VecVirtual

func startSums(value VecVirtual) (s sums) {
	for i := range s {
		s[i] = vector.New()
		vector.Move(value, s[i])
	}
	return s
}

// add adds to total i the products of pairs of 16-bit samples and weights.
func (s sums) add(i int, samples, weights VecVirtual) {
	vector.AddProducts(s[i], weights, samples)
}

// unzipLanes orders the result of [sums.bytes] so that each total's eight bytes are together.
var unzipLanes = table("unzipLanes", 0, 4, 1, 5, 2, 6, 3, 7)

// bytes drops the totals' fractions and packs them, lane by lane, with saturation.
func (s sums) bytes(fractionBits uint8) VecVirtual {
	for _, sum := range s {
		if fractionBits > 0 {
			VPSRAD(U8(fractionBits), sum, sum)
		}
	}
	return apply(VPACKUSWB, apply(VPACKSSDW, s[3], s[2]), apply(VPACKSSDW, s[1], s[0]))
}

// fourRows loads the addresses of the rows, and of the one after them. Rows are too short for the
// processor to foresee the next four, which a batched decode has pushed out of the cache.
func fourRows() (rows [4]Register, ahead Register) {
	starts := word("rows")
	for i := range rows {
		rows[i] = GP64()
		MOVQ(at(starts, 8*i), rows[i])
	}
	ahead = copyOf(rows[3])
	SUBQ(rows[2], ahead)
	ADDQ(rows[3], ahead)
	return rows, ahead
}

// blendAcross follows a laneTable along four rows, which share its loads.
// With fineBits, each pair of weights is followed by its further bits.
func blendAcross(name string, fineBits uint8) {
	vector.Function(name, "func(dst *uint8, stride int, rows *[4]*uint8, offsets *int32, entries *uint32, "+
		"compact *[16]uint8, groups, pairs, pairStep, groupStep int)")
	rows, ahead := fourRows()
	half, order, compact := splat(1<<(weightBits+fineBits-1)), apply(VPMOVZXBD, unzipLanes), YMM()
	VBROADCASTI128(at(word("compact"), 0), compact)
	dst, offsets, entries := word("dst"), word("offsets"), word("entries")

	repeat("group", word("groups"), func() {
		low, high := GP64(), GP64()
		MOVLQSX(at(offsets, 0), low)
		MOVLQSX(at(offsets, 4), high)
		ADDQ(U8(8), offsets)
		PREFETCHT0(at(ahead, 0))
		ADDQ(U8(64), ahead)
		shuffle, totals := loaded(at(entries, 0)), startSums(half)
		repeat("pair", word("pairs"), func() {
			ADDQ(U8(32), entries)
			weights := loaded(at(entries, 0))
			for i, row := range rows {
				samples := apply(VPSHUFB, shuffle, vector.Halves(indexed(row, low, 0), indexed(row, high, 0)))
				products := apply(VPMADDWD, weights, samples)
				if fineBits > 0 {
					VPSLLD(U8(fineBits), products, products)
					VPADDD(apply(VPMADDWD, at(entries, 32), samples), products, products)
				}
				VPADDD(products, totals[i], totals[i])
			}
			if fineBits > 0 {
				ADDQ(U8(32), entries)
			}
			pairStep := word("pairStep")
			ADDQ(pairStep, low)
			ADDQ(pairStep, high)
		})
		ADDQ(U8(32), entries)

		out, stride := apply(VPSHUFB, compact, apply(VPERMD, totals.bytes(weightBits+fineBits), order)), word("stride")
		third := GP64()
		LEAQ(Mem{Base: dst, Index: stride, Scale: 2}, third)
		VMOVQ(out.AsX(), at(dst, 0))
		VMOVHPS(out.AsX(), indexed(dst, stride, 0))
		VEXTRACTI128(U8(1), out, out.AsX())
		VMOVQ(out.AsX(), at(third, 0))
		VMOVHPS(out.AsX(), indexed(third, stride, 0))
		ADDQ(word("groupStep"), dst)
	})
	finish()
}

var (
	lowBytes = vector.Table[uint8]("lowByteOfOffset", 64, func(i int) int { return i / 16 * 4 })
	byRow    = vector.Table[uint8]("unzipFourLanes", 16, func(i int) int { return i%4*4 + i/4 })
)

// blendAcrossWide is blendAcross for groups of four full lanes, which load within the same 64 bytes.
func blendAcrossWide(name string, fineBits uint8) {
	vector.Function(name, "func(dst *uint8, stride int, rows *[4]*uint8, offsets *int32, entries *uint32, steps, pairs, pairStep int)")
	rows, ahead := fourRows()
	half, spread, order, evenBytes := splat(1<<(weightBits-1)), loaded(lowBytes), apply(VPMOVZXBD, byRow), K()
	VPTESTMB(splat(0x00FF00FF), splat(0x00FF00FF), evenBytes)
	dst, offsets, entries := word("dst"), word("offsets"), word("entries")
	pickStep := apply(VPBROADCASTB, word("pairStep").(GPVirtual).As32())
	nextEntries := func() VecVirtual {
		defer ADDQ(U8(64), entries)
		return loaded(at(entries, 0))
	}

	repeat("step", word("steps"), func() {
		from := GP64()
		MOVLQSX(at(offsets, 0), from)
		distances := apply(VPSUBB, apply(VPBROADCASTB, at(offsets, 0)), apply(VPSHUFB, spread, vector.InEachLane(at(offsets, 0))))
		ADDQ(U8(16), offsets)
		PREFETCHT0(at(ahead, 0))
		PREFETCHT0(at(ahead, 64))
		SUBQ(I8(-128), ahead)
		picks, totals := apply(VPADDB, distances, nextEntries()), startSums(half)
		var fine sums
		if fineBits > 0 {
			fine = startSums(vector.Zero())
		}
		// A load is not aligned, and so is slow. Each serves two pairs of taps.
		pairs, laterPicks := word("pairs"), apply(VPADDB, pickStep, picks)
		var sources [4]VecVirtual
		addPair := func(picks VecVirtual) {
			weights, further := nextEntries(), VecVirtual(nil)
			if fineBits > 0 {
				further = nextEntries()
			}
			for i, source := range sources {
				samples := ZMM()
				VPERMB_Z(source, picks, evenBytes, samples)
				if totals.add(i, samples, weights); fineBits > 0 {
					fine.add(i, samples, further)
				}
			}
		}
		repeat("pairs", pairs, func() {
			for i, row := range rows {
				sources[i] = loaded(indexed(row, from, 0))
			}
			addPair(picks)
			DECQ(pairs)
			JZ(LabelRef("summed"))
			addPair(laterPicks)
			LEAQ(Mem{Base: from, Index: word("pairStep"), Scale: 2}, from)
		})
		Label("summed")
		for i := 0; i < len(fine) && fineBits > 0; i++ {
			VPADDD(apply(VPSRAD, U8(fineBits), fine[i]), totals[i], totals[i])
		}

		out, row := apply(VPERMD, totals.bytes(weightBits), order), copyOf(dst)
		for i := range rows {
			VEXTRACTI32X4(U8(i), out, at(row, 0))
			ADDQ(word("stride"), row)
		}
		ADDQ(U8(16), dst)
	})
	finish()
}

// blendDown takes rows two at a time, and works in whole registers past n.
func blendDown() {
	vector.Function(vector.Name("blendDown"), "func(dst, rows *uint8, n, stride int, weights *int16, pairs int)")
	dst, rows, stride := word("dst"), word("rows"), word("stride")
	half, zeros := splat(1<<(weightBits-1)), vector.Zero()
	sweep("column", word("n"), vector.Size, func(i Register) {
		row, weights, totals := GP64(), word("weights"), startSums(half)
		LEAQ(indexed(rows, i, 0), row)
		repeat("pair", word("pairs"), func() {
			upper, lower, pair := loaded(at(row, 0)), loaded(indexed(row, stride, 0)), apply(VPBROADCASTD, at(weights, 0))
			for k, both := range []VecVirtual{apply(VPUNPCKLBW, lower, upper), apply(VPUNPCKHBW, lower, upper)} {
				totals.add(2*k, apply(VPUNPCKLBW, zeros, both), pair)
				totals.add(2*k+1, apply(VPUNPCKHBW, zeros, both), pair)
			}
			LEAQ(Mem{Base: row, Index: stride, Scale: 2}, row)
			ADDQ(U8(4), weights)
		})
		vector.Move(totals.bytes(weightBits), indexed(dst, i, 0))
	})
	finish()
}
