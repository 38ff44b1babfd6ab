//go:build !amd64 || noasm

package kernel

// These stand in for the assembly, and are never called: cpu.AVX2 is false.

func blendAcrossAVX2(_ *uint8, _ int, _ *[4]*uint8, _ *int32, _ *uint32, _ *[16]uint8, _, _, _, _ int) {
}
func blendAcrossFinelyAVX2(_ *uint8, _ int, _ *[4]*uint8, _ *int32, _ *uint32, _ *[16]uint8, _, _, _, _ int) {
}
func blendDownAVX2(_, _ *uint8, _, _ int, _ *int16, _ int)                {}
func shuffle1to1AVX2(_, _ *uint8, _, _ int, _ *uint8)                     {}
func shuffle1to3AVX2(_, _ *uint8, _, _ int, _ *uint8)                     {}
func shuffle3to1AVX2(_, _ *uint8, _, _ int, _ *uint8)                     {}
func shuffle3to3AVX2(_, _ *uint8, _, _ int, _ *uint8)                     {}
func scaleAVX2(_ *float32, _ *uint8, _ int, _, _ *[24]float32)            {}
func scaleStreamAVX2(_ *float32, _ *uint8, _ int, _, _ *[24]float32)      {}
func fenceAVX2()                                                          {}
func transposeGrayAVX2(_, _ *uint8, _, _ int)                             {}
func transposeRGBAVX2(_, _ *uint8, _, _ int)                              {}
func cutAVX2(_, _ *uint8, _ int, _, _, _ uint8)                           {}
func mixAVX2(_, _, _ *uint8, _ int, _ float32)                            {}
func sumAVX2(_ *uint8, _ int) int                                         { return 0 }
func hueAVX2(_, _ *uint8, _ int, _ int32)                                 {}
func gaussianDownAVX2(_ *int16, _ *uint8, _, _ int, _ *uint8, _ int)      {}
func gaussianAcrossAVX2(_ *uint8, _ *int16, _, _ int, _ *int16, _ int)    {}
func gaussian3AVX2(_, _ *uint8, _, _, _, _ int)                           {}
func median3AVX2(_, _ *uint8, _, _, _, _ int)                             {}
func median5AVX2(_, _, _ *uint8, _, _, _ int)                             {}
func recountAVX2(_, _, _ *uint8, _, _ int)                                {}
func medianAcrossAVX2(_, _ *uint8, _, _, _, _ int)                        {}
func warpAVX2(_, _ *uint8, _ int, _ *int64)                               {}
func interleaveAVX2(_, _ *uint8, _, _ int)                                {}
func windowAVX2(_ *uint8, _ *float32, _ int, _, _, _, _ float64, _ uint8) {}
