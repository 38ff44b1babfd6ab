package testenv

import (
	"testing"

	"github.com/tfshard/tfshard/internal/kernel/cpu"
)

// EachKernel runs test with each set of vector kernels that the processor has, and then
// with their plain Go forms. The caller must not be a parallel test.
func EachKernel(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	if cpu.Vector && cpu.Wide {
		t.Run("wide", test)
		defer func() { cpu.Wide = true }()
		cpu.Wide = false
	}
	if cpu.Vector {
		t.Run("vector", test)
		defer func() { cpu.Vector = true }()
		cpu.Vector = false
	}
	t.Run("plain", test)
}
