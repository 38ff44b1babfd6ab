//go:build !amd64 || noasm

package kernel

// These stand in for the kernels that only amd64 has, and are never called: cpu.Has reports false.

func scaleStreamAsm(_ *float32, _ *uint8, _ int, _, _ *[24]float32)                            {}
func blendAcrossWideAsm(_ *uint8, _ int, _ *[4]*uint8, _ *int32, _ *uint32, _, _, _ int)       {}
func blendAcrossFinelyWideAsm(_ *uint8, _ int, _ *[4]*uint8, _ *int32, _ *uint32, _, _, _ int) {}
func blendDownWideAsm(_, _ *uint8, _, _ int, _ *int16, _ int)                                  {}
func frameAsm(_, _ *uint8, _, _, _, _ int, _ uint8)                                            {}
func streamAsm(_, _ *uint8, _ int)                                                             {}
func fenceAsm()                                                                                {}
func smoothAsm(_, _ *uint8, _, _, _, _ int)                                                    {}
func lookUpWideAsm(_, _ *uint8, _ int, _ *uint8)                                               {}
func lookUpRGBWideAsm(_, _ *uint8, _ int, _ *uint8)                                            {}
func leastAsm(_, _ *uint8, _, _, _ int)                                                        {}
func greatestAsm(_, _ *uint8, _, _, _ int)                                                     {}
func float16Asm(_ *uint16, _ *float32, _ int)                                                  {}
func bfloat16Asm(_ *uint16, _ *float32, _ int)                                                 {}
func leastLongAsm(_, _ *uint8, _, _, _ int)                                                    {}
func greatestLongAsm(_, _ *uint8, _, _, _ int)                                                 {}
func mixWideAsm(_, _, _ *uint8, _ int, _ float32)                                              {}
func fromFloat16Asm(_ *float32, _ *uint16, _ int)                                              {}
func fromBFloat16Asm(_ *float32, _ *uint16, _ int)                                             {}

func scaleShuffledWideAsm(_ *float32, _ *uint8, _, _ int, _ uint64, _ int, _ *uint8, _, _ *float32) {}
func scaleShuffledStreamWideAsm(_ *float32, _ *uint8, _, _ int, _ uint64, _ int, _ *uint8, _, _ *float32) {
}
