package main

import (
	"fmt"

	. "github.com/tfshard/tfshard/internal/gen/neon" //nolint:revive,staticcheck // Reads as assembly.
)

// A lane counts coefficients so as to reach finished at the last one wanted.
const finished = 1 << 15

// A blockLane decodes one block.
type blockLane struct {
	number int
	// progress counts bits from data in its low 16 bits, and coefficients in its high 16.
	data, progress, bits Reg
	out, places          Reg // Shared by the lanes.
}

func readFirst() {
	Kernel("readFirstAsm", "(out *spacedBlock, heads []head, t *valueTable, data *byte, last int)", func() {
		out, heads, toIndex := Arg("out"), Base("heads"), X.Of("MOVD", At(Arg("t"), "valueTable_shift"))
		entries := X.Of("ADD", "$valueTable_entries", Arg("t"))
		places := X.Of("ADD", fmt.Sprintf("$(valueTable_places+64-%d)", finished), Arg("t"))
		var group [lanes]blockLane
		Repeat(Len("heads"), lanes, func() {
			start := X.Of("SUB", Arg("last"), X.Of("MOVD", finished))
			for i := range group {
				at := X.Of("MOVWU", element(heads, "head", i, "at"))
				Do("MOVH", X.Of("MOVHU", element(heads, "head", i, "dc")), element(out, "spacedBlock", i, "block"))
				group[i] = blockLane{i, X.Of("ADD", Right(at, 3), Arg("data")), X.Of("ORR", Left(start, 48), X.Of("AND", 7, at)), X.New(), out, places}
			}
			finishGroup(group, entries, toIndex)
			Do("ADD", fmt.Sprint("$spacedBlock__size*", lanes), out)
			Do("ADD", fmt.Sprint("$head__size*", lanes), heads)
		})
		Do("B", "done")
		for step := range stepsPerPeek {
			for _, l := range group {
				l.longStep(step)
			}
		}
		Label("done")
	})
}

// finishGroup steps the lanes until all have passed their last coefficient.
func finishGroup(group [lanes]blockLane, entries, toIndex Reg) {
	top := Loop()
	for _, l := range group {
		l.peek()
	}
	for step := range stepsPerPeek {
		for _, l := range group {
			entry := X.Of("MOVD", Indexed(entries, Left(X.Of("LSR", toIndex, l.bits), 3)))
			Do("ADDS", entry, l.progress)
			Do("BCS", l.label("long", step))
			if l.store(entry); step < stepsPerPeek-1 {
				Do("LSL", entry, l.bits)
			}
			Label(l.label("next", step))
		}
	}
	all := group[0].progress
	for _, l := range group[1:] {
		all = X.Of("AND", l.progress, all)
	}
	Do("TBZ", 63, all, top)
}

func (l blockLane) label(name string, step int) string { return fmt.Sprint(name, step, "_", l.number) }

func (l blockLane) peek() { peek(l.data, X.Of("AND", 0xFFFF, l.progress), l.bits) }

// store writes the coefficient that starts the bits, once its entry has been added to the progress.
func (l blockLane) store(entry Reg) {
	value := X.Of("ADD", Right(entry, 16), X.Of("LSR", X.Of("LSR", 32, entry), l.bits))
	place := X.Of("MOVBU", Indexed(l.places, X.Of("LSR", 48, l.progress)))
	Do("MOVH", value, element(X.Of("ADD", Left(place, 1), l.out), "spacedBlock", l.number, "block"))
}

// longStep stands in for a step whose word is too long for the entries.
// It finds the word's length by comparing with all sixteen limits at once.
func (l blockLane) longStep(step int) {
	Label(l.label("long", step))
	Do("ADD", 1, l.progress) // The entry tooLong has taken one off.
	l.peek()
	code := X.Of("MOVD", At(Arg("t"), "valueTable_code"))
	word, limits := H8.Splat(X.Of("LSR", 48, l.bits)), H8.Read(2, X.Of("ADD", "$code_limits", code))
	passed := H8.Of("VADD", H8.Of("VCMHS", limits[0], word), H8.Of("VCMHS", limits[1], word))
	for range 3 {
		Do("VADDP", passed, passed, passed)
	}
	shorter := X.Of("AND", 15, X.Of("NEG", X.Of("VMOV", passed.Lane(0)))) // One less than the length.
	offset := X.Of("MOVBU", At(X.Of("ADD", shorter, code), "code_offsets"))

	// Take the word with the first bit of its value.
	index := X.Of("ADD", Left(offset, 1), X.Of("LSR", X.Of("SUB", shorter, X.Of("MOVD", 62)), l.bits))
	entry := X.Of("MOVD", At(X.Of("ADD", Left(X.Of("AND", 511, index), 3), Arg("t")), "valueTable_words"))
	Do("ADD", entry, l.progress)
	l.store(entry)
	l.peek()
	Do("B", l.label("next", step))
}
