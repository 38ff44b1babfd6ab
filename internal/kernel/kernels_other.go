//go:build !(amd64 || arm64) || noasm

package kernel

// These stand in for the kernels of amd64 and arm64, and are never called: cpu.Has reports false.

func blendAcrossAsm(_ *uint8, _ int, _ *[4]*uint8, _ *int32, _ *uint32, _ *[16]uint8, _, _, _, _ int) {
}
func blendAcrossFinelyAsm(_ *uint8, _ int, _ *[4]*uint8, _ *int32, _ *uint32, _ *[16]uint8, _, _, _, _ int) {
}
func blendDownAsm(_, _ *uint8, _, _ int, _ *int16, _ int)                {}
func shuffle1to1Asm(_, _ *uint8, _, _ int, _ *uint8)                     {}
func shuffle1to3Asm(_, _ *uint8, _, _ int, _ *uint8)                     {}
func shuffle3to1Asm(_, _ *uint8, _, _ int, _ *uint8)                     {}
func shuffle3to3Asm(_, _ *uint8, _, _ int, _ *uint8)                     {}
func scaleAsm(_ *float32, _ *uint8, _ int, _, _ *[24]float32)            {}
func transposeGrayAsm(_, _ *uint8, _, _ int)                             {}
func transposeRGBAsm(_, _ *uint8, _, _ int)                              {}
func warpAsm(_, _ *uint8, _ int, _ *int64)                               {}
func interleaveAsm(_, _ *uint8, _, _ int)                                {}
func bendGrayAsm(_, _ *uint8, _ int, _, _ *float32)                      {}
func bendRGBAsm(_, _ *uint8, _ int, _, _ *float32)                       {}
func cutAsm(_, _ *uint8, _ int, _, _, _ uint8)                           {}
func mixAsm(_, _, _ *uint8, _ int, _ float32)                            {}
func sumAsm(_ *uint8, _ int) int                                         { return 0 }
func hueAsm(_, _ *uint8, _ int, _ int32)                                 {}
func gaussianDownAsm(_ *int16, _ *uint8, _, _ int, _ *uint8, _ int)      {}
func gaussianAcrossAsm(_ *uint8, _ *int16, _, _ int, _ *int16, _ int)    {}
func gaussian3Asm(_, _ *uint8, _, _, _, _ int)                           {}
func median3Asm(_, _ *uint8, _, _, _, _ int)                             {}
func median5Asm(_, _, _ *uint8, _, _, _ int)                             {}
func recountAsm(_, _, _ *uint8, _, _ int)                                {}
func medianAcrossAsm(_, _ *uint8, _, _, _, _ int)                        {}
func windowAsm(_ *uint8, _ *float32, _ int, _, _, _, _ float64, _ uint8) {}
