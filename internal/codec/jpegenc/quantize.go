package jpegenc

// standardSteps are Annex K's quantisation tables for luma and chroma, row by row.
var standardSteps = [2][64]uint8{{
	16, 11, 10, 16, 24, 40, 51, 61,
	12, 12, 14, 19, 26, 58, 60, 55,
	14, 13, 16, 24, 40, 57, 69, 56,
	14, 17, 22, 29, 51, 87, 80, 62,
	18, 22, 37, 56, 68, 109, 103, 77,
	24, 35, 55, 64, 81, 104, 113, 92,
	49, 64, 78, 87, 103, 121, 120, 101,
	72, 92, 95, 98, 112, 100, 103, 99,
}, {
	17, 18, 24, 47, 99, 99, 99, 99,
	18, 21, 26, 66, 99, 99, 99, 99,
	24, 26, 56, 99, 99, 99, 99, 99,
	47, 66, 99, 99, 99, 99, 99, 99,
	99, 99, 99, 99, 99, 99, 99, 99,
	99, 99, 99, 99, 99, 99, 99, 99,
	99, 99, 99, 99, 99, 99, 99, 99,
	99, 99, 99, 99, 99, 99, 99, 99,
}}

// A quantizer holds one table in the layout of a [pair].
type quantizer struct {
	halves      pair                // Half of each step, in the units of the transform.
	reciprocals [len(pair{})]uint16 // 65535 / step.
}

// stepsAt scales a standard table to a quality from 1 to 100, as libjpeg does.
func stepsAt(component, quality int) (steps [64]uint8) {
	percent := 200 - 2*quality
	if quality < 50 {
		percent = 5000 / quality
	}
	for i, step := range standardSteps[component] {
		steps[i] = uint8(min(max((int(step)*percent+50)/100, 1), 255))
	}
	return steps
}

func (q *quantizer) set(steps [64]uint8) {
	for i, step := range steps {
		for _, at := range [2]int{place(i), place(i) + 8} {
			q.halves[at] = int16(step) << (fractionBits - 1)
			q.reciprocals[at] = uint16((65535 + int(step)/2) / int(step))
		}
	}
}

// quantize divides a coefficient by its step, and rounds away from zero at a half.
func (q *quantizer) quantize(v int16, at int) int16 {
	magnitude := int16(uint32(max(v, -v)+q.halves[at]) * uint32(q.reciprocals[at]) >> (16 + fractionBits))
	if v < 0 {
		return -magnitude
	}
	return magnitude
}
