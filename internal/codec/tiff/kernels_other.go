//go:build !amd64 || noasm

package tiff

// These stand in for the assembly, and are never called: cpu.Has reports false.

func expandCodesAsm(_, _ *uint8, _ *uint32, _, _, _, _, _, _ uint) (_, _ uint) { return 0, 0 }
func accumulateAsm(_, _ *uint8, _ int, _ *uint8)                               {}
