package source

import (
	"cmp"
	"strings"

	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/internal/records/spill"
	"github.com/tfshard/tfshard/problem"
)

// splitFolders are the top folders that are splits.
type splitFolders struct {
	splits map[string]*topFolder // By the folder's name.
	byKey  bool                  // Items lie where their keys say, since their files are not in the tree.
}

// topFolder is a folder at the top of a tree that is named like a split.
type topFolder struct {
	split   string // The split in its name.
	plain   bool   // Its name says nothing else.
	nested  bool   // It has folders of its own.
	doubled bool   // All its folders are within one of its own name, as unpacking often leaves them.
}

// findSplitFolders decides which top folders are splits. It looks at all of them, since a folder named train may be a class.
func findSplitFolders(t *Tree, items *spill.List[Item]) splitFolders {
	found := splitFolders{splits: map[string]*topFolder{}, byKey: t.origin.isYAML()}
	other, hasOthers := "", false // The last top folder that is not named like a split.
	for _, item := range items.All() {
		name, below, inFolder := strings.Cut(found.pathOf(item), "/")
		if !inFolder || hasOthers && name == other {
			continue
		}
		top := found.splits[name]
		if top == nil {
			split, plain := splits.InName(name)
			if split == "" {
				other, hasOthers = name, true
				continue
			}
			top = &topFolder{split: split, plain: plain, doubled: true}
			found.splits[name] = top
		}
		second, rest, nested := strings.Cut(below, "/")
		top.nested, top.doubled = top.nested || nested, top.doubled && second == name && strings.Contains(rest, "/")
	}
	if hasOthers && t.Options.Layout == "folders" || !found.areMeant(hasOthers) {
		clear(found.splits)
	}
	found.keepApart()
	return found
}

// areMeant reports whether the folders that are named like splits are splits. hasOthers says that some top folders are not named so.
func (f splitFolders) areMeant(hasOthers bool) bool {
	names, nested := map[string]bool{}, false
	for _, top := range f.splits {
		mayBeClass := hasOthers && !top.nested && top.split == splits.Default
		if top.plain && !mayBeClass {
			return true
		}
		names[top.split], nested = true, nested || top.nested
	}
	return len(names) > 1 && (nested || !hasOthers)
}

// keepApart lets folders keep their own names where they would merge, as test_a and test_b would.
func (f splitFolders) keepApart() {
	count := map[string]int{}
	for _, top := range f.splits {
		count[top.split]++
	}
	for name, top := range f.splits {
		if count[top.split] > 1 {
			top.split = splits.Fit(strings.ToLower(name))
		}
	}
}

func (f splitFolders) pathOf(item *Item) string {
	if files := item.Files(); len(files) > 0 && !f.byKey {
		return files[0]
	}
	return item.Key
}

// cut parts an item's path into the split of its top folder, if that is one, and the rest.
func (f splitFolders) cut(item *Item) (split, rest string) {
	name := f.pathOf(item)
	folder, below, inFolder := strings.Cut(name, "/")
	top := f.splits[folder]
	if top == nil || !inFolder {
		return "", name
	} else if top.doubled {
		below = below[len(folder)+1:]
	}
	return top.split, below
}

func (f splitFolders) classFolder(item *Item) (class string, found bool) {
	_, rest := f.cut(item)
	class, _, found = strings.Cut(rest, "/")
	return class, found
}

// assign gives an item its folder's split, unless it has one.
func (f splitFolders) assign(item *Item) error {
	split, _ := f.cut(item)
	if item.Split = cmp.Or(item.Split, split); item.Split == "" && len(f.splits) > 0 {
		return problem.Errorf("it lies outside the split folders, such as train and test, that its neighbours are in: " +
			"move it into one, or pass {Options.Layout=folders} if all the top folders are classes")
	}
	return nil
}
