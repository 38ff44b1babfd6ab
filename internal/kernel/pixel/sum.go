package pixel

// WeightedSum sets each value of dst to itself times own, plus the same value of other times rest.
func WeightedSum(dst, other []float32, own, rest float32) {
	done := weightedSumVector(dst, other, own, rest)
	dst = dst[done:]
	for i, v := range other[done:][:len(dst)] {
		dst[i] = float32(dst[i]*own) + float32(v*rest)
	}
}
