// Package splits knows the names of a data set's splits.
package splits

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/problem"
)

// Default is the split of samples that are given none.
const Default = "train"

var usual = []string{"train", "val", "valid", "validation", "dev", "test"}

// Usual returns name in lower case, and whether data sets use it for a split.
func Usual(name string) (string, bool) {
	name = strings.ToLower(name)
	return name, slices.Contains(usual, name)
}

// Fit makes a name valid for a split, by replacing all but letters and digits with underscores.
func Fit(name string) string {
	return strings.Map(func(char rune) rune {
		if unicode.IsLetter(char) || unicode.IsNumber(char) {
			return char
		}
		return '_'
	}, name)
}

// Check refuses a name that cannot begin a shard's file name.
func Check(name string) error {
	// With no hyphen allowed, the glob train-* matches no other split's shards.
	if name == "" || len(name) > 100 || Fit(name) != name {
		return problem.Optionf("%q cannot name a split: use letters, digits and underscores", name)
	}
	return nil
}

// NotFound is the error for asking path for a split that it lacks.
func NotFound(path, name string, existing []string) error {
	return problem.InFilef(path, "there is no split %q, only %s", name, human.List(existing))
}

// Ambiguous is the error for asking path for its only split, when it has several.
func Ambiguous(path string, existing []string) error {
	return problem.Optionf("%s holds several splits (%s): choose one with {Options.Split}", path, human.List(existing))
}

// SharedGroup is the error for a sample in split, when other splits have its group.
func SharedGroup(group, split string, others []string) error {
	return problem.Errorf("it is in %s, and its group %s is in %s: keep each group in one split or, if this is meant, pass {Options.AllowOverlap}",
		split, group, human.List(others))
}

// ByPrecedence puts test first and train last, so that a shared picture is dropped from the larger split.
func ByPrecedence(a, b string) int {
	rank := map[string]int{"test": -1, Default: 1}
	return cmp.Or(cmp.Compare(rank[a], rank[b]), cmp.Compare(a, b))
}
