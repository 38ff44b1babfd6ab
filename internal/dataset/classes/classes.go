// Package classes puts class names in the order of their ids, where nobody has given one.
package classes

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// MaxNumbered bounds the ids that classes get from their own names.
const MaxNumbered = 1 << 20

// Background names the class 0, which the ImageNet scripts leave unused.
const Background = "(background)"

// Sort sorts names as text or, if all are whole numbers, as numbers.
func Sort(names []string) {
	slices.Sort(names)
	if !slices.ContainsFunc(names, func(name string) bool { _, whole := Number(name); return !whole }) {
		slices.SortStableFunc(names, func(a, b string) int {
			x, _ := Number(a)
			y, _ := Number(b)
			return cmp.Compare(x, y)
		})
	}
}

// Number returns the whole number that a name spells. It also reads 3.0 and 3.00E+00, as pandas, NumPy and spreadsheets write it.
func Number(name string) (int64, bool) {
	if IsFloat(name) {
		value, _ := strconv.ParseFloat(name, 64)
		name = strconv.FormatFloat(value, 'f', -1, 64)
	}
	number, err := strconv.ParseInt(name, 10, 64)
	return number, err == nil
}

// IsFloat reports whether a name is a number with zeros after its point, or with a signed exponent. A code such as 1e5 is not.
func IsFloat(name string) bool { return strings.ContainsAny(name, ".+") && float.MatchString(name) }

var float = regexp.MustCompile(`^-?\d+(\.0+|(\.\d+)?[eE]\+\d+)$`)

// OwnIDs puts each sorted name at the id that it spells, and names the ids between by their numbers.
// It returns the names as they are unless each spells an id of its own.
func OwnIDs(names []string) (byID []string) {
	for _, name := range names {
		id, whole := Number(name)
		if !whole || id < int64(len(byID)) || id >= MaxNumbered {
			return names
		}
		for int64(len(byID)) < id {
			byID = append(byID, strconv.Itoa(len(byID)))
		}
		byID = append(byID, name)
	}
	return byID
}

// Extend returns the old names, which keep their ids, and then those of now that are new. A name that is not used is a
// placeholder from OwnIDs, which makes a class named 7 get the id 7. Placeholders are dropped if the old names already break that rule.
func Extend(old, now []string, used func(name string) bool) []string {
	known, displaced := map[string]bool{}, false
	for id, name := range old {
		number, whole := Number(name)
		known[name], displaced = true, displaced || name != Background && (!whole || number != int64(id))
	}
	return slices.Concat(old, slices.DeleteFunc(slices.Clone(now), func(name string) bool { return known[name] || displaced && !used(name) }))
}
