//go:build !amd64 || noasm

package vp8

// These stand in for the assembly, and are never called: cpu.Has reports false.

func followAVX2(_, _ *uint64, _, _, _, _ *uint8, _ *int16) uint32      { return 0 }
func invertAVX2(_, _ *int16, _, _ int16)                               {}
func paintStripAVX2(_, _ *uint8, _, _ int, _ *int16, _, _, _ int16)    {}
func paintSubblocksAVX2(_ *uint8, _ int, _ *int16, _ *uint8, _ *int16) {}
func smoothColumnsAVX2(_, _ *uint8, _, _ int, _, _, _, _ uint8)        {}
func smoothRowsAVX2(_, _ *uint8, _, _ int, _, _, _, _ uint8)           {}
func convertRowAVX2(_, _, _, _ *uint8, _, _ int)                       {}
