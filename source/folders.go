package source

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/internal/human"
	"github.com/tfshard/tfshard/internal/splits"
	"github.com/tfshard/tfshard/problem"
)

// classFolders has a folder for each class, perhaps within a folder for each split: cat/1.jpg, or train/cat/1.jpg.
type classFolders struct{}

const labelAdvice = "sort the images into a folder a class, or take labels from names with {Options.LabelPattern}, " +
	"from a table with {Options.Table} or from text files with {Options.LabelFile}"

func (classFolders) Recognizes(_ context.Context, t *Tree) bool { return t.labels.from == fromFolder }

func (classFolders) List(ctx context.Context, t *Tree) (Samples, error) {
	t.labels.from = fromFolder
	return listImages(ctx, t)
}

// checkClassFolders refuses folders that would make false classes. Unless the user has said
// that folders are classes, it also questions those whose names suggest another purpose.
func checkClassFolders(t *Tree, top splitFolders, items []Item) error {
	classes, subfolders := map[string]bool{}, map[string]bool{}
	for i := range items {
		_, rest := top.cut(&items[i])
		if class, below, nested := strings.Cut(rest, "/"); nested {
			classes[class] = true
			if subfolder, _, nested := strings.Cut(below, "/"); nested {
				subfolders[subfolder] = true
			}
		}
	}
	names, below := slices.Sorted(maps.Keys(classes)), slices.Sorted(maps.Keys(subfolders))
	switch {
	case len(names) == 0 && len(items) > 0:
		return problem.Errorf("no image is in a class folder: " + labelAdvice)
	case len(names) == 1 && len(below) > 1:
		return problem.Errorf("every image would get the class %q: name that folder as the source or with {Options.Root}, so that its folders (%s) count",
			names[0], human.List(below))
	case t.Options.Layout != "" || t.Options.LabelFrom != "":
		return nil
	}
	const override = ", or pass {Options.Layout=folders} if the folders are classes"
	if i := slices.IndexFunc(names, func(name string) bool { return isAmong(name, imageFolders) }); i >= 0 {
		return problem.Errorf("the folder %q would be a class: "+labelAdvice+override, names[i])
	} else if len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return name[0] == '0' || !partFolder.MatchString(name) }) {
		return problem.Errorf("the folders %s seem to be parts of the set, and not classes: "+labelAdvice+override, human.List(names))
	}
	below = slices.DeleteFunc(below, func(name string) bool { _, plain := splits.InName(name); return !plain })
	if len(top.splits) == 0 && len(below) > 1 && len(t.Options.SplitLists) == 0 && t.Options.SplitColumn == "" {
		return problem.Errorf("the splits %s lie within the class folders, and would be mixed: put the split folders on top"+override, human.List(below))
	}
	return nil
}
