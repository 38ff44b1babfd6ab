// Command jpeg generates the kernels of internal/codec/jpeg. They are declared, with
// their contracts, in vector.go there.
package main

//go:generate go run . -out ../../codec/jpeg/kernels_amd64.s

import (
	"log"
	"os"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // Reads as assembly.

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/reg"

	"github.com/tfshard/tfshard/internal/gen/vector"
)

var apply = vector.Apply

func main() {
	ConstraintExpr("!noasm")
	loadTypes()
	skipLanes()
	read()
	readFirst()
	unstuff()
	inverse8x8()
	inverse4x4()
	inverse2x2()
	blendRows()
	blendAndDouble()
	interleave()
	convertYCC()
	vector.Widely(inverse8x8)
	vector.Widely(convertYCC)
	vector.Widely(refine)
	vector.Widely(arrange)
	Generate()
}

// loadTypes reads the package, so that the kernels follow its structures. It lies in another module.
func loadTypes() {
	here, err := os.Getwd()
	if err == nil {
		err = os.Chdir("../../codec/jpeg")
	}
	if err == nil {
		Package(".")
		err = os.Chdir(here)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func kernel(name string) {
	Implement(name)
	Attributes(attr.NOSPLIT)
}

// constant returns an operand that repeats 16 bytes of memory. AVX-512 has the registers to keep it in one.
func constant(at Mem) Op {
	if vector.Wide() {
		return vector.InEachLane(at)
	}
	return at
}

// pointee loads a pointer parameter into a register, and returns what it points to.
func pointee(name string, r reg.Register) gotypes.Component {
	return Param(name).Dereference(Load(Param(name), r))
}

// address returns where a field or an element lies.
var address = vector.Address

// array returns where the first element of an array field lies.
func array(c gotypes.Component, field string) Mem { return address(c.Field(field).Index(0)) }
