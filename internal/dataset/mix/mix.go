// Package mix scrambles integers. Stored checksums and the order of samples
// are defined by it, so its results must never change.
package mix

// Pair returns 64 well-mixed bits that depend on both arguments and on their
// order. With either argument fixed, no two values of the other collide.
func Pair(a, b uint64) uint64 { return splitMix(splitMix(a) + b) }

// splitMix is one step of the SplitMix64 generator from state x.
func splitMix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
