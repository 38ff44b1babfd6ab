package source

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"

	"github.com/tfshard/tfshard/internal/human"
	"github.com/tfshard/tfshard/internal/splits"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/store"
)

// Options say where labels come from. The zero value takes classes from folders.
type Options struct {
	// LabelPattern is a regular expression, which may look ahead. The label is
	// its first group in the file's name, or else its whole match.
	LabelPattern string
	// LabelKind overrides the default: classes from folders, and otherwise text.
	LabelKind schema.LabelKind
	// AllowEmptyLabels accepts empty text labels.
	AllowEmptyLabels bool
	// Store holds the files. The default is the local disk.
	Store store.Store
}

// ErrNoImages means that a source holds no images at all.
var ErrNoImages = errors.New("no images here")

const (
	patternTimeout = time.Second
	labelAdvice    = "sort the images into a folder a class, or take labels from file names with --label-regex"
)

// labeller gives images their splits and labels.
type labeller struct {
	Options
	pattern *regexp2.Regexp
}

func newLabeller(options Options) (*labeller, error) {
	l := &labeller{Options: options}
	if options.LabelPattern == "" {
		l.LabelKind = cmp.Or(l.LabelKind, schema.Class)
		return l, nil
	}
	// The RE2 mode would read Python's named groups too, but makes \w match ASCII only.
	expression := strings.ReplaceAll(label.Normalize(options.LabelPattern), "(?P<", "(?<")
	pattern, err := regexp2.Compile(expression, regexp2.OptionMaintainCaptureOrder())
	if err != nil {
		return nil, problem.Optionf("the label pattern: %w", err)
	}
	pattern.MatchTimeout = patternTimeout
	l.pattern, l.LabelKind = pattern, cmp.Or(l.LabelKind, schema.Text)
	return l, nil
}

func (l *labeller) list(images found, files Files) (*Listing, error) {
	if len(images.items) == 0 && len(images.problems) == 0 {
		return nil, problem.InFilef(files.Path(""), "%w (%s passed over)", ErrNoImages, human.Count(images.ignored, "other file"))
	}
	hasSplits := slices.ContainsFunc(images.items, func(item Item) bool { split, _ := cutSplit(item.Key); return split != "" })
	if l.pattern == nil {
		if err := checkClassDepth(images.items); err != nil {
			return nil, problem.InFile(files.Path(""), err)
		}
	}
	labelled := images.items[:0]
	for _, item := range images.items {
		err := l.describe(&item, hasSplits)
		if _, wrongCall := errors.AsType[*problem.OptionError](err); wrongCall {
			return nil, err
		} else if err != nil {
			images.problems = append(images.problems, itemProblem(files, &item, err))
		} else {
			labelled = append(labelled, item)
		}
	}
	slices.SortFunc(images.problems, func(a, b *problem.Error) int { return cmp.Compare(a.File, b.File) })
	listing := NewListing(labelled, l.LabelKind, files)
	listing.Problems, listing.Ignored = images.problems, images.ignored
	return listing, nil
}

// cutSplit parts a key into its split folder, if it has one, and the rest.
func cutSplit(key string) (split, rest string) {
	top, below, nested := strings.Cut(key, "/")
	if split, usual := splits.Usual(top); nested && usual {
		return split, below
	}
	return "", key
}

func (l *labeller) describe(item *Item, hasSplits bool) (err error) {
	split, rest := cutSplit(item.Key)
	if split == "" && hasSplits {
		return errors.New("it lies outside the split folders, such as train and test, that its neighbours are in: move it into one")
	}
	item.Split = cmp.Or(split, splits.Default)

	class, _, nested := strings.Cut(rest, "/")
	switch {
	case l.pattern != nil:
		item.Label, err = l.match(path.Base(rest))
	case nested:
		item.Label = label.Normalize(class)
	default:
		err = errors.New("it is in no class folder: " + labelAdvice)
	}
	switch {
	case err != nil:
		return err
	case !utf8.ValidString(item.Label):
		return errors.New("its label is not UTF-8: rename it")
	case item.Label == "" && l.LabelKind == schema.Class:
		return errors.New("its class name is empty")
	case item.Label == "" && !l.AllowEmptyLabels:
		return errors.New("its label is empty: pass --allow-empty-labels if that is meant")
	}
	return nil
}

func (l *labeller) match(name string) (string, error) {
	match, err := l.pattern.FindStringMatch(label.Normalize(name))
	switch {
	case err != nil:
		return "", problem.Optionf("the label pattern takes over %v on %s: simplify it", patternTimeout, name)
	case match == nil:
		return "", fmt.Errorf("its name does not match the label pattern %s", l.LabelPattern)
	}
	text := match.GroupByNumber(min(1, match.GroupCount()-1)).String()
	if !utf8.ValidString(name) && strings.ContainsRune(text, utf8.RuneError) {
		return name, nil // Matching replaced the bad bytes, which would hide them.
	}
	return text, nil
}

// checkClassDepth refuses a source with no class folders, and one that starts a
// folder too high, where all samples would get the class "images" or the like.
func checkClassDepth(items []Item) error {
	classes, subfolders := map[string]bool{}, map[string]bool{}
	for _, item := range items {
		_, rest := cutSplit(item.Key)
		if class, below, nested := strings.Cut(rest, "/"); nested {
			if classes[class] = true; len(classes) > 1 {
				return nil
			}
			if subfolder, _, nested := strings.Cut(below, "/"); nested {
				subfolders[subfolder] = true
			}
		}
	}
	if len(classes) == 0 && len(items) > 0 {
		return errors.New("no image is in a class folder: " + labelAdvice)
	} else if len(subfolders) < 2 {
		return nil
	}
	return fmt.Errorf("every image would get the class %q: name that folder as the source, so that its folders (%s) count",
		slices.Collect(maps.Keys(classes))[0], human.List(slices.Sorted(maps.Keys(subfolders))))
}
