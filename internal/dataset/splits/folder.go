package splits

import (
	"regexp"
	"slices"
	"strings"
)

// longForms are the words for a split, beside the usual ones, and the split that each names.
var longForms = map[string]string{
	"training": "train", "testing": "test", "validate": "val", "validating": "val", "development": "dev",
	"eval": "eval", "evaluation": "eval", "holdout": "holdout", "trainval": "trainval",
}

// fillers add nothing to a split's word, as in valid_set.
var fillers = []string{"set", "sets", "data", "dataset", "split", "images", "image", "imgs", "img", "files", "samples", "dir"}

var word = regexp.MustCompile(`\p{Lu}?\p{Ll}+|\pL+`)

// InName returns the split that a folder's name holds, or "": train for Training, train2017 and seg_train alike.
// The name is plain if it has no other word. One that has, such as freight_train, may mean something else.
func InName(name string) (split string, plain bool) {
	plain = true
	for _, part := range word.FindAllString(name, -1) {
		switch part = strings.ToLower(part); {
		case split == "" && ofWord(part) != "":
			split = ofWord(part)
		case !slices.Contains(fillers, part):
			plain = false
		}
	}
	return split, plain && split != ""
}

// ofWord also reads a word that runs into a filler, as in trainset.
func ofWord(text string) string {
	for _, filler := range append([]string{""}, fillers...) {
		stem := strings.TrimSuffix(text, filler)
		if slices.Contains(usual, stem) {
			return stem
		} else if longForms[stem] != "" {
			return longForms[stem]
		}
	}
	return ""
}
