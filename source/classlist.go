package source

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tfshard/tfshard/internal/dataset/classes"
	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/source/internal/table"
)

// classField returns the label's field if labels are classes, or nil.
func classField(spec sample.Spec) *sample.Field {
	if i := spec.Index(sample.Label); i >= 0 && spec[i].Kind == "class" {
		return &spec[i]
	}
	return nil
}

// orderClasses fixes the order of the classes that class lists name, and of those that come from paths.
// A number in a path is only a name, so it sorts as a number and is not taken for an id.
func orderClasses(ctx context.Context, t *Tree, found *Samples) error {
	o, labels, boxes := &t.Options, classField(found.Spec), found.Spec.Index(sample.Boxes)
	switch {
	case o.ClassList != "" && labels == nil:
		return problem.Optionf("{Options.ClassList} is for labels that are classes: add {Options.LabelKind=class}")
	case o.BoxClassList != "" && (boxes < 0 || o.Table != "" && o.BoxClassColumn == ""):
		return problem.Optionf("{Options.BoxClassList} needs {Options.BoxClassColumn}")
	case labels != nil && (t.labels.from == fromFolder || t.labels.from == fromName):
		labels.Classes = found.sortedClasses(labels)
	case labels != nil && labels.Classes == nil && o.ClassList == "":
		if err := respellFloats(t, found, found.sortedClasses(labels)); err != nil {
			return err
		} else if err := checkNumbersAreIDs(found.sortedClasses(labels)); err != nil {
			return err
		}
	}
	found.classLists = map[string]string{}
	if o.ClassList != "" {
		if err := readClassList(ctx, t, o.ClassList, found, labels); err != nil {
			return err
		}
	}
	if o.BoxClassList != "" {
		return readClassList(ctx, t, o.BoxClassList, found, &found.Spec[boxes])
	}
	return nil
}

// respellFloats turns labels such as 5.0 into 5, if all the classes are whole numbers.
func respellFloats(t *Tree, found *Samples, names []string) error {
	plain := map[string]string{}
	for _, name := range names {
		switch number, whole := classes.Number(name); {
		case !whole:
			return nil
		case number >= classes.MaxNumbered && strings.ContainsAny(name, "eE"):
			return problem.Errorf("its class %s is a long number that may have been rounded, as by a spreadsheet: save the labels with all their digits", name)
		case classes.IsFloat(name):
			plain[name] = strconv.FormatInt(number, 10)
		}
	}
	if len(plain) == 0 {
		return nil
	}
	return t.listing.sift(found.items, func(item *Item) error {
		item.Label = cmp.Or(plain[item.Label], item.Label)
		return nil
	})
}

// checkNumbersAreIDs refuses classes that look like ids, if a few such as -1, "n/a" or 05 beside 5 would move the rest.
func checkNumbersAreIDs(sorted []string) error {
	var others []string
	numbers, moved := 0, false
	byID := classes.OwnIDs(sorted)
	seen := map[int64]bool{}
	for _, name := range sorted {
		number, whole := classes.Number(name)
		switch {
		case number >= classes.MaxNumbered: // Such numbers are names, as those of products are.
			return nil
		case !whole || number < 0 || seen[number]:
			others = append(others, name)
		case number >= int64(len(byID)) || byID[number] != name:
			moved = true
		}
		if whole {
			numbers, seen[number] = numbers+1, true
		}
	}
	if !moved || len(others) == 0 || 2*numbers <= len(sorted) {
		return nil
	}
	return problem.Errorf("its classes are whole numbers, which cannot be their ids because of %s: "+
		"mend those labels, or list the classes in the order of their ids with {Options.ClassList}", human.List(others))
}

func readClassList(ctx context.Context, t *Tree, written string, found *Samples, into *sample.Field) error {
	place, err := locate(ctx, t, written, t.Options.Fold)
	if err != nil {
		return err
	}
	text, err := place.ReadText(ctx, t.encoding)
	into.Classes, found.classLists[into.Name] = []string{}, "a line of "+place.Path()
	seen := map[string]bool{}
	for number, line := range table.Lines(text) {
		name := label.Normalize(table.Trim(line))
		if seen[name] {
			return problem.InFilef(place.Path(), "line %d: %q is listed twice", number, name)
		}
		seen[name], into.Classes = true, append(into.Classes, name)
	}
	return err
}

// readIDs takes the charset, and the classes of further columns, from Options.IDs.
func readIDs(ctx context.Context, t *Tree, found *Samples) error {
	if t.Options.IDs == "" {
		return nil
	}
	place, err := locate(ctx, t, t.Options.IDs, t.Options.Fold)
	if err != nil {
		return err
	}
	var ids schema.Description
	if text, err := place.ReadText(ctx, t.encoding); err != nil {
		return err
	} else if err := json.Unmarshal([]byte(text), &ids); err != nil {
		return problem.InFile(place.Path(), err)
	}
	for f := range found.Spec.All() {
		if names := ids.FeatureClasses[f.ClassFeature()]; names != nil {
			f.Classes, found.classLists[f.Name] = names, "in "+place.Path()
		} else if f.Name == sample.Label && f.Kind == "text" {
			f.Charset = ids.Charset
		}
	}
	return nil
}

// checkSharedClasses refuses a split that has none of train's classes, since its labels are most likely something else.
// A container states its labels, which are therefore not in doubt.
func checkSharedClasses(_ context.Context, t *Tree, found *Samples) error {
	if t.Options.AllowDisjointClasses || classField(found.Spec) == nil {
		return nil
	}
	bySplit := map[string]map[string]bool{}
	for _, item := range found.items.All() {
		if item.Split != "" && item.Label != "" && !isInContainer(item) {
			if bySplit[item.Split] == nil {
				bySplit[item.Split] = map[string]bool{}
			}
			bySplit[item.Split][item.Label] = true
		}
	}
	train := bySplit[splits.Default]
	for _, split := range slices.Sorted(maps.Keys(bySplit)) {
		own := slices.Sorted(maps.Keys(bySplit[split]))
		if train != nil && !slices.ContainsFunc(own, func(class string) bool { return train[class] }) {
			return problem.Errorf("%s shares no class with train: it has %s, and train has %s; "+
				"move it away if its images have no labels, or pass {Options.AllowDisjointClasses} if that is meant",
				split, human.List(own), human.List(slices.Sorted(maps.Keys(train))))
		}
	}
	return nil
}
