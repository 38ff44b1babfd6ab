package cpu

import "golang.org/x/sys/cpu"

// PermutesBytes reports whether the table lookup of AVX-512 VBMI is in use.
func PermutesBytes() bool { return Has(Augment) && cpu.X86.HasAVX512VBMI && cpu.X86.HasAVX512BW }
