package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/problem"
)

// baseOf returns a file's name without its folder and extension.
func baseOf(name string) string {
	return norm.NFC.String(strings.TrimSuffix(path.Base(name), path.Ext(name)))
}

// filesWhere returns an item for each file that is wanted.
func filesWhere(t *Tree, wanted func(name string) bool) (items []Item) {
	for name, size := range t.Files() {
		if wanted(name) {
			items = append(items, Item{Key: name, Size: size})
		}
	}
	return items
}

func filesEnding(t *Tree, endings ...string) []Item {
	return filesWhere(t, func(name string) bool {
		return slices.ContainsFunc(endings, func(ending string) bool { return hasEnding(name, ending) })
	})
}

// inputPictures returns the pictures but for those in a folder such as masks or trimaps, unless a file with the ending lies beside them.
func inputPictures(t *Tree, ending string) []Item {
	holdsMasks := func(folder string) bool { return roleOfWord(folder) == maskRole }
	return filesWhere(t, func(name string) bool {
		isMask := slices.ContainsFunc(strings.Split(path.Dir(name), "/"), holdsMasks) && roleOfFolder(name) == maskRole
		return t.namesSample(name) && (!isMask || labelFileOf(t, name, ending) != nil)
	})
}

// pair gives each picture's key the files that belong to it, and returns those that belong to none. A file belongs to the pictures
// with its stem whose folders differ from its own only in roles, or else to the only picture with its stem, unless their splits differ.
func pair(pictures, files []Item, stemOf func(name string) string) (partners map[string][]string, orphans []string) {
	plainFolders := map[string]string{}
	placeOf := func(name string) pairingPlace {
		folder := path.Dir(name)
		if _, known := plainFolders[folder]; !known {
			plainFolders[folder] = withoutRoles(folder)
		}
		return pairingPlace{stemOf(name), plainFolders[folder], name}
	}
	places := make([]pairingPlace, len(pictures))
	for i := range pictures {
		places[i] = placeOf(pictures[i].Key)
	}
	slices.SortFunc(places, comparePlaces)
	partners = make(map[string][]string, min(len(pictures), len(files)))
	var apart []pairingPlace
	for _, file := range files {
		place := placeOf(file.Key)
		i, found := slices.BinarySearchFunc(places, place, comparePlaces)
		for ; i < len(places) && comparePlaces(places[i], place) == 0; i++ {
			partners[places[i].name] = append(partners[places[i].name], file.Key)
		}
		if !found {
			apart = append(apart, place)
		}
	}
	byStemAlone := map[string][]string{}
	for _, file := range apart {
		owner, split := onlyWithStem(places, file.stem), splitIn(path.Dir(file.name))
		if owner != "" && partners[owner] == nil && (split == "" || cmp.Or(splitIn(path.Dir(owner)), split) == split) {
			byStemAlone[owner] = append(byStemAlone[owner], file.name)
		} else {
			orphans = append(orphans, file.name)
		}
	}
	maps.Copy(partners, byStemAlone)
	return partners, orphans
}

// pairingPlace is a file with what it is paired by: its stem, and its folder without roles.
type pairingPlace struct{ stem, folder, name string }

func comparePlaces(a, b pairingPlace) int {
	return cmp.Or(strings.Compare(a.stem, b.stem), strings.Compare(a.folder, b.folder))
}

// onlyWithStem returns the name of the one among sorted places that has a stem, or "" if none or several have it.
func onlyWithStem(places []pairingPlace, stem string) string {
	i, _ := slices.BinarySearchFunc(places, pairingPlace{stem: stem}, comparePlaces)
	if i == len(places) || places[i].stem != stem || i+1 < len(places) && places[i+1].stem == stem {
		return ""
	}
	return places[i].name
}

var errOrphan = errors.New("there is no picture of its name")

// errUnannotated is for a tree in which no picture pairs with a file of some kind.
func errUnannotated(kind string) error {
	return problem.Errorf("no picture has a %s: check the names, or pass {Options.LabelFrom=none} to take the pictures alone", kind)
}

// readPartner returns the text of a picture's annotation file, and notes its name. A picture that has none is background.
func readPartner(ctx context.Context, t *Tree, names []string, into *annotation) (string, error) {
	if len(names) == 0 {
		return "", nil
	} else if into.File = names[0]; len(names) > 1 {
		return "", fmt.Errorf("its picture has several annotation files: %s", human.List(names))
	}
	return t.ReadText(ctx, into.File)
}

// splitIn returns the split that a path names, or "". A part that names nothing else comes first, and then the last part.
func splitIn(name string) (found string) {
	for part := range strings.SplitSeq(name, "/") {
		split, plain := splits.InName(part)
		if found = cmp.Or(split, found); plain {
			break
		}
	}
	return found
}

// splitByFolders gives items the splits that their folders name at any depth, as images/val2017 does.
func splitByFolders(t *Tree, items []Item) ([]Item, error) {
	byFolder, named := map[string]string{}, false
	for i := range items {
		folder := path.Dir(items[i].Key)
		if _, known := byFolder[folder]; !known {
			byFolder[folder] = splitIn(folder)
		}
		items[i].Split = cmp.Or(items[i].Split, byFolder[folder])
		named = named || items[i].Split != "" && items[i].Split != splits.Default
	}
	return t.listing.keep(items, func(_ int, item *Item) error {
		if named && item.Split == "" && len(t.Options.SplitLists) == 0 {
			return problem.Errorf("its neighbours are in splits, such as train and test, and it is in none: move it into one")
		}
		return nil
	})
}

// countUnused counts the pictures that are in no item as left out, and all other files but so many annotation files as passed over.
func countUnused(t *Tree, items []Item, annotationFiles int) {
	used := map[string]bool{}
	for i := range items {
		used[items[i].Key] = true
		for _, name := range items[i].Files() {
			used[name] = true
		}
	}
	for _, fault := range t.listing.Problems {
		used[fault.Key] = true
	}
	others := 0
	for name := range t.Files() {
		if !t.namesSample(name) {
			others++
		} else if !used[name] {
			t.listing.Unlisted++
		}
	}
	t.listing.Ignored += max(others-annotationFiles, 0)
}
