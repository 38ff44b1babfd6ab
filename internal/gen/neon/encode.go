package neon

import (
	"fmt"
	"log"
	"math/bits"
	"slices"
	"strings"
)

// An encoding is an instruction with its registers, size and Q bit at zero, as in Arm's reference manual.
type encoding struct {
	base, byLane uint32
	kind         kind
}

type kind int

const (
	integer kind = iota
	float
	shiftLeft
	shiftRight
)

// missing holds the instructions that Go's assembler lacks.
var missing = map[string]encoding{
	"VABS":      {base: 0x0E20B800},
	"VADDHN":    {base: 0x0E204000},
	"VADDV":     {base: 0x0E31B800},
	"VCMHS":     {base: 0x2E203C00},
	"VMLA":      {base: 0x0E209400},
	"VMUL":      {base: 0x0E209C00},
	"VSMLAL":    {base: 0x0E208000, byLane: 0x0F002000},
	"VSMULL":    {base: 0x0E20C000, byLane: 0x0F00A000},
	"VSQRDMULH": {base: 0x2E20B400, byLane: 0x0F00D000},
	"VSQXTUN":   {base: 0x2E212800},
	"VSUBHN":    {base: 0x0E206000},
	"VUADALP":   {base: 0x2E206800},
	"VUADDL":    {base: 0x2E200000},
	"VUADDLP":   {base: 0x2E202800},
	"VUHADD":    {base: 0x2E200400},
	"VUMLAL":    {base: 0x2E208000, byLane: 0x2F002000},
	"VUMULL":    {base: 0x2E20C000, byLane: 0x2F00A000},
	"VUQSUB":    {base: 0x2E202C00},
	"VUQXTN":    {base: 0x2E214800},
	"VUSUBL":    {base: 0x2E202000},
	"VFADD":     {base: 0x0E20D400, kind: float},
	"VFCVTL":    {base: 0x0E617800, kind: float},
	"VFCVTN":    {base: 0x0E616800, kind: float},
	"VFCVTZS":   {base: 0x0EA1B800, kind: float},
	"VFDIV":     {base: 0x2E20FC00, kind: float},
	"VFMAXNM":   {base: 0x0E20C400, kind: float},
	"VFMINNM":   {base: 0x0EA0C400, kind: float},
	"VFMUL":     {base: 0x2E20DC00, kind: float},
	"VSCVTF":    {base: 0x0E21D800, kind: float},
	"VFSUB":     {base: 0x0EA0D400, kind: float},
	"VUCVTF":    {base: 0x2E21D800, kind: float},
	"VSSHLL":    {base: 0x0F00A400, kind: shiftLeft},
	"VRSHRN":    {base: 0x0F008C00, kind: shiftRight},
	"VSHRN":     {base: 0x0F008400, kind: shiftRight},
	"VSQRSHRUN": {base: 0x2F008C00, kind: shiftRight},
	"VSQSHRN":   {base: 0x0F009400, kind: shiftRight},
	"VSQSHRUN":  {base: 0x2F008400, kind: shiftRight},
	"VSSRA":     {base: 0x0F001400, kind: shiftRight},
	"VURSHR":    {base: 0x2F002400, kind: shiftRight},
	"VURSRA":    {base: 0x2F003400, kind: shiftRight},
}

// loadIndexed is FMOVQ from the sum of two registers, which the assembler lacks too.
const loadIndexed = 0x3CE06800

func (in instruction) String() string {
	const word = "\tWORD   $0x%08x // %s"
	if strings.HasSuffix(in.name, ":") {
		return "\n" + in.name
	}
	vectors := slices.DeleteFunc(registersIn(in.operands), func(r Reg) bool { return r.element == 0 || r.isLane })
	name, narrowest := in.name, Reg{}
	if len(vectors) > 0 {
		narrowest = slices.MinFunc(vectors, func(a, b Reg) int { return a.element - b.element })
		resizes := slices.ContainsFunc(vectors, func(r Reg) bool { return r.element != narrowest.element })
		if pairwise := strings.HasSuffix(name, "LP"); resizes && !pairwise && narrowest.size == 16 {
			name += "2"
		}
	}
	text := strings.TrimSpace(fmt.Sprintf("%-6s %s", name, join(in.operands)))
	if e, ok := missing[in.name]; ok {
		return fmt.Sprintf(word, e.word(in.operands, narrowest.Shape), text)
	}
	if r := registersIn(in.operands); in.name == "FMOVQ" && len(r) == 3 && !r[2].general {
		return fmt.Sprintf(word, loadIndexed|r[1].number()<<16|r[0].number()<<5|r[2].number(), text)
	}
	return "\t" + text
}

// word encodes operands in Go's order: Vm or a shift if there is one, Vn, and Vd.
// Those with the narrowest elements give the instruction its shape.
func (e encoding) word(operands []any, shape Shape) int {
	n, d := operands[len(operands)-2].(Reg), operands[len(operands)-1].(Reg)
	fields, size := shape.size/16<<30|n.number()<<5|d.number(), bits.TrailingZeros(uint(shape.element))<<22
	switch e.kind {
	case shiftLeft:
		return int(e.base) | fields | (8*shape.element+operands[0].(int))<<16
	case shiftRight:
		return int(e.base) | fields | (16*shape.element-operands[0].(int))<<16
	case float:
		size = shape.element / 8 << 22
	}
	if len(operands) == 2 {
		return int(e.base) | fields | size
	}
	m := operands[0].(Reg)
	if !m.isLane {
		return int(e.base) | fields | size | m.number()<<16
	}
	if e.byLane == 0 || m.element != 2 || m.number() > 15 {
		log.Fatalf("no encoding for the lane %v", m)
	}
	return int(e.byLane) | fields | size | m.number()<<16 | m.lane&3<<20 | m.lane>>2<<11
}
