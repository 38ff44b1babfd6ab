//go:build !noasm

package cpu

import "golang.org/x/sys/cpu"

const written = ^Family(0)

func supported() bool { return cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 }

// The processors that have VBMI, from Ice Lake and Zen 4 on, keep their speed with 512-bit registers.
func wide() bool {
	return cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VL && cpu.X86.HasAVX512VBMI && cpu.X86.HasAVX512VNNI
}
