// Package cpu chooses between the vector kernels and their plain Go forms.
package cpu

import "golang.org/x/sys/cpu"

// AVX2 reports whether kernels may use AVX2, BMI1 and BMI2. It is false under
// the noasm build tag. Tests clear it to compare both forms of a kernel.
var AVX2 = assembly && cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2
