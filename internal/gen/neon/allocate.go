package neon

import (
	"log"
	"slices"
)

// A group is the virtual registers of a [List], which get their numbers together.
type group struct {
	general  bool
	count    int
	hasLanes bool
	last     int // The last instruction during which it must keep its value.
	number   int
}

// The platform keeps R18, and Go keeps those from R27 on.
const platformRegister, generalRegisters, vectorRegisters = 18, 27, 32

// allocate gives each group registers of its own, from its first use to its last.
func allocate(kernel string, code []instruction) {
	var groups []*group
	first := map[*group]int{}
	for i, in := range code {
		for _, r := range registersIn(in.operands) {
			if _, seen := first[r.group]; !seen {
				first[r.group], groups = i, append(groups, r.group)
			}
			r.group.last = i
		}
		// What enters a loop from above must last until the jump back.
		if top := slices.IndexFunc(code[:i], in.jumpsTo); top >= 0 {
			for _, g := range groups {
				if first[g] < top && g.last > top {
					g.last = i
				}
			}
		}
	}
	freeFrom := map[bool][]int{true: make([]int, generalRegisters), false: make([]int, vectorRegisters)}
	freeFrom[true][platformRegister] = len(code)
	for _, g := range groups {
		if !g.take(freeFrom[g.general], first[g]) {
			log.Fatalf("%s runs out of registers at its instruction %d", kernel, first[g])
		}
	}
}

// take finds registers that are free at an instruction. Only V0 to V15 can give
// a 16-bit lane to a multiplication, so other vectors start from the far end.
func (g *group) take(freeFrom []int, now int) bool {
	for i := range len(freeFrom) - g.count + 1 {
		if g.number = i; !g.general && !g.hasLanes {
			g.number = len(freeFrom) - g.count - i
		}
		if run := freeFrom[g.number:][:g.count]; slices.Max(run) <= now {
			copy(run, slices.Repeat([]int{g.last + 1}, g.count))
			return true
		}
	}
	return false
}
