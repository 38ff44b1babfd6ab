//go:build !amd64 || noasm

package vp8l

// These stand in for the assembly, and are never called: cpu.Has reports false.

func uncrossAVX2(_ *uint32, _ int, _ *uint32, _ int)               {}
func unpredictAVX2(_, _ *uint32, _, _ int, _ *uint32, _ int)       {}
func waveWideAsm(_ *uint32, _, _ int, _ *uint32, _ int, _ *uint32) {}

func readColorsAVX2(_ []uint32, _ []byte, _ uint, _ *uint64, _ *uint8, _ *uint32, _ uint8) (int, uint) {
	return 0, 0
}
