package main

import . "github.com/tfshard/tfshard/internal/gen/neon" //nolint:revive,staticcheck // Reads as assembly.

const (
	weightBits = 14
	fineBits   = 8
)

// toBytes rounds two vectors of weighted sums into a half of out.
func toBytes(low, high, out Reg) {
	words := H8.New()
	Do("VSQRSHRUN", weightBits, low, words.Half(0))
	Do("VSQRSHRUN", weightBits, high, words.Half(1))
	Do("VUQXTN", words, out)
}

// blendAcross follows a laneTable along four rows, which share its loads.
func blendAcross(name string, fine bool) {
	Kernel(name, "(dst *uint8, stride int, rows *[4]*uint8, offsets *int32, entries *uint32, "+
		"compact *[16]uint8, groups, pairs, pairStep, groupStep int)", func() {
		a := across{pairs: Arg("pairs"), pairStep: Arg("pairStep"), entryStep: X.Of("MOVD", 32), fine: fine}
		starts := Arg("rows")
		for i := range a.rows {
			a.rows[i] = X.Of("MOVD", At(starts, 8*i))
		}
		dst, stride, groupStep := Arg("dst"), Arg("stride"), Arg("groupStep")
		offsets, entries, compact := Arg("offsets"), Arg("entries"), B16.Load(At(Arg("compact"), 0))
		Repeat(Arg("groups"), 1, func() {
			second := X.Of("ADD", 16, entries)
			low, high := a.lane(offsets, entries), a.lane(offsets, second)
			row := X.Of("MOVD", dst)
			for i := 0; i < len(a.rows); i += 2 {
				out := B16.New()
				toBytes(low[i], high[i], out.Half(0))
				toBytes(low[i+1], high[i+1], out.Half(1))
				Do("VTBL", compact, List{out}, out)
				Do("VST1.P", out.As(D2).Lane(0), Indexed(row, stride))
				Do("VST1.P", out.As(D2).Lane(1), Indexed(row, stride))
			}
			Do("ADD", groupStep, dst)
		})
	})
}

type across struct {
	rows                       [4]Reg
	pairs, pairStep, entryStep Reg
	fine                       bool // Each pair of weights is followed by its further bits.
}

// lane returns a lane's four weighted sums in each row. It moves offsets on to the next lane, and entries to the next group.
func (a across) lane(offsets, entries Reg) (sums [4]Reg) {
	nextEntry := func(shape Shape) Reg {
		v := shape.New()
		Do("VLD1.P", Indexed(entries, a.entryStep), List{v})
		return v
	}
	at, shuffle := X.Of("MOVW.P", At(offsets, 4)), nextEntry(B16)
	var products, fineProducts [4]List // Of each sample's even and odd taps, side by side.
	for i := range products {
		products[i], fineProducts[i] = List{S4.New(), S4.New()}, List{S4.New(), S4.New()}
	}
	pair := func(multiply string) {
		weights, fineWeights := nextEntry(H8), Reg{}
		if a.fine {
			fineWeights = nextEntry(H8)
		}
		for i, row := range a.rows {
			samples := B16.Of("VTBL", shuffle, List{B16.Load(Indexed(row, at))}).As(H8)
			for h := range 2 {
				Do(multiply, weights.Half(h), samples.Half(h), products[i][h])
				if a.fine {
					Do(multiply, fineWeights.Half(h), samples.Half(h), fineProducts[i][h])
				}
			}
		}
	}
	pair("VSMULL")
	further := X.Of("SUB", 1, a.pairs)
	IfNotZero(further, func() {
		Repeat(further, 1, func() {
			Do("ADD", a.pairStep, at)
			pair("VSMLAL")
		})
	})
	for i := range sums {
		if sums[i] = S4.Of("VADDP", products[i][1], products[i][0]); a.fine {
			Do("VSSRA", fineBits, S4.Of("VADDP", fineProducts[i][1], fineProducts[i][0]), sums[i])
		}
	}
	return sums
}

// blendDown takes rows two at a time, and works in steps of 32 bytes past n.
func blendDown() {
	Kernel("blendDownAsm", "(dst, rows *uint8, n, stride int, weights *int16, pairs int)", func() {
		dst, rows, stride := Arg("dst"), Arg("rows"), Arg("stride")
		Repeat(Arg("n"), 32, func() {
			var sums [8]Reg
			for i := range sums {
				sums[i] = S4.Zero()
			}
			row, weights := X.Of("MOVD", rows), Arg("weights")
			Repeat(Arg("pairs"), 1, func() {
				pair := S.Of("FMOVS.P", At(weights, 4)).As(H8)
				for k := range 2 {
					samples := B16.List(2)
					Do("VLD1.P", Indexed(row, stride), samples)
					for i := range 4 {
						words := H8.Of("VUXTL", samples[i/2].Half(i%2))
						Do("VSMLAL", pair.Lane(k), words.Half(0), sums[2*i])
						Do("VSMLAL", pair.Lane(k), words.Half(1), sums[2*i+1])
					}
				}
			})
			out := B16.List(2)
			for i := range 4 {
				toBytes(sums[2*i], sums[2*i+1], out[i/2].Half(i%2))
			}
			Write(dst, out...)
			Do("ADD", 32, rows)
		})
	})
}
