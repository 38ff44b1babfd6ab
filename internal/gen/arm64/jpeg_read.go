package main

import . "github.com/tfshard/tfshard/internal/gen/neon" //nolint:revive,staticcheck // Reads as assembly.

const (
	blockShift = 7 // A block has 128 bytes.

	// A lane points this far before its state's mode, so that a move's field first counts from there.
	modeOffset = "(64*mode__size+"
)

// A readLane holds the fields of a reader while it runs, as addresses. Its position is the byte at from,
// plus the number of zeros after the last set bit of its bits. Its limit waits in a vector register.
type readLane struct{ from, bits, state, block, limit Reg }

func read() {
	Kernel("readAsm", "(m *machine, readers *[laneCount]reader, data *byte, blocks *block, peeks int)", func() {
		moves := Arg("m")
		states := X.Of("ADD", "$(machine_states-64*mode__size)", moves)
		var group [lanes]readLane
		for i := range group {
			group[i] = loadReader(i, states)
		}
		Repeat(Arg("peeks"), 1, func() {
			for _, l := range group {
				l.peek()
			}
			for range stepsPerPeek {
				for _, l := range group {
					l.step(moves, states)
				}
			}
			for _, l := range group {
				Do("CMP", X.Of("FMOVD", l.limit), l.block)
				Do("BHS", "save")
				Do("CMP", "$const_stuck", X.Of("UBFX", 3, X.Of("SUB", states, l.state), 8))
				Do("BHS", "save")
			}
		})
		Label("save")
		for i, l := range group {
			l.save(i, states)
		}
	})
}

func (l readLane) peek() {
	used := trailingZeros(l.bits)
	Do("ADD", Right(used, 3), l.from)
	Do("REV", X.Of("MOVD", At(l.from, 0)), l.bits)
	Do("ORR", 1, l.bits)
	Do("LSL", X.Of("AND", 7, used), l.bits)
}

// step takes a move's fields from the bytes that machine.go gives them. Shifts read only the low 6 bits of a count.
func (l readLane) step(moves, states Reg) {
	mode := func(state Reg, field string) Compound { return At(state, modeOffset+field+")") }
	move := X.Of("LSR", X.Of("MOVBU", mode(l.state, "mode_shift")), l.bits)
	Do("ADDW", X.Of("MOVWU", mode(l.state, "mode_table")), move)
	Do("MOVD", Indexed(moves, Left(move, 3)), move)
	Do("MOVHU", mode(l.state, "mode_same"), l.state)
	Do("ADD", X.Of("UBFX", 16, move, 8), l.state)
	Do("ADD", Left(l.state, 3), states, l.state)

	values := X.Of("LSR", X.Of("LSR", 8, move), l.bits)
	Do("ADD", Right(move, 32), values)
	Do("LSL", move, l.bits)
	first := X.Of("ADD", Left(X.Of("LSRW", 24, move), 3), l.state)
	Do("MOVH", X.Of("LSR", 16, values), Indexed(l.block, Left(X.Of("MOVBU", At(first, "mode_place")), 1)))
	Do("MOVH", values, Indexed(l.block, Left(X.Of("MOVBU", mode(l.state, "mode_place")), 1)))
	Do("ADD", X.Of("MOVD", mode(l.state, "machine_onward-machine_states")), l.block)
}

func loadReader(i int, states Reg) readLane {
	field := func(move, name string) Reg { return X.Of(move, element(Arg("readers"), "reader", i, name)) }
	block := func(name string) Reg { return X.Of("ADD", Left(field("MOVD", name), blockShift), Arg("blocks")) }
	return readLane{
		limit: D.Of("FMOVD", block("limit")), block: block("block"), state: X.Of("ADD", Left(field("MOVWU", "state"), 3), states),
		from: X.Of("ADD", Right(field("MOVWU", "at"), 3), Arg("data")), bits: X.Of("LSL", X.Of("AND", 7, field("MOVWU", "at")), X.Of("MOVD", 1)),
	}
}

func (l readLane) save(i int, states Reg) {
	field := func(name string) Compound { return element(Arg("readers"), "reader", i, name) }
	Do("MOVW", X.Of("ADD", Left(X.Of("SUB", Arg("data"), l.from), 3), trailingZeros(l.bits)), field("at"))
	Do("MOVW", X.Of("LSR", 3, X.Of("SUB", states, l.state)), field("state"))
	Do("MOVD", X.Of("LSR", blockShift, X.Of("SUB", Arg("blocks"), l.block)), field("block"))
}
