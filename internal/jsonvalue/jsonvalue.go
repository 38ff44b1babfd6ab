// Package jsonvalue spells, without loss, the feature values that JSON has no form for.
package jsonvalue

import (
	"math"
	"unicode/utf8"
)

// Bytes returns a string for UTF-8 text, and otherwise {"base64": "..."}.
func Bytes(value []byte) any {
	if utf8.Valid(value) {
		return string(value)
	}
	return map[string][]byte{"base64": value}
}

// Float returns a number, or one of "NaN", "Infinity" and "-Infinity".
func Float(value float32) any {
	switch wide := float64(value); {
	case math.IsNaN(wide):
		return "NaN"
	case math.IsInf(wide, 1):
		return "Infinity"
	case math.IsInf(wide, -1):
		return "-Infinity"
	default:
		return value
	}
}
