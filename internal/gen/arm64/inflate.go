package main

import . "github.com/tfshard/tfshard/internal/gen/neon" //nolint:revive,staticcheck // Reads as assembly.

func inflateKernels() {
	decode()
	sum()
}

// The bits of a table entry's flags. See huffman.go in internal/codec/inflate.
const isRare, isLiteral = 6, 7

// An inflater holds the registers of the symbol loop. Shifts read only the low 6 bits of
// a count, so a whole entry serves as its own width, and only those bits of count mean anything.
type inflater struct {
	in, bits, count, out, entry     Reg
	inLimit, outStart, outLimit     Reg
	literals, literalMask           Reg
	distances, distanceMask, allSet Reg
	patterns, steps                 Reg // For each distance under 16.
}

func decode() {
	Kernel("decodeAsm", "(data []byte, next int, bits uint64, count uint, buffer []byte, n int, "+
		"literals *uint32, literalMask uint64, distances *uint32, distanceMask uint64) "+
		"(newNext int, newBits uint64, newCount uint, newN int)", func() {
		d := inflater{
			in: X.Of("ADD", Arg("next"), Base("data")), inLimit: X.Of("SUB", 8, X.Of("ADD", Len("data"), Base("data"))),
			out: X.Of("ADD", Arg("n"), Base("buffer")), outStart: Base("buffer"), outLimit: X.Of("ADD", Len("buffer"), Base("buffer")),
			bits: Arg("bits"), count: Arg("count"), entry: X.New(), allSet: X.Of("MOVD", -1),
			literals: Arg("literals"), literalMask: Arg("literalMask"), distances: Arg("distances"), distanceMask: Arg("distanceMask"),
			patterns: Table(B16, 16*16, func(i int) int { return i % 16 % max(i/16, 1) }),
			steps:    Table(B16, 16, func(i int) int { return 16 - 16%max(i, 1) }),
		}
		d.refill()
		d.lookUp()

		// At the top, at least 56 bits are counted and entry is that of the next code.
		Label("symbol")
		Do("CMP", d.outLimit, d.out)
		Do("BHS", "done")
		Do("TBZ", isLiteral, d.entry, "match")
		for range 2 {
			d.literal()
			Do("TBZ", isLiteral, d.entry, "next")
		}
		d.literal()
		Label("next")
		d.next()

		Label("match")
		d.match()

		Label("done")
		Return("newNext", X.Of("SUB", Base("data"), d.in))
		Return("newBits", d.bits)
		Return("newCount", X.Of("AND", 63, d.count))
		Return("newN", X.Of("SUB", d.outStart, d.out))
	})
}

// refill counts at least 56 bits, or leaves the loop near the input's end.
func (d inflater) refill() {
	Do("CMP", d.inLimit, d.in)
	Do("BGT", "done")
	Do("ORR", X.Of("LSL", d.count, X.Of("MOVD", At(d.in, 0))), d.bits)
	Do("ADD", X.Of("UBFX", 3, X.Of("MVN", d.count), 3), d.in)
	Do("ORR", 56, d.count)
}

func (d inflater) next() {
	d.refill()
	Do("B", "symbol")
}

func (d inflater) lookUp() {
	Do("MOVWU", Indexed(d.literals, Left(X.Of("AND", d.literalMask, d.bits), 2)), d.entry)
}

// literal writes the one or two literals of entry, and looks up the next.
func (d inflater) literal() {
	Do("LSR", d.entry, d.bits)
	Do("SUB", d.entry, d.count)
	Do("MOVH", X.Of("LSR", 16, d.entry), At(d.out, 0))
	Do("ADD", X.Of("UBFX", 8, d.entry, 2), d.out)
	d.lookUp()
}

// number returns the length or distance of the entry for the code at the bottom of bits.
func (d inflater) number(entry, bits Reg) Reg {
	taken := X.Of("BIC", X.Of("LSL", entry, d.allSet), bits)
	return X.Of("ADD", Right(entry, 16), X.Of("LSR", X.Of("LSR", 8, entry), taken))
}

// match consumes nothing until the whole match is known to be valid.
func (d inflater) match() {
	Do("TBNZ", isRare, d.entry, "done")
	rest := X.Of("LSR", d.entry, d.bits)
	second := X.Of("MOVWU", Indexed(d.distances, Left(X.Of("AND", d.distanceMask, rest), 2)))
	Do("TBNZ", isRare, second, "done")
	distance := d.number(second, rest)
	from := X.Of("SUB", distance, d.out)
	Do("CMP", d.outStart, from)
	Do("BLT", "done")

	length := d.number(d.entry, d.bits)
	Do("SUB", X.Of("ADD", second, d.entry), d.count)
	Do("LSR", second, rest, d.bits)
	d.lookUp()
	to := X.Of("MOVD", d.out)
	Do("ADD", length, d.out)
	// fill moves to on by two vectors at a time, until it reaches out.
	fill := func(store func()) {
		top := Loop()
		store()
		store()
		Do("CMP", d.out, to)
		Do("BLO", top)
		d.next()
	}
	Do("CMP", 16, distance)
	Do("BLO", "pattern")
	fill(func() { Write(to, B16.Read(1, from)...) })

	// The bytes repeat within a vector, which is stored at whole periods.
	Label("pattern")
	pattern := B16.Of("VTBL", B16.Load(At(X.Of("ADD", Left(distance, 4), d.patterns), 0)), List{B16.Load(At(from, 0))})
	step := X.Of("MOVBU", Indexed(d.steps, distance))
	fill(func() { Do("VST1.P", List{pattern}, Indexed(to, step)) })
}

func sum() {
	Kernel("sumAsm", "(data []byte) (plain, weighted uint32)", func() {
		data, weights := Base("data"), B16.Read(4, Table(B16, 64, func(i int) int { return 64 - i }))
		// earlier adds up plain as it was before each step, which weighs 64 more each time.
		plain, earlier, weighted := S4.Zero(), S4.Zero(), S4.Zero()
		Repeat(Len("data"), 64, func() {
			Do("VADD", plain, earlier, earlier)
			sums, products := H8.New(), H8.List(2)
			add, multiply := "VUADDLP", "VUMULL"
			for i, v := range B16.Read(4, data) {
				Do(add, v, sums)
				for h, p := range products {
					Do(multiply, weights[i].Half(h), v.Half(h), p)
				}
				add, multiply = "VUADALP", "VUMLAL"
			}
			Do("VUADALP", sums, plain)
			Do("VUADALP", products[0], weighted)
			Do("VUADALP", products[1], weighted)
		})
		totals := S4.Of("VADDP", S4.Of("VADD", S4.Of("VSHL", 6, earlier), weighted), plain)
		Do("VADDP", totals, totals, totals)
		Return("plain", X.Of("VMOV", totals.Lane(0)))
		Return("weighted", X.Of("VMOV", totals.Lane(1)))
	})
}
