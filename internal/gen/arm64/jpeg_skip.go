package main

import (
	"fmt"

	. "github.com/tfshard/tfshard/internal/gen/neon" //nolint:revive,staticcheck // Reads as assembly.
)

// The Huffman kernels run four lanes that do not depend on each other, a step of each in
// turn, so that the processor overlaps them. They take the offsets of fields from go_asm.h.
const (
	lanes        = 4
	stepsPerPeek = 3
)

// element is the address of a field in element i of an array of structures.
func element(array Reg, structure string, i int, field string) Compound {
	return At(array, fmt.Sprintf("(%d*%s__size+%[2]s_%s)", i, structure, field))
}

// peek loads bits from a position in data on.
func peek(data, at, bits Reg) {
	Do("REV", X.Of("MOVD", Indexed(data, X.Of("LSR", 3, at))), bits)
	Do("LSL", X.Of("AND", 7, at), bits)
}

func trailingZeros(r Reg) Reg { return X.Of("CLZ", X.Of("RBIT", r)) }

// A skipLane holds the fields of a lane while it runs. Its state and its mark are
// addresses here, and its limit waits in a vector register.
type skipLane struct{ at, state, mark, limit, bits Reg }

func skipLanes() {
	Kernel("skipLanesAsm", "(s *skipper, lanes *[laneCount]lane, data *byte, marks *uint32) (ret int)", func() {
		states, skips := X.Of("ADD", "$skipper_states", Arg("s")), X.Of("ADD", "$skipper_skips", Arg("s"))
		shift, data := X.Of("MOVD", At(Arg("s"), "skipper_shift")), Arg("data")
		var group [lanes]skipLane
		for i := range group {
			field := func(move, name string) Reg { return X.Of(move, element(Arg("lanes"), "lane", i, name)) }
			group[i] = skipLane{
				at: field("MOVWU", "at"), state: X.Of("ADD", Left(field("MOVWU", "state"), 3), states),
				mark: X.Of("ADD", Left(field("MOVD", "mark"), 2), Arg("marks")), limit: D.Of("FMOVD", field("MOVWU", "limit")), bits: X.New(),
			}
		}

		top := Loop()
		for _, l := range group {
			peek(data, l.at, l.bits)
		}
		for step := range stepsPerPeek {
			for i, l := range group {
				taken := l.step(states, skips, shift)
				if step < stepsPerPeek-1 {
					Do("LSL", taken, l.bits)
					continue
				}
				// A word that is not in the table stalls every later step, so one test finds it.
				Do("CBZ", taken, fmt.Sprint("stop", i))
				Do("CMP", X.Of("FMOVD", l.limit), l.at)
				Do("BHS", fmt.Sprint("stop", i))
			}
		}
		Do("B", top)

		for i := range group {
			Label(fmt.Sprint("stop", i))
			Return("ret", X.Of("MOVD", i))
			Do("B", "save")
		}
		Label("save")
		saved := Arg("lanes")
		for i, l := range group {
			Do("MOVW", l.at, element(saved, "lane", i, "at"))
			Do("MOVW", X.Of("LSR", 3, X.Of("SUB", states, l.state)), element(saved, "lane", i, "state"))
			Do("MOVD", X.Of("LSR", 2, X.Of("SUB", Arg("marks"), l.mark)), element(saved, "lane", i, "mark"))
		}
	})
}

// step makes one skip, and returns how many bits that takes.
func (l skipLane) step(states, skips, shift Reg) Reg {
	skip := X.Of("LSR", shift, l.bits)
	Do("ADD", X.Of("MOVWU", At(l.state, "state_table")), skip)
	Do("ADD", Left(skip, 1), skips, skip)
	Do("MOVWU", At(l.state, "state_same"), l.state)
	Do("ADD", X.Of("MOVBU", At(skip, "skip_advance")), l.state)
	Do("ADD", Left(l.state, 3), states, l.state)
	taken := X.Of("MOVBU", At(skip, "skip_bits"))
	Do("ADD", taken, l.at)

	// The position is always stored, but is kept only if a block starts there.
	Do("MOVW", l.at, At(l.mark, 0))
	Do("ADD", X.Of("MOVD", At(l.state, "(skipper_marking-skipper_states)")), l.mark)
	return taken
}
