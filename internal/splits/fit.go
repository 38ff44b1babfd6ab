package splits

import (
	"strings"
	"unicode"
)

// Fit makes another writer's name for a series fit for a split.
func Fit(series string) string {
	return strings.Map(func(char rune) rune {
		if unicode.IsLetter(char) || unicode.IsNumber(char) {
			return char
		}
		return '_'
	}, series)
}
