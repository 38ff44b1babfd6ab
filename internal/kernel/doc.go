// Package kernel holds the pixel loops behind package transform.
//
// Each loop over 8-bit samples has a plain Go form, which states what it
// computes, and vector forms that give the same bytes. A float32 product that
// feeds a sum is converted explicitly, so that no compiler fuses the two.
//
// A source and its destination never overlap. Types that keep memory between
// calls are ready at their zero value, and belong to one goroutine.
package kernel

import "github.com/tfshard/tfshard/internal/kernel/pixel"

// Image is the type that all kernels read and write.
type Image = pixel.Image

// MaxSide is the longest side of an image to resize, blur or warp. It bounds their
// tables and borders, and keeps a warp's places within a thousandth of a pixel.
const MaxSide = 1 << 18

// The vector forms work on whole vectors, the size of an AVX2 register, or on lanes, the size of a NEON one.
const (
	vector = 32
	lane   = 16
)

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }

func clampByte(v int32) uint8 { return uint8(min(max(v, 0), 255)) }
