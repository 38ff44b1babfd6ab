package source

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/internal/records/spill"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/problem"
)

// classFolders has a folder for each class, perhaps within a folder for each split: cat/1.jpg, or train/cat/1.jpg.
type classFolders struct{}

const labelAdvice = "sort the images into a folder a class, or take labels from names with {Options.LabelPattern}, " +
	"from a table with {Options.Table} or from text files with {Options.LabelFile}"

func (classFolders) Recognizes(_ context.Context, t *Tree) bool {
	return t.labels.from == fromFolder && t.Options.Layout != dicomLayout
}

func (classFolders) List(ctx context.Context, t *Tree) (Samples, error) {
	t.labels.from = fromFolder
	return listImages(ctx, t)
}

// checkClassFolders refuses folders that would make false classes. Unless the user has said
// that folders are classes, it also questions those whose names suggest another purpose.
func checkClassFolders(t *Tree, top splitFolders, items *spill.List[Item]) error {
	folders := map[string]bool{}
	for _, item := range items.All() {
		if _, rest := top.cut(item); strings.Contains(rest, "/") {
			folders[rest[:strings.LastIndex(rest, "/")+1]] = true
		}
	}
	names, below, pairs := levelsOf(folders, "")
	if len(names) == 0 && items.Len() > 0 {
		return problem.Errorf("%w: "+labelAdvice, ErrNoClassFolders)
	}
	for wrapper, inner := "", names; len(inner) == 1; {
		wrapper += inner[0] + "/"
		if inner, _, _ = levelsOf(folders, wrapper); len(inner) > 1 {
			return problem.Errorf("every image would get the class %q: name the folder %s as the source or with {Options.Root}, so that its folders (%s) count",
				names[0], wrapper, human.List(inner))
		}
	}
	if t.Options.Layout != "" || t.Options.LabelFrom != "" {
		return nil
	}
	const override = ", or pass {Options.Layout=folders} if the folders are classes"
	splitsBelow := slices.DeleteFunc(slices.Clone(below), func(name string) bool { _, plain := splits.InName(name); return !plain })
	switch i := slices.IndexFunc(names, func(name string) bool { return isAmong(name, imageFolders) }); {
	case i >= 0:
		return problem.Errorf("the folder %q would be a class: "+labelAdvice+override, names[i])
	case len(splitsBelow) > 1 && len(top.splits) == 0 && len(t.Options.SplitLists) == 0 && t.Options.SplitColumn == "":
		return problem.Errorf("the splits %s lie within the class folders, and would be mixed: put the split folders on top"+override, human.List(splitsBelow))
	case len(splitsBelow) < 2 && len(top.splits) == 0 && len(below) > 1 && 4*pairs > 3*len(names)*len(below):
		return problem.Errorf("the folders %s hold folders of the same names (%s), so either may be the classes: if the inner ones are, "+
			"name the outer ones for their splits, such as train and test, or add each with {Options.Root} and {Options.Append}; "+
			"if the outer ones are, pass {Options.Layout=folders}", human.List(names), human.List(below))
	case len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return name[0] == '0' || !partFolder.MatchString(name) }):
		return problem.Errorf("the folders %s seem to be parts of the set, and not classes: "+labelAdvice+override, human.List(names))
	}
	return nil
}

// levelsOf returns the sorted names of the folders one and two levels below a parent, and how many there are on the second.
// The folders and the parent end in a slash.
func levelsOf(folders map[string]bool, parent string) (first, second []string, pairs int) {
	outer, inner, both := map[string]bool{}, map[string]bool{}, map[[2]string]bool{}
	for folder := range folders {
		if rest, within := strings.CutPrefix(folder, parent); within && rest != "" {
			names := strings.SplitN(rest, "/", 3)
			if outer[names[0]] = true; len(names) == 3 {
				inner[names[1]], both[[2]string(names)] = true, true
			}
		}
	}
	return slices.Sorted(maps.Keys(outer)), slices.Sorted(maps.Keys(inner)), len(both)
}
