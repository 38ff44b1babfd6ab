package table

import (
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

const separators = "|;,"

// Separator returns what separates the names in the cells of a column: the first
// of | ; and , that is in any of them, or else "" for spaces.
func Separator(cells iter.Seq[string]) string {
	best := len(separators)
	for cell := range cells {
		for i := range best {
			if !isBracketed(cell) && strings.IndexByte(cell, separators[i]) >= 0 {
				best = i
				break
			}
		}
	}
	return separators[best:min(best+1, len(separators))]
}

func isBracketed(cell string) bool { return strings.HasPrefix(Trim(cell), "[") }

// Names returns the names in a cell, which may also be a list as JSON or Python writes it.
func Names(cell, separator string) (names []string, err error) {
	switch {
	case isBracketed(cell):
		if json.Unmarshal([]byte(cell), &names) != nil && yaml.Unmarshal([]byte(cell), &names) != nil {
			return nil, fmt.Errorf("%q is not a list of names", cell)
		}
	case separator == "":
		names = strings.Fields(cell)
	default:
		names = strings.Split(cell, separator)
	}
	for i := range names {
		names[i] = Trim(names[i])
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" }), nil
}

// DecimalComma reports whether the commas in a column of numbers can all be decimal marks.
func DecimalComma(cells iter.Seq[string]) bool {
	for cell := range cells {
		for word := range strings.FieldsSeq(cell) {
			if strings.ContainsAny(word, ".[(") || strings.Count(word, ",") > 1 || strings.HasSuffix(word, ",") {
				return false
			}
		}
	}
	return true
}

// Numbers returns the numbers in a cell, however they are parted or bracketed.
func Numbers(cell string, decimalComma bool) []string {
	if decimalComma {
		cell = strings.ReplaceAll(cell, ",", ".")
	}
	return strings.FieldsFunc(cell, func(char rune) bool { return unicode.IsSpace(char) || strings.ContainsRune(separators+"[]()", char) })
}
