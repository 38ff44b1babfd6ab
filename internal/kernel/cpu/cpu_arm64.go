//go:build !noasm

package cpu

const written = JPEG | PNG | Pixel | Geometry | Bend | Scale | Tone | Blur

// The kernels use only the NEON of Armv8.0, which every arm64 processor has.
func supported() bool { return true }

func wide() bool { return false }
