//go:build !noasm

package cpu

import "golang.org/x/sys/cpu"

const written = ^Family(0)

func supported() bool { return cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 }
