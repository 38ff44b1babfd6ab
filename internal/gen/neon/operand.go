package neon

import (
	"fmt"
	"strings"
)

// A Shape says how an instruction sees a register.
type Shape struct {
	element, size int // In bytes. A vector register that is seen as one value has no element.
	general       bool
}

// X is a general register. D and S are the low 8 and 4 bytes of a vector
// register, for moves. The others are vectors, named as in Go's assembler.
var (
	X   = Shape{general: true}
	D   = Shape{size: 8}
	S   = Shape{size: 4}
	B8  = Shape{element: 1, size: 8}
	B16 = Shape{element: 1, size: 16}
	H4  = Shape{element: 2, size: 8}
	H8  = Shape{element: 2, size: 16}
	S2  = Shape{element: 4, size: 8}
	S4  = Shape{element: 4, size: 16}
	D2  = Shape{element: 8, size: 16}
)

// A Reg is a virtual register, or one lane of it.
type Reg struct {
	Shape
	group  *group
	index  int // In the group.
	lane   int
	isLane bool
}

// A List is a run of registers with consecutive numbers.
type List []Reg

// New returns a register that holds nothing yet.
func (s Shape) New() Reg { return s.List(1)[0] }

// List returns n new registers with consecutive numbers.
func (s Shape) List(n int) (list List) {
	g := &group{general: s.general, count: n}
	for i := range n {
		list = append(list, Reg{Shape: s, group: g, index: i})
	}
	return list
}

// Of emits an instruction, and returns the new register that is its last operand.
func (s Shape) Of(name string, operands ...any) Reg {
	r := s.New()
	Do(name, append(operands, r)...)
	return r
}

// As returns the same register in another shape.
func (r Reg) As(s Shape) Reg {
	r.Shape = s
	return r
}

// Half returns the lower (0) or upper (1) half of a vector, for an instruction
// that widens from it or narrows into it. [Do] adds the 2 to its name.
func (r Reg) Half(h int) Reg {
	r.size = 8 << h
	return r
}

// Lane returns one element of a vector.
func (r Reg) Lane(i int) Reg {
	r.lane, r.isLane, r.group.hasLanes = i, true, true
	return r
}

func (r Reg) number() int { return r.group.number + r.index }

func (r Reg) String() string {
	letter := " BH S   D"[r.element]
	switch {
	case r.general:
		return fmt.Sprint("R", r.number())
	case r.element == 0:
		return fmt.Sprint("F", r.number())
	case r.isLane:
		return fmt.Sprintf("V%d.%c[%d]", r.number(), letter, r.lane)
	}
	return fmt.Sprintf("V%d.%c%d", r.number(), letter, r.size/r.element)
}

func (l List) String() string { return "[" + join([]Reg(l)) + "]" }

// A Compound is an operand that is built from registers, such as an address.
type Compound struct {
	format string
	parts  []any
}

func (c Compound) String() string { return fmt.Sprintf(c.format, c.parts...) }

// At is the address base + offset. The offset is a number, or a name from go_asm.h.
func At(base Reg, offset any) Compound { return Compound{"%v(%v)", []any{offset, base}} }

// Indexed is the address base + index. In a .P instruction it is base, to which index is then added.
func Indexed(base Reg, index any) Compound { return Compound{"(%v)(%v)", []any{base, index}} }

// Left is a register shifted left.
func Left(r Reg, bits int) Compound { return Compound{"%v<<%d", []any{r, bits}} }

// Right is a register shifted right, with zeros coming in.
func Right(r Reg, bits int) Compound { return Compound{"%v>>%d", []any{r, bits}} }

// Sign is a register's top bit, repeated 64 times.
func Sign(r Reg) Compound { return Compound{"%v->63", []any{r}} }

func registersIn(operands []any) (found []Reg) {
	for _, operand := range operands {
		switch o := operand.(type) {
		case Reg:
			found = append(found, o)
		case List:
			found = append(found, o...)
		case Compound:
			found = append(found, registersIn(o.parts)...)
		}
	}
	return found
}

func join[T any](operands []T) string {
	texts := make([]string, len(operands))
	for i, operand := range operands {
		if texts[i] = fmt.Sprint(operand); isImmediate(operand) {
			texts[i] = "$" + texts[i]
		}
	}
	return strings.Join(texts, ", ")
}

func isImmediate(operand any) bool {
	_, ok := operand.(int)
	return ok
}
