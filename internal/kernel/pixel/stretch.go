package pixel

// Stretch scales samples that run from 0 to white so that they fill their type, to the nearest value.
func Stretch[T Integer](samples []T, white T) {
	full := uint32(^T(0))
	switch factor := ^T(0) / white; {
	case white == ^T(0):
	case factor*white == ^T(0):
		for i := range samples {
			samples[i] *= factor
		}
	default:
		for i, v := range samples {
			// A tie goes to the even value, as in Pillow.
			quotient, rest := uint32(v)*full/uint32(white), uint32(v)*full%uint32(white)
			if 2*rest+quotient&1 > uint32(white) {
				quotient++
			}
			samples[i] = T(quotient)
		}
	}
}
