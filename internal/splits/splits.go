// Package splits knows the names of a data set's splits.
package splits

import (
	"slices"
	"strings"
	"unicode"

	"github.com/tfshard/tfshard/internal/human"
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

// Check refuses a name that cannot begin a shard's file name.
func Check(name string) error {
	// With no hyphen allowed, the glob train-* can meet no other split's shards.
	other := func(char rune) bool { return !unicode.IsLetter(char) && !unicode.IsNumber(char) && char != '_' }
	if name == "" || len(name) > 100 || strings.ContainsFunc(name, other) {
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
