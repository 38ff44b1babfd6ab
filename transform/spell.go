package transform

import (
	"cmp"
	"fmt"
	"image"
	"math/rand/v2"
	"strconv"
	"strings"
)

// A Range is the numbers from Min to Max, between which a random step draws.
type Range struct{ Min, Max float64 }

// String spells the range as in a pipeline: 0.08-1.
func (r Range) String() string { return spellNumber(r.Min) + "-" + spellNumber(r.Max) }

func (r Range) draw(random *rand.Rand) float64 {
	return r.Min + float64((r.Max-r.Min)*random.Float64())
}

func (r Range) length() float64 { return r.Max - r.Min }

// within reports whether the range is in order and lies between two bounds. It is false for NaN.
func (r Range) within(low, high float64) bool { return low <= r.Min && r.Min <= r.Max && r.Max <= high }

// spell joins a step's name and those of its parameters that are not empty.
func spell(name string, parameters ...string) string {
	separator := "="
	for _, parameter := range parameters {
		if parameter != "" {
			name, separator = name+separator+parameter, ":"
		}
	}
	return name
}

// option spells a parameter as prefix and value, or not at all if it has its usual value.
func option[T comparable](prefix string, value, usual T) string {
	if value == usual {
		return ""
	}
	return prefix + fmt.Sprint(value)
}

// spellNumber gives the shortest decimal. Adding zero turns -0 into 0.
func spellNumber(v float64) string { return strconv.FormatFloat(v+0, 'f', -1, 64) }

func spellNumbers(values ...float64) string {
	words := make([]string, len(values))
	for i, v := range values {
		words[i] = spellNumber(v)
	}
	return strings.Join(words, "/")
}

func spellSize(width, height int) string {
	if width == height {
		return strconv.Itoa(width)
	}
	return fmt.Sprintf("%dx%d", width, height)
}

// spellKnown spells a size for a message, with N for a side that depends on the sample.
func spellKnown(size image.Point) string {
	return cmp.Or(option("", size.X, 0), "N") + "x" + cmp.Or(option("", size.Y, 0), "N")
}
