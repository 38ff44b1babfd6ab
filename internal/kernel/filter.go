package kernel

import "math"

// Filter says how the pixels around a position are blended.
type Filter int

// The filters. Those that are antialiased follow Pillow.
const (
	Bilinear Filter = iota
	OpenCV
	Nearest
	Bicubic
	Lanczos
)

// Antialiased reports whether f widens as the image shrinks, so that every source pixel counts.
func (f Filter) Antialiased() bool { return f != OpenCV && f != Nearest }

// Sharpens reports whether f has negative weights, which magnify any error in its source.
func (f Filter) Sharpens() bool { return f == Bicubic || f == Lanczos }

// radius is the distance at which the filter ends.
func (f Filter) radius() float64 {
	switch f {
	case Bicubic:
		return 2
	case Lanczos:
		return 3
	default:
		return 1
	}
}

// sample sets weights[i] to the filter's height at x + i·step, and returns their sum.
func (f Filter) sample(weights []float64, x, step float64) (sum float64) {
	for i := range weights {
		distance := math.Abs(x)
		switch f {
		case Bicubic:
			weights[i] = cubic(distance)
		case Lanczos:
			weights[i] = sinc(distance) * sinc(distance/3)
		default:
			weights[i] = 1 - distance
		}
		sum += weights[i]
		x += step
	}
	return sum
}

// cubic is Keys' kernel with a = -1/2, for x from 0 to 2.
func cubic(x float64) float64 {
	if x < 1 {
		return float64((float64(1.5*x)-2.5)*x*x) + 1
	}
	return (float64((float64((x-5)*x)+8)*x) - 4) * -0.5
}

func sinc(x float64) float64 {
	if x == 0 {
		return 1
	}
	return math.Sin(math.Pi*x) / (math.Pi * x)
}
